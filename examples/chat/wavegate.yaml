version: 1
namespace: llm
rollout:
  routable: true # Old workers go only in favour of ones that the frontends route to.
