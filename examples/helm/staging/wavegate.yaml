version: 1
namespace: staging
helm:
  chart: ../chart
  values: [values.yaml]
  release: chat
