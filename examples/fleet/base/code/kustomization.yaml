resources:
  - graph.yaml
