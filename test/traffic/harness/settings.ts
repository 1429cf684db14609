/** `rollout` for a canary that is judged in seconds. So few requests on a shared machine need wide limits. */
export const BRIEFLY_JUDGED = {
  steps: [{ replicas: 1, holdSeconds: 5 }],
  checks: [
    { compare: 'errors', maxIncrease: 0.01 },
    { compare: 'ttft', maxRatio: 3 },
    { compare: 'itl', maxRatio: 2 },
  ],
  minRequests: 20,
  onFailure: 'rollback',
};
