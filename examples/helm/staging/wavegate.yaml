version: 1
namespace: staging
helm:
  chart: ../chart
  values: [values.yaml]
  release: chat
rollout:
  routable: true # Old workers go only in favour of ones that the frontends route to.
