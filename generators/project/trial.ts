import { mapValues } from '../base/records.js';
import { RolloutConfig, type CanaryStep } from '../config/rollout-config.js';
import { roleGoalOf } from '../graph/budgets.js';
import { countsWantedOf, type Custody, type GenerationState, type RolloutState } from '../ledger/ledger.js';
import type { Candidate, LastGood, PolicyState, Rejection } from '../ledger/policy-state.js';
import { canaryCount, type Goal } from '../planner/goal.js';

export interface TrialInput {
  /** What the source asks for, with no cap. */
  readonly asked: Goal;
  readonly fingerprint: string;
  readonly state: RolloutState;
  readonly policy?: PolicyState;
  readonly custody?: Custody;
  readonly settings?: RolloutConfig;
}

/** Where the source's workers stand against the last good ones. */
export interface Trial extends TrialInput {
  readonly settings: RolloutConfig;
  /** Without settings, the ledger has a policy only while an abort stands. */
  readonly hasSettings: boolean;
  readonly lastGood?: LastGood;
  /** Absent where the source asks for last good itself, or there is none. */
  readonly candidate?: Candidate;
  /** The steps that it has yet to pass. */
  readonly stepsAhead: readonly CanaryStep[];
}

const NO_SETTINGS = RolloutConfig.parse({});

export function hasAnyReplica(roles: Readonly<Record<string, { readonly replicas: number }>>): boolean {
  return Object.values(roles).some(({ replicas }) => replicas > 0);
}

function isKept({ roles }: GenerationState): boolean {
  return Object.values(roles).every(({ guarded, withdrawnAt }) => guarded && withdrawnAt === undefined);
}

/** The oldest of these generations that is kept, at the counts that the ledger last wanted. */
export function oldestAsLastGood(
  { asked, state, custody }: TrialInput,
  among: readonly GenerationState[],
): LastGood | undefined {
  const oldest = among.find(isKept);
  if (!oldest) return undefined;
  const roles = mapValues(oldest.roles, (workload, role) => {
    const replicas = countsWantedOf(oldest.id, state, custody)?.[role] ?? workload.replicas;
    const budgets = asked.roles[role];
    return { ...(budgets?.replicas === replicas ? budgets : roleGoalOf(replicas, {})) };
  });
  return { generation: oldest.id, roles };
}

/** Where none is noted, as when the settings come with the change, it is the oldest generation that is kept. */
function findLastGood(input: TrialInput): LastGood | undefined {
  const { state, policy } = input;
  if (policy?.lastGood === null) return undefined;
  const isNoted = state.generations.filter(isKept).some(({ id }) => id === policy?.lastGood?.generation);
  return isNoted ? policy?.lastGood : oldestAsLastGood(input, state.generations);
}

/** Steps that are added to a rollout under way would only start old workers again. */
function candidateOf({ asked, fingerprint, state, policy }: TrialInput): Candidate {
  if (policy?.candidate?.fingerprint === fingerprint) return policy.candidate;
  const hasBegun = state.generations.some(({ id, roles }) => id === asked.generation && hasAnyReplica(roles));
  return { fingerprint, passed: hasBegun && !policy ? 'all' : 0 };
}

export function trialOf(input: TrialInput): Trial {
  const { asked, settings = NO_SETTINGS } = input;
  const lastGood = findLastGood(input);
  const candidate = lastGood && lastGood.generation !== asked.generation ? candidateOf(input) : undefined;
  const hasTraffic = lastGood && hasAnyReplica(lastGood.roles) && hasAnyReplica(asked.roles);
  const stepsAhead =
    hasTraffic && candidate && candidate.passed !== 'all' ? settings.steps.slice(candidate.passed) : [];
  return { ...input, settings, hasSettings: input.settings !== undefined, lastGood, candidate, stepsAhead };
}

/** Last good's own counts and budgets, but for an autoscaler's roles and those that the source has rescaled since. */
function rolesToReturnTo({ roles }: LastGood, { replicas }: Rejection, asked: Goal): Goal['roles'] {
  return mapValues(roles, (own, role) => {
    const now = asked.roles[role];
    return now && (now.replicas !== replicas[role] || asked.autoscaled?.includes(role)) ? now : own;
  });
}

/** `isRoutable` is false where the source gives nobody to ask. */
export function trialGoal({ asked, lastGood, candidate, stepsAhead }: Trial, isRoutable: boolean): Goal {
  if (!lastGood || !candidate) return asked;
  const { rejection } = candidate;
  if (rejection?.goesBack) {
    const roles = rolesToReturnTo(lastGood, rejection, asked);
    return { ...asked, generation: lastGood.generation, roles, ...(rejection.overridesPause && { paused: false }) };
  }
  // No frontend routes to a generation that lacks a role, so it cannot prove itself while one sleeps.
  const isAsleep = asked.autoscaled?.some((role) => asked.roles[role]?.replicas === 0);
  const provesFirst = isRoutable && hasAnyReplica(asked.roles) && !isAsleep;
  return {
    ...asked,
    fallback: lastGood.generation,
    holds: stepsAhead,
    provesFirst,
    ...(rejection && { paused: true }),
  };
}

/** Such as `step 2 of 3`. */
export function nameOfStep({ settings: { steps }, stepsAhead }: Trial, ahead = 0): string {
  return `step ${steps.length - stepsAhead.length + ahead + 1} of ${steps.length}`;
}

/** Whether the ledger asks for all the replicas that the step in force allows. */
export function hasReachedStep({ asked, state, stepsAhead: [step] }: Trial): boolean {
  const counts = state.generations.find(({ id }) => id === asked.generation)?.roles;
  if (!step || !counts) return false;
  return Object.entries(asked.roles).every(
    ([role, { replicas }]) => (counts[role]?.replicas ?? 0) >= canaryCount(step, replicas),
  );
}

export function isHeldForModels({ candidate, settings }: Trial): boolean {
  return settings.routable && candidate?.dropsModels === true && !candidate.mayDropModels;
}

/** As far as the files tell. */
export function awaitsPromotion(trial: Trial): boolean {
  return isHeldForModels(trial) || (hasReachedStep(trial) && trial.stepsAhead[0]?.holdSeconds === undefined);
}
