# See docs/autoscaling.md.
version: 1
namespace: llm
autoscaling: {min: 0, max: 8}
rollout:
  routable: true # Old workers go only in favour of ones that the frontends route to.
