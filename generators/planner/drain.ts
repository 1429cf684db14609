import { nearestAcceptable, sum } from '../base/arithmetic.js';
import { changesIn, proposedCount, serving, servingIn, survivors, UNCHANGED, type Counts } from './capacity.js';
import { companionOf, wantedCount } from './holds.js';
import { countReplicas } from './observation.js';
import type { RoleView, PlannerView, GenerationView, WorkloadView } from './view.js';

/** What a drain keeps besides the floor, which it always keeps. */
export interface DrainRules {
  /** A role that rolls fast waits for the slowest, so that each generation keeps its mix of roles. */
  readonly proportion: boolean;
  /** Old replicas that the floor needs stay even while they do not serve, since they may again in a moment. */
  readonly reserve: boolean;
  /** A generation's roles reach zero together. */
  readonly together: boolean;
  /** All N replicas go on serving, as if U were 0. */
  readonly fullCapacity?: boolean;
}

export const ALL_DRAIN_RULES: DrainRules = { proportion: true, reserve: true, together: true };

/** Lowers the receiver to its desired counts, and every other generation as far as the floor, a hold and `rules` allow. */
export function planDrain(view: PlannerView, receiver: GenerationView | undefined, rules: DrainRules): Counts {
  const counts = new Map<WorkloadView, number>();
  const keepsFloors = floorCheck(view, rules);

  function lower(workload: WorkloadView, wanted: number, isAllowed: (counts: Counts) => boolean): void {
    if (wanted >= workload.recordedCount) return;
    const lowest = nearestAcceptable(workload.recordedCount, wanted, (count) => isAllowed(counts.set(workload, count)));
    counts.set(workload, lowest);
  }

  for (const workload of receiver?.workloads ?? []) {
    lower(
      workload,
      receiver === view.desiredGeneration ? wantedCount(view, workload) : workload.role.desired,
      keepsFloors,
    );
  }

  const keepsReserves = reserveCheck(view, receiver, counts, rules);
  function isAllowed(proposal: Counts): boolean {
    return keepsReserves(proposal) && keepsFloors(proposal);
  }
  const companion = companionOf(view);
  for (const { workloads } of leastUsefulFirst(view).filter((other) => other !== receiver && other !== companion)) {
    for (const workload of workloads) counts.set(workload, 0);
    if (isAllowed(counts)) continue;
    for (const workload of workloads) counts.delete(workload);
    for (const workload of workloads) lower(workload, rules.together ? lowestPairingCount(workload) : 0, isAllowed);
  }
  for (const workload of companion && companion !== receiver ? companion.workloads : []) {
    lower(workload, Math.max(wantedCount(view, workload), lowestCountWithOneReady(workload)), isAllowed);
  }
  return changesIn(counts);
}

/** The generations that have replicas, by how many serve, then by how many are ready. Of equals, the newest is first. */
export function leastUsefulFirst(view: PlannerView): GenerationView[] {
  return view.generations
    .filter(({ workloads }) => workloads.some((workload) => workload.recordedCount > 0))
    .reverse()
    .sort((a, b) => totalServing(a) - totalServing(b) || totalReady(a) - totalReady(b));
}

export function totalServing(generation: GenerationView): number {
  return sum(generation.workloads, ({ role }) => servingIn(generation, role));
}

function totalReady(generation: GenerationView): number {
  return sum(generation.workloads, ({ ready }) => countReplicas(ready));
}

/** The lowest count at which a workload still gives its generation's other roles a partner. */
function lowestPairingCount(workload: WorkloadView): number {
  return workload.role.paired ? lowestCountWithOneReady(workload) : 0;
}

function lowestCountWithOneReady(workload: WorkloadView): number {
  if (workload.ready.length === 0 || workload.recordedCount === 0) return 1;
  return nearestAcceptable(workload.recordedCount, 1, (count) => survivors(workload, count, 'ready') > 0);
}

/** No role may serve less than its floor, or than now if that is lower. Ready replicas are held to the same rule. */
function floorCheck(view: PlannerView, rules: DrainRules): (counts: Counts) => boolean {
  const minimums = view.roles.flatMap((role) =>
    (['soaked', 'ready'] as const).map((measure) => ({
      role,
      measure,
      least: Math.min(floorInForce(view, role, rules), serving(view, role, UNCHANGED, measure)),
    })),
  );
  return (counts) => minimums.every(({ role, measure, least }) => serving(view, role, counts, measure) >= least);
}

/**
 * A retired role has no budget of its own. It keeps the largest share by which the generations that do without it are
 * short of a role's floor, so a renamed role drains as it would have under its old name.
 */
function floorInForce(view: PlannerView, role: RoleView, { fullCapacity }: DrainRules): number {
  const ownFloor = ({ retired, desired, floor }: RoleView): number => (fullCapacity && !retired ? desired : floor);
  if (!role.retired) return ownFloor(role);
  const successors = view.generations.filter(({ workloads }) => workloads.every((own) => own.role !== role));
  const shares = view.roles
    .filter((wanted) => ownFloor(wanted) > 0)
    .map((wanted) => {
      const shortfall = ownFloor(wanted) - sum(successors, (generation) => servingIn(generation, wanted));
      return Math.ceil((role.desired * shortfall) / wanted.desired);
    });
  return Math.max(0, ...shares);
}

/** The other generations keep, between them, the floor less what the receiver is credited with. */
function reserveCheck(
  view: PlannerView,
  receiver: GenerationView | undefined,
  base: Counts,
  rules: DrainRules,
): (counts: Counts) => boolean {
  if (!rules.reserve) return () => true;
  const behind = (receiver?.workloads ?? [])
    .map(({ role }) => ({ role, served: servingIn(receiver, role, base) }))
    .filter(({ role, served }) => rules.proportion && served < role.floor);
  const reserves = view.roles.map((role) => {
    // In proportion, a role is credited with no larger a share of its replicas than the slowest role has.
    const shares = behind.map((slow) => Math.ceil((role.desired * slow.served) / slow.role.desired));
    const credit = Math.min(servingIn(receiver, role, base), ...shares);
    const others = view.workloads.filter((other) => other.role === role && other.generation !== receiver?.id);
    return {
      others,
      least: Math.min(
        floorInForce(view, role, rules) - credit,
        sum(others, ({ recordedCount }) => recordedCount),
      ),
    };
  });
  return (counts) =>
    reserves.every(({ others, least }) => sum(others, (other) => proposedCount(counts, other)) >= least);
}
