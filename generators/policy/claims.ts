import { sum } from '../base/arithmetic.js';
import type { Ledger, RolloutState } from '../ledger/ledger.js';
import { occupiedGpus } from '../planner/capacity.js';
import type { Goal, Shapes } from '../planner/goal.js';
import type { Observation } from '../planner/observation.js';
import { projectRollout, type ProjectionInput } from '../planner/projection.js';
import { joinPlannerView } from '../planner/view.js';
import { replicasIn, standingGeneration, standingGoal, type Restraint } from '../project/restraint.js';
import type { Rollout } from '../project/rollout.js';
import type { Claim, Share } from './pool.js';

export interface Claimant {
  readonly rollout: Rollout;
  readonly ledger?: Ledger;
  readonly observation: Observation;
  /** It takes no step until a person, a check or a fix lets it. */
  readonly isHeld: boolean;
  readonly rise: number;
}

/** The pool is shared out at every pod's event, none of which changes a projection. */
const peaks = new WeakMap<RolloutState, Map<string, number | undefined>>();

export function withGpuLimit({ goal, ...input }: ProjectionInput, limit: number): ProjectionInput {
  const gpuBudget = Math.min(limit, goal.gpuBudget ?? Infinity);
  return { ...input, goal: gpuBudget < Infinity ? { ...goal, gpuBudget } : goal };
}

function peakFinder(input: ProjectionInput): Claim['peakWithin'] {
  const known = peaks.get(input.state) ?? new Map<string, number | undefined>();
  peaks.set(input.state, known);
  const goalKey = JSON.stringify(input.goal);
  function project(limit: number): number | undefined {
    const key = `${limit} ${goalKey}`;
    if (!known.has(key)) {
      const { blocked, peakGpus } = projectRollout(withGpuLimit(input, limit));
      known.set(key, blocked ? undefined : peakGpus);
    }
    return known.get(key);
  }
  return (limit) => {
    const unlimited = project(Infinity);
    const peak = unlimited !== undefined && unlimited > limit ? project(limit) : unlimited;
    if (peak === undefined) return undefined;
    // What is reserved becomes its budget, which must be one that it can keep.
    return project(peak) === undefined ? Math.min(limit, Math.max(peak, unlimited ?? 0)) : peak;
  };
}

function gpusAt({ generation, roles }: Goal, shapes: Shapes): number {
  return sum(Object.entries(roles), ([role, { replicas }]) => replicas * (shapes[generation ?? '']?.[role]?.gpus ?? 0));
}

export function recordedGpus({ generations }: RolloutState, shapes: Shapes): number {
  return sum(generations, ({ id, roles }) =>
    sum(Object.entries(roles), ([role, { replicas }]) => replicas * (shapes[id]?.[role]?.gpus ?? 0)),
  );
}

function kindOf({ rollout: { state, goal }, ledger, isHeld }: Claimant): Claim['kind'] {
  const own = state.generations.find(({ id }) => id === goal.generation);
  const running = state.generations.filter((generation) => replicasIn(generation) > 0);
  const isAlone = own !== undefined && running.every((generation) => generation === own);
  const isShort = Object.entries(goal.roles).some(
    ([role, { replicas }]) => replicas > (own?.roles[role]?.replicas ?? 0),
  );
  if (!ledger || goal.generation === null || (isAlone && !isShort)) return 'resting';
  if (isHeld) return 'held';
  if (state.generations.length === 1 && own) return 'growing';
  if (own && own === standingGeneration(ledger)) return 'returning';
  return running.length > 1 || (own && replicasIn(own) > 0) ? 'rolling' : 'waiting';
}

export function claimOf(claimant: Claimant): Claim {
  const { rollout, ledger, observation, rise } = claimant;
  const { state, goal, shapes } = rollout;
  const kind = kindOf(claimant);
  const recorded = recordedGpus(state, shapes);
  const held = Math.max(recorded, occupiedGpus(joinPlannerView({ ...rollout, observation })));
  const [sizes, after] = [{ kind, recorded, held, rise, progress: 0, returnsWithin: () => true }, gpusAt(goal, shapes)];
  if (kind === 'resting') return { ...sizes, before: recorded, after, keeps: recorded, peakWithin: () => recorded };
  const peakWithin = peakFinder(rollout);
  const back = kind === 'growing' || !ledger ? undefined : standingGoal(rollout, ledger, false);
  const before = back ? gpusAt(back, shapes) : recorded;
  const wayBack = back && kind !== 'waiting' ? peakFinder({ state, goal: back, shapes }) : undefined;
  const own = state.generations.find(({ id }) => id === goal.generation);
  const isRevert = rollout.generations.some(
    ({ id, fingerprint }) => id === goal.generation && fingerprint === ledger?.custody?.replaced,
  );
  const progress = isRevert
    ? 1
    : own
      ? (replicasIn(own) + 1) / (sum(Object.values(goal.roles), ({ replicas }) => replicas) + 1)
      : 0;
  // What is held before it has begun is not about to change size.
  const isIdle = kind === 'held' && !own;
  return {
    ...sizes,
    before,
    after: isIdle ? before : after,
    keeps: Math.max(recorded, before, wayBack?.(Infinity) ?? 0),
    progress,
    peakWithin,
    returnsWithin: (limit) => wayBack?.(limit) !== undefined,
  };
}

/** A graph that is held or at rest takes only the rise that was granted. One that is down replaces its dead pods meanwhile. */
export function restraintOf({ kind }: Claim, { verdict, reserved, rise }: Share, isDown: boolean): Restraint {
  if (kind === 'resting' || kind === 'held') return { riseGpus: rise };
  const waiting = kind === 'waiting' ? 'queued' : 'frozen';
  const stance =
    verdict === 'go' || (isDown && kind !== 'growing') ? undefined : verdict === 'yield' ? 'yielding' : waiting;
  return { stance, gpuLimit: reserved, riseGpus: rise };
}
