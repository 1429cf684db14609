namespace: chat
resources:
  - ../../../base/chat
patches:
  - target: {kind: DynamoGraphDeployment}
    patch: |
      - {op: replace, path: /spec/components/1/replicas, value: 2}
