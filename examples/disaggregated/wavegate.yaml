version: 1
namespace: llm
soakSeconds: 60
gpuBudget: 24
env:
  NATS_SERVER: nats://nats.dynamo-system:4222
rollout:
  routable: true # Old workers go only in favour of ones that the frontends route to.
