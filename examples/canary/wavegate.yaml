# One new worker for ten minutes, then half of them until someone promotes. See docs/canaries.md.
version: 1
namespace: llm
rollout:
  routable: true
  frontend: last
  steps:
    - {replicas: 1, holdSeconds: 600}
    - {percent: 50}
  checks:
    - {compare: errors, maxIncrease: 0.01}
    - {compare: ttft, maxRatio: 1.5}
    - {compare: itl, maxRatio: 1.5}
  minRequests: 100
  onFailure: rollback
