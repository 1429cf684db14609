namespace: code
resources:
  - ../../../base/code
