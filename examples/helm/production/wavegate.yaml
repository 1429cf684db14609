version: 1
namespace: production
helm:
  chart: ../chart
  values: [values.yaml]
  release: chat
