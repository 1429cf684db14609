import { nearestAcceptable, sum } from '../base/arithmetic.js';
import { changesIn, countOf, serving, servingIn, survivors, UNCHANGED, type Counts } from './capacity.js';
import { countReplicas } from './observation.js';
import type { Role, Survey, SurveyedGeneration, Workload } from './view.js';

/** What a drain keeps besides the floor, which it always keeps. */
export interface Restraint {
  /** A role that rolls fast waits for the slowest, so that each generation keeps its mix of roles. */
  readonly proportion: boolean;
  /** Old replicas that the floor needs stay even while they do not serve, since they may again in a moment. */
  readonly reserve: boolean;
  /** A generation's roles reach zero together. */
  readonly together: boolean;
}

export const FULL_RESTRAINT: Restraint = { proportion: true, reserve: true, together: true };

/** Lowers the receiver to its desired counts, and every other generation as far as the floor and `restraint` allow. */
export function planDrain(survey: Survey, receiver: SurveyedGeneration | undefined, restraint: Restraint): Counts {
  const counts = new Map<Workload, number>();
  const keepsFloors = floorCheck(survey);

  function lower(workload: Workload, wanted: number, isAllowed: (counts: Counts) => boolean): void {
    if (wanted >= workload.asked) return;
    const lowest = nearestAcceptable(workload.asked, wanted, (count) => isAllowed(counts.set(workload, count)));
    counts.set(workload, lowest);
  }

  for (const workload of receiver?.workloads ?? []) lower(workload, workload.role.desired, keepsFloors);

  const keepsReserves = reserveCheck(survey, receiver, counts, restraint);
  function isAllowed(proposal: Counts): boolean {
    return keepsReserves(proposal) && keepsFloors(proposal);
  }
  for (const { workloads } of leastUsefulFirst(survey).filter((generation) => generation !== receiver)) {
    for (const workload of workloads) counts.set(workload, 0);
    if (isAllowed(counts)) continue;
    for (const workload of workloads) counts.delete(workload);
    for (const workload of workloads) lower(workload, restraint.together ? foothold(workload) : 0, isAllowed);
  }
  return changesIn(counts);
}

/** The generations that have replicas, by how many serve, then by how many are ready. Of equals, the newest is first. */
export function leastUsefulFirst(survey: Survey): SurveyedGeneration[] {
  return survey.generations
    .filter(({ workloads }) => workloads.some((workload) => workload.asked > 0))
    .reverse()
    .sort((a, b) => totalServing(a) - totalServing(b) || totalReady(a) - totalReady(b));
}

export function totalServing(generation: SurveyedGeneration): number {
  return sum(generation.workloads, ({ role }) => servingIn(generation, role));
}

function totalReady(generation: SurveyedGeneration): number {
  return sum(generation.workloads, ({ ready }) => countReplicas(ready));
}

/** The lowest count at which a workload still gives its generation's other roles a partner. */
function foothold(workload: Workload): number {
  if (!workload.role.paired) return 0;
  if (workload.ready.length === 0 || workload.asked === 0) return 1;
  return nearestAcceptable(workload.asked, 1, (count) => survivors(workload, count, 'ready') > 0);
}

/** No role may serve less than its floor, or than now if that is lower. Ready replicas are held to the same rule. */
function floorCheck(survey: Survey): (counts: Counts) => boolean {
  const minimums = survey.roles.flatMap((role) =>
    (['soaked', 'ready'] as const).map((measure) => ({
      role,
      measure,
      least: Math.min(floorInForce(survey, role), serving(survey, role, UNCHANGED, measure)),
    })),
  );
  return (counts) => minimums.every(({ role, measure, least }) => serving(survey, role, counts, measure) >= least);
}

/**
 * A retired role has no budget of its own. It keeps the largest share by which the generations that do without it are
 * short of a role's floor, so a renamed role drains as it would have under its old name.
 */
function floorInForce(survey: Survey, role: Role): number {
  if (!role.retired) return role.floor;
  const successors = survey.generations.filter(({ workloads }) => workloads.every((own) => own.role !== role));
  const shares = survey.roles
    .filter((wanted) => wanted.floor > 0)
    .map((wanted) => {
      const shortfall = wanted.floor - sum(successors, (generation) => servingIn(generation, wanted));
      return Math.ceil((role.desired * shortfall) / wanted.desired);
    });
  return Math.max(0, ...shares);
}

/** The other generations keep, between them, the floor less what the receiver is credited with. */
function reserveCheck(
  survey: Survey,
  receiver: SurveyedGeneration | undefined,
  base: Counts,
  restraint: Restraint,
): (counts: Counts) => boolean {
  if (!restraint.reserve) return () => true;
  const behind = (receiver?.workloads ?? [])
    .map(({ role }) => ({ role, served: servingIn(receiver, role, base) }))
    .filter(({ role, served }) => restraint.proportion && served < role.floor);
  const reserves = survey.roles.map((role) => {
    // In proportion, a role is credited with no larger a share of its replicas than the slowest role has.
    const shares = behind.map((slow) => Math.ceil((role.desired * slow.served) / slow.role.desired));
    const credit = Math.min(servingIn(receiver, role, base), ...shares);
    const others = survey.workloads.filter((other) => other.role === role && other.generation !== receiver?.id);
    return {
      others,
      least: Math.min(
        floorInForce(survey, role) - credit,
        sum(others, ({ asked }) => asked),
      ),
    };
  });
  return (counts) => reserves.every(({ others, least }) => sum(others, (other) => countOf(counts, other)) >= least);
}
