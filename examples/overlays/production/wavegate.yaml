version: 1
namespace: production
rollout:
  routable: true # Old workers go only in favour of ones that the frontends route to.
