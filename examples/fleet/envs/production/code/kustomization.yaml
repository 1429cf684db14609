namespace: code
resources:
  - ../../../base/code
patches:
  - target: {kind: DynamoGraphDeployment}
    patch: |
      - {op: replace, path: /spec/components/1/replicas, value: 2}
