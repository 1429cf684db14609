import type { RolloutState, WorkloadState } from '../ledger/state.js';
import type { Goal } from './goal.js';

/** The state of a graph that has no ledger: the desired generation alone, at full replicas. */
export function firstInstall(goal: Goal): RolloutState {
  const roles = Object.entries(goal.roles);
  const workloads = roles.map(([name, { replicas }]): [string, WorkloadState] => [
    name,
    { replicas, wave: 'cleanup', guarded: true, neverSeen: true },
  ]);
  return {
    sequence: 0,
    phase: 'settle',
    paused: false,
    desired: Object.fromEntries(roles.map(([name, { replicas }]) => [name, replicas])),
    generations: goal.generation === null ? [] : [{ id: goal.generation, roles: Object.fromEntries(workloads) }],
  };
}
