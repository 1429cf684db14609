import type { RolloutState } from '../ledger/ledger.js';
import type { Decision, Wait } from '../planner/decision.js';
import type { Observation } from '../planner/observation.js';
import type { Rollout } from '../project/rollout.js';

/** Long enough to cover the commits that set two replicas' starts apart, and short beside loading a model. */
const GATHER_MS = 15_000;

/**
 * Replicas that started together serve within moments of each other. A drain for each would take two more commits, and
 * Argo CD can check the new workload again before a drain only once all of it is ready.
 */
function beforeDrain({ goal }: Rollout, { roles, now }: Observation): Wait | undefined {
  const servesFrom = roles
    .flatMap(({ generation, replicas }) => (generation === goal.generation ? replicas : []))
    .filter(({ terminating, failing, unschedulable }) => !terminating && !failing && !unschedulable)
    .map(({ readySince = Infinity }) => readySince + goal.soakSeconds * 1000);
  const awaited = servesFrom.filter((time) => time > now);
  const until = Math.max(...servesFrom.filter((time) => time <= now)) + GATHER_MS;
  // One that has yet to soak in full would not make it.
  const isWorthIt = awaited.some((time) => (time < Infinity ? time : now + goal.soakSeconds * 1000) < until);
  if (!isWorthIt) return undefined;
  const message = 'Waiting a moment for the other new replicas, so that one drain serves for them all.';
  return { kind: 'wait', reason: 'PodsStarting', message, retryAt: Math.min(until, ...awaited) };
}

/** Replicas that were drained together stop within moments of each other, and a surge for each would take a commit. */
function beforeSurge({ goal }: Rollout, { roles, now }: Observation, { generations }: RolloutState): Wait | undefined {
  const planned = generations.find(({ id }) => id === goal.generation)?.roles;
  const deadlines = roles
    .filter(({ role }) => (planned?.[role]?.replicas ?? Infinity) < (goal.roles[role]?.replicas ?? 0))
    .flatMap(({ replicas }) => replicas.map(({ terminatingSince = -Infinity }) => terminatingSince + GATHER_MS))
    .filter((time) => time > now && time <= now + GATHER_MS);
  if (deadlines.length === 0) return undefined;
  const message = 'Waiting a moment for the other drained replicas, so that one surge replaces them all.';
  return { kind: 'wait', reason: 'PodsTerminating', message, retryAt: Math.min(...deadlines) };
}

export function gatheringWait(rollout: Rollout, observation: Observation, planned: Decision): Wait | undefined {
  if (planned.kind !== 'step') return undefined;
  if (planned.state.phase === 'surge') return beforeSurge(rollout, observation, planned.state);
  return planned.state.phase === 'drain' ? beforeDrain(rollout, observation) : undefined;
}
