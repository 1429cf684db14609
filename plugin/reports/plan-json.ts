import { mapValues, type Fields } from '../../generators/base/records.js';
import type { RolloutState, WorkloadState } from '../../generators/ledger/ledger.js';
import type { RolloutPlan } from '../../generators/plan/plan-graph.js';
import type { RoleGoal } from '../../generators/planner/goal.js';
import type { Projection } from '../../generators/planner/projection.js';

function stateJson({ sequence, phase, paused, desired, generations }: RolloutState): Fields {
  const workloadJson = ({ replicas, wave, guarded, neverSeen, withdrawnAt }: WorkloadState): Fields => {
    return { replicas, wave, guarded, neverSeen, withdrawnAt };
  };
  const listed = generations.map(({ id, roles }) => ({ id, roles: mapValues(roles, workloadJson) }));
  return { sequence, phase, paused, desired, generations: listed };
}

function budgetsJson({ replicas, surge, unavailable, recreate }: RoleGoal): Fields {
  return { replicas, surge, unavailable, recreate };
}

function projectionJson({ steps, lowestServing, peakGpus, rounds, downtime, blocked }: Projection): Fields {
  return {
    steps: steps.map(({ state, summary, serving, gpus }) => ({ state: stateJson(state), summary, serving, gpus })),
    lowestServing,
    peakGpus,
    rounds,
    downtime,
    blocked: blocked && { kind: 'wait', reason: blocked.reason, message: blocked.message },
  };
}

/** The format of `plan -o json`. Each field is spelled out, so that no rename in the code can change it. */
export function planJson(plan: RolloutPlan): Fields {
  const { autoscaling } = plan;
  return {
    namespace: plan.namespace,
    name: plan.name,
    target: plan.backend,
    verdict: plan.verdict,
    generation: plan.generation,
    predecessor: plan.predecessor,
    causes: plan.causes.map(({ field, before, after }) => ({ field, before, after })),
    gpuRestarts: plan.gpuRestarts,
    roles: mapValues(plan.roles, budgetsJson),
    from: stateJson(plan.from),
    projection: plan.projection && projectionJson(plan.projection),
    soakSeconds: plan.soakSeconds,
    routable: plan.routable,
    holds: plan.holds.map(({ name, afterStep, roles, holdSeconds, checks }) => ({
      name,
      afterStep,
      roles,
      holdSeconds,
      checks,
    })),
    autoscaling: autoscaling && {
      min: autoscaling.min,
      max: autoscaling.max,
      highest: autoscaling.counts,
      peakGpusAtMax: autoscaling.gpus,
    },
    notes: plan.notes,
  };
}
