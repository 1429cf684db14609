import { servingIn } from './capacity.js';
import { canaryCount } from './goal.js';
import type { GenerationView, PlannerView, WorkloadView } from './view.js';

export function isCapped({ goal }: PlannerView): boolean {
  return goal.holds?.[0] !== undefined;
}

/** The generation that runs beside a capped one. */
export function companionOf(view: PlannerView): GenerationView | undefined {
  return isCapped(view) ? view.generations.find(({ id }) => id === view.goal.fallback) : undefined;
}

/** The count at which the goal lets a workload rest. */
export function wantedCount({ goal }: PlannerView, { generation, role, recordedCount }: WorkloadView): number {
  const hold = goal.holds?.[0];
  const cap = hold ? canaryCount(hold, role.desired) : role.desired;
  if (generation === goal.generation) return cap;
  if (!hold || generation !== goal.fallback) return 0;
  return role.desired > 0 ? Math.max(1, role.desired - cap) : Math.min(1, recordedCount);
}

/** Whether all the replicas that the goal allows the desired generation serve. */
export function servesAsWanted(view: PlannerView): boolean {
  const { desiredGeneration } = view;
  const serves = (workload: WorkloadView): boolean =>
    servingIn(desiredGeneration, workload.role) >= wantedCount(view, workload);
  return desiredGeneration?.workloads.every(serves) ?? false;
}

export function isPaused({ goal, state }: PlannerView): boolean {
  return goal.paused ?? state.paused;
}
