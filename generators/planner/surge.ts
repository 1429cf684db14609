import { sum } from '../base/arithmetic.js';
import {
  changesIn,
  proposedCount,
  occupied,
  occupiedGpus,
  occupiedReplicas,
  UNCHANGED,
  type Counts,
} from './capacity.js';
import { wantedCount } from './holds.js';
import type { RoleView, PlannerView, GenerationView, WorkloadView } from './view.js';

/**
 * Raises the receiver's workloads as far as the ceilings and `gpuBudget` allow, on top of `base`. It raises nothing
 * unless every paired role then has a replica: the others would hold room and serve nothing.
 */
export function planSurge(
  view: PlannerView,
  receiver: GenerationView,
  base: Counts = UNCHANGED,
  takesOver = receiver !== view.desiredGeneration,
): Counts {
  // An old generation grows beyond its share only to take over from other old ones, and for that the floor is enough.
  const limitOf = (workload: WorkloadView): number =>
    surgeLimit(view, workload, base, Math.max(wantedCount(view, workload), takesOver ? workload.role.floor : 0));
  const raised = raiseWithinGpus(view, new Map(receiver.workloads.map((each) => [each, limitOf(each)])), base);
  return !takesOver && lacksRole(receiver, new Map([...base, ...raised])) ? UNCHANGED : raised;
}

/** Raises workloads towards their `limits`, as far as `gpuBudget` allows. */
export function raiseWithinGpus(view: PlannerView, limits: Counts, base: Counts = UNCHANGED): Counts {
  const workloads = [...limits.keys()];
  const counts = new Map(workloads.map((workload) => [workload, proposedCount(base, workload)]));
  let spareGpus = Math.max(0, (view.goal.gpuBudget ?? Infinity) - occupiedGpus(view, base));

  function isBelowLimit(workload: WorkloadView): boolean {
    return proposedCount(counts, workload) < proposedCount(limits, workload);
  }
  function isNeeded(workload: WorkloadView): boolean {
    return proposedCount(counts, workload) < priorityReplicas(workload.role);
  }
  function shareOf(workload: WorkloadView): number {
    return proposedCount(counts, workload) / workload.role.desired;
  }

  // GPUs go one replica at a time to the role that is furthest behind, and above a floor only once all have theirs.
  for (;;) {
    const open = workloads.filter(isBelowLimit);
    const [next] = (open.some(isNeeded) ? open.filter(isNeeded) : open)
      .filter((workload) => workload.shape.gpus <= spareGpus)
      .sort((a, b) => shareOf(a) - shareOf(b) || Number(b.role.paired) - Number(a.role.paired));
    if (!next) break;
    counts.set(next, proposedCount(counts, next) + 1);
    spareGpus -= next.shape.gpus;
  }
  return changesIn(new Map([...counts].filter(([workload, count]) => count > proposedCount(base, workload))));
}

/** The replicas of a role that come before any other role's spare ones. */
export function priorityReplicas(role: RoleView): number {
  return Math.max(role.floor, 1);
}

/** The GPUs that the desired generation holds at its desired counts. */
export function desiredGpus({ desiredGeneration }: PlannerView): number {
  return sum(desiredGeneration?.workloads ?? [], ({ role, shape }) => role.desired * shape.gpus);
}

export function lacksRole(generation: GenerationView, counts: Counts = UNCHANGED): boolean {
  return generation.workloads.some((workload) => workload.role.paired && proposedCount(counts, workload) === 0);
}

/** The highest count that its role's own budgets allow a workload now. */
export function surgeLimit(
  view: PlannerView,
  workload: WorkloadView,
  base: Counts = UNCHANGED,
  wanted = wantedCount(view, workload),
): number {
  const { role } = workload;
  if (role.recreate && predecessors(view, workload).some((old) => occupied(old, base) > 0)) return 0;
  return Math.min(wanted, proposedCount(base, workload) + role.ceiling - occupiedReplicas(view, role, base));
}

/** The old workloads that this one replaces. A role that is new may be a retired one under another name. */
function predecessors(view: PlannerView, workload: WorkloadView): readonly WorkloadView[] {
  const sameRole = view.workloads.filter((other) => other !== workload && other.role === workload.role);
  return sameRole.length > 0 ? sameRole : view.workloads.filter((other) => other.role.retired);
}
