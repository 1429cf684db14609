namespace: chat
resources:
  - ../../../base/chat
