import { sum } from '../base/arithmetic.js';
import { mapValues } from '../base/records.js';
import { roleGoalOf } from '../graph/budgets.js';
import { countsWantedOf, type GenerationState, type Ledger } from '../ledger/ledger.js';
import type { Goal } from '../planner/goal.js';
import type { Rollout } from './rollout.js';

/** What a fleet asks of one graph. It only changes the planner's goal. */
export interface Restraint {
  /**
   * `gated` and `queued` keep the running generation in place of the source's, the first at the source's counts.
   * `yielding` goes back to it from mid-rollout, and `frozen` holds all counts.
   */
  readonly stance?: 'gated' | 'queued' | 'yielding' | 'frozen';
  /** The most GPUs that it may hold. */
  readonly gpuLimit?: number;
  /** The most that its autoscalers may add. */
  readonly riseGpus?: number;
}

export function replicasIn({ roles }: GenerationState): number {
  return sum(Object.values(roles), ({ replicas }) => replicas);
}

/** Last good, or else the oldest generation that the ledger keeps. */
export function standingGeneration({ state, policy }: Pick<Ledger, 'state' | 'policy'>): GenerationState | undefined {
  const kept = state.generations.filter(({ roles }) =>
    Object.values(roles).every(({ guarded, withdrawnAt }) => guarded && withdrawnAt === undefined),
  );
  const isNoted = ({ id }: GenerationState): boolean => id === policy?.lastGood?.generation;
  return kept.find(isNoted) ?? kept.find((generation) => replicasIn(generation) > 0) ?? kept[0];
}

/** A count that was written for replicas of another size says nothing of these. */
export function standingGoal(
  { state, goal, shapes }: Rollout,
  ledger: Ledger,
  followsSource: boolean,
): Goal | undefined {
  const standing = standingGeneration(ledger);
  if (!standing) return undefined;
  const noted = ledger.policy?.lastGood?.generation === standing.id ? ledger.policy.lastGood.roles : {};
  const wanted = countsWantedOf(standing.id, state, ledger.custody);
  const roles = mapValues(standing.roles, (workload, role) => {
    const [asked, replicas] = [goal.roles[role], noted[role]?.replicas ?? wanted?.[role] ?? workload.replicas];
    const isAlike = shapes[standing.id]?.[role]?.gpus === shapes[goal.generation ?? '']?.[role]?.gpus;
    const follows = asked?.replicas === replicas || goal.autoscaled?.includes(role) || (followsSource && isAlike);
    return asked && follows ? asked : (noted[role] ?? roleGoalOf(replicas, {}));
  });
  const { soakSeconds, gpuBudget, autoscaled } = goal;
  return { generation: standing.id, roles, soakSeconds, gpuBudget, autoscaled };
}

/** A rollout that the source has moved on from is undone if that is the shorter way, or it was on its way back. */
function isWorthUndoing(ledger: Ledger): boolean {
  const [standing, { generations }] = [standingGeneration(ledger), ledger.state];
  const isAhead = standing !== undefined && 2 * replicasIn(standing) >= sum(generations, replicasIn);
  return isAhead || ledger.policy?.candidate?.rejection?.goesBack === true;
}

export function restrained(rollout: Rollout, ledger: Ledger | undefined, { stance, gpuLimit }: Restraint): Rollout {
  const withLimit = (goal: Goal): Goal =>
    gpuLimit === undefined ? goal : { ...goal, gpuBudget: Math.min(gpuLimit, goal.gpuBudget ?? Infinity) };
  if (!stance || !ledger) return { ...rollout, goal: withLimit(rollout.goal) };
  const goesBack = stance === 'yielding' || (stance !== 'frozen' && isWorthUndoing(ledger));
  const standing = goesBack ? standingGoal(rollout, ledger, stance === 'gated') : undefined;
  if (standing) return { ...rollout, goal: withLimit(standing), trial: undefined, isStandingBy: true };
  return { ...rollout, goal: withLimit({ ...rollout.goal, paused: true }) };
}
