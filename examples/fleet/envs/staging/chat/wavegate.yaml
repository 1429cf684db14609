version: 1
namespace: chat
rollout:
  routable: true # Old workers go only in favour of ones that the frontends route to.
  frontend: last # So that the frontends wait for the fleet's order and window too.
