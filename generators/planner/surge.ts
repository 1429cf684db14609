import { sum } from '../base/arithmetic.js';
import { changesIn, countOf, held, heldGpus, heldReplicas, UNCHANGED, type Counts } from './capacity.js';
import type { Role, Survey, SurveyedGeneration, Workload } from './view.js';

/**
 * Raises the receiver's workloads as far as the ceilings and `gpuBudget` allow, on top of `base`. It raises nothing
 * unless every paired role then has a replica: the others would hold room and serve nothing.
 */
export function planSurge(survey: Survey, receiver: SurveyedGeneration, base: Counts = UNCHANGED): Counts {
  const counts = new Map(receiver.workloads.map((workload) => [workload, countOf(base, workload)]));
  const limits = new Map(receiver.workloads.map((workload) => [workload, limitOf(survey, workload, base)]));
  let spareGpus = Math.max(0, (survey.goal.gpuBudget ?? Infinity) - heldGpus(survey, base));

  function isBelowLimit(workload: Workload): boolean {
    return countOf(counts, workload) < countOf(limits, workload);
  }
  function isNeeded(workload: Workload): boolean {
    return countOf(counts, workload) < firstClaim(workload.role);
  }
  function shareOf(workload: Workload): number {
    return countOf(counts, workload) / workload.role.desired;
  }

  // GPUs go one replica at a time to the role that is furthest behind, and above a floor only once all have theirs.
  for (;;) {
    const open = receiver.workloads.filter(isBelowLimit);
    const [next] = (open.some(isNeeded) ? open.filter(isNeeded) : open)
      .filter((workload) => workload.shape.gpus <= spareGpus)
      .sort((a, b) => shareOf(a) - shareOf(b) || Number(b.role.paired) - Number(a.role.paired));
    if (!next) break;
    counts.set(next, countOf(counts, next) + 1);
    spareGpus -= next.shape.gpus;
  }
  if (receiver === survey.target && lacksRole(receiver, counts)) return UNCHANGED;
  return changesIn(new Map([...counts].filter(([workload, count]) => count > countOf(base, workload))));
}

/** The replicas of a role that come before any other role's spare ones. */
export function firstClaim(role: Role): number {
  return Math.max(role.floor, 1);
}

/** The GPUs that the target holds at its desired counts. */
export function targetGpus({ target }: Survey): number {
  return sum(target?.workloads ?? [], ({ role, shape }) => role.desired * shape.gpus);
}

export function lacksRole(generation: SurveyedGeneration, counts: Counts = UNCHANGED): boolean {
  return generation.workloads.some((workload) => workload.role.paired && countOf(counts, workload) === 0);
}

/** The highest count that its role's own budgets allow a workload now. */
export function limitOf(survey: Survey, workload: Workload, base: Counts = UNCHANGED): number {
  const { role } = workload;
  if (role.recreate && predecessors(survey, workload).some((old) => held(old, base) > 0)) return 0;
  // An old generation grows only to take over from other old ones, and for that the floor is enough.
  const wanted = workload.generation === survey.target?.id ? role.desired : role.floor;
  return Math.min(wanted, countOf(base, workload) + role.ceiling - heldReplicas(survey, role, base));
}

/** The old workloads that this one replaces. A role that is new may be a retired one under another name. */
function predecessors(survey: Survey, workload: Workload): readonly Workload[] {
  const sameRole = survey.workloads.filter((other) => other !== workload && other.role === workload.role);
  return sameRole.length > 0 ? sameRole : survey.workloads.filter((other) => other.role.retired);
}
