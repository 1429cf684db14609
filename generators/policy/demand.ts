import { nearestAcceptable, sum } from '../base/arithmetic.js';
import { mapValues } from '../base/records.js';
import { withinRange, type AutoscalingConfig } from '../config/autoscaling-config.js';
import { checkBudgets, nextUpgrade } from '../planner/budget-check.js';
import type { Goal } from '../planner/goal.js';
import type { ProjectionInput } from '../planner/projection.js';
import type { RoleCounts } from '../project/autoscaling.js';
import type { Restraint } from '../project/restraint.js';
import { withGpuLimit } from './claims.js';

/** Why N is not what the autoscaler asks for. Stable names: they are in `status -o json`. */
export type ScaleLimit = 'min' | 'max' | 'gpuBudget' | 'pool' | 'cooldown' | 'rollout' | 'pause' | 'zero';

export interface Demand {
  readonly settings: AutoscalingConfig;
  /** N, for each autoscaled role. */
  readonly counts: RoleCounts;
  /** It lacks the roles whose adapter is missing or cannot be read. */
  readonly asks: Partial<RoleCounts>;
  readonly isCooling: boolean;
  /** The steps of `rollout`, which a later upgrade must be able to hold. */
  readonly steps: Goal['holds'];
  /** What the group's pool lets it add, and then hold. */
  readonly pool?: Pick<Restraint, 'riseGpus' | 'gpuLimit'>;
  rolloutAt(counts: RoleCounts): ProjectionInput;
}

export interface Scale {
  readonly counts: RoleCounts;
  readonly limits: Readonly<Record<string, ScaleLimit | undefined>>;
}

/** A canary that fails its requests lowers the load, which is no reason to take workers away. */
function whyNoFall({ rolloutAt, counts, isCooling }: Demand): ScaleLimit | undefined {
  const { state, goal } = rolloutAt(counts);
  if (state.generations.length > 1 && state.generations.some(({ id }) => id === goal.generation)) return 'rollout';
  if (state.paused) return 'pause';
  return isCooling ? 'cooldown' : undefined;
}

/** At these counts, the rollout under way can still end, and so could the next. */
function budgetCheck({ rolloutAt, counts: before, steps }: Demand): (counts: RoleCounts) => boolean {
  return (counts) => {
    const rollout = rolloutAt(counts);
    const { goal, shapes } = rollout;
    if (goal.gpuBudget === undefined) return true;
    if (checkBudgets(nextUpgrade(goal, shapes[goal.generation ?? ''] ?? {}, steps))) return false;
    return !checkBudgets(rollout) || checkBudgets(rolloutAt(before)) !== undefined;
  };
}

/** A replica counts at its largest size, since it may go to any generation. */
export function gpusOfRise({ shapes }: ProjectionInput, before: RoleCounts, after: RoleCounts): number {
  return sum(Object.entries(after), ([role, count]) => {
    const gpus = Math.max(0, ...Object.values(shapes).map((shape) => shape[role]?.gpus ?? 0));
    return Math.max(0, count - (before[role] ?? count)) * gpus;
  });
}

function poolCheck({ rolloutAt, counts: before, pool = {} }: Demand): (counts: RoleCounts) => boolean {
  const { riseGpus = Infinity, gpuLimit } = pool;
  const canEnd = (counts: RoleCounts): boolean =>
    gpuLimit === undefined || !checkBudgets(withGpuLimit(rolloutAt(counts), gpuLimit));
  return (counts) => gpusOfRise(rolloutAt(counts), before, counts) <= riseGpus && (canEnd(counts) || !canEnd(before));
}

/** All roles rise alike for as long as they fit, and then each takes what is left. */
function riseWithin(from: RoleCounts, wanted: RoleCounts, fits: (counts: RoleCounts) => boolean): RoleCounts {
  const risenBy = (rise: number): RoleCounts =>
    mapValues(from, (count, role) => Math.min(wanted[role] ?? count, count + rise));
  const most = Math.max(...Object.entries(from).map(([role, count]) => (wanted[role] ?? count) - count));
  let counts = risenBy(nearestAcceptable(0, most, (rise) => fits(risenBy(rise))));
  for (const [role, count] of Object.entries(counts)) {
    const highest = nearestAcceptable(count, wanted[role] ?? count, (next) => fits({ ...counts, [role]: next }));
    counts = { ...counts, [role]: highest };
  }
  return counts;
}

/** Each autoscaled role's next N. */
export function nextScale(demand: Demand): Scale {
  const { settings, asks } = demand;
  // An HPA never asks for 0 below its minimum. Something else has, and that also switches the HPA off.
  const isOff = (role: string): boolean => asks[role] === 0 && settings.min > 0;
  const wanted = mapValues(demand.counts, (count, role) =>
    isOff(role) ? count : withinRange(asks[role] ?? count, settings),
  );
  const isFalling = Object.entries(demand.counts).some(([role, count]) => (wanted[role] ?? count) < count);
  const noFall = isFalling ? whyNoFall(demand) : undefined;
  const fallen = mapValues(demand.counts, (count, role) => (noFall ? count : Math.min(count, wanted[role] ?? count)));
  const aims = mapValues(fallen, (count, role) => Math.max(count, wanted[role] ?? count));
  const budgeted = riseWithin(fallen, aims, budgetCheck(demand));
  const counts = demand.pool ? riseWithin(fallen, budgeted, poolCheck(demand)) : budgeted;
  const limits = mapValues(counts, (count, role): ScaleLimit | undefined => {
    const asked = asks[role] ?? count;
    if (asked === count) return undefined;
    if (isOff(role)) return 'zero';
    if (count < (budgeted[role] ?? 0)) return 'pool';
    if (asked > count) return count < settings.max ? 'gpuBudget' : 'max';
    return count > settings.min ? noFall : 'min';
  });
  return { counts, limits };
}
