import assert from 'node:assert/strict';
import { RolloutState, type WorkloadState } from '../../../../generators/ledger/ledger.js';
import { decide } from '../../../../generators/planner/decide.js';
import type { PlannerInput, Step, Wait } from '../../../../generators/planner/decision.js';
import type { Goal, RoleShape } from '../../../../generators/planner/goal.js';
import type { LiveWorkload, ObservedReplica } from '../../../../generators/planner/observation.js';

export const NOW = 1_000_000;
export const SEQUENCE = 7;

const REPLICAS: Record<string, ObservedReplica> = {
  K: { terminating: false, readySince: NOW - 30_000 },
  r: { terminating: false, readySince: NOW - 10_000 },
  s: { terminating: false },
  f: { terminating: false, failing: true },
  u: { terminating: false, unschedulable: true },
  t: { terminating: true },
};

interface Spec {
  /** A letter a replica: `K` soaked, `r` ready, `s` starting, `f` failing, `u` unschedulable, `t` terminating. */
  readonly pods: string;
  /** Null if the ledger does not hold it. */
  readonly entry?: Partial<WorkloadState> | null;
  /** Null if the cluster does not. */
  readonly live?: Partial<LiveWorkload> | null;
}

interface Options {
  readonly drops?: RoleShape['drops'];
  readonly state?: Partial<RolloutState>;
  readonly observation?: Partial<PlannerInput['observation']>;
}

/** The planner's input, from workloads by `generation/role`. Unless told otherwise, the ledger's step is live. */
export function situation(goal: Goal, workloads: Record<string, string | Spec>, options: Options = {}): PlannerInput {
  const shape = { gpus: 1, drops: options.drops ?? 'unready-first' };
  const shapes = { [goal.generation!]: Object.fromEntries(Object.keys(goal.roles).map((role) => [role, shape])) };
  const ledger: Record<string, Record<string, WorkloadState>> = {};
  const roles = Object.entries(workloads).map(([name, spec]) => {
    const [generation, role] = name.split('/');
    const { pods, entry, live }: Spec = typeof spec === 'string' ? { pods: spec } : spec;
    const replicas = pods.replaceAll('t', '').length;
    if (entry !== null) {
      shapes[generation] = { ...shapes[generation], [role]: shape };
      ledger[generation] = { ...ledger[generation], [role]: { replicas, wave: 'cleanup', guarded: true, ...entry } };
    }
    const workload =
      live === null ? undefined : { sequence: SEQUENCE, replicas, guarded: true, reconciled: true, ...live };
    const indexed = shape.drops === 'highest-index';
    return {
      generation,
      role,
      workload,
      replicas: [...pods].map((pod, index) => ({ ...REPLICAS[pod], ...(indexed && { index }) })),
    };
  });
  const generations = Object.entries(ledger).map(([id, entries]) => ({ id, roles: entries }));
  return {
    state: { sequence: SEQUENCE, phase: 'settle', paused: false, generations, ...options.state },
    goal,
    shapes,
    observation: { now: NOW, liveSequence: SEQUENCE, roles, ...options.observation },
  };
}

export function stepOf(input: PlannerInput): Step {
  const decision = decide(input);
  assert.equal(decision.kind, 'step', JSON.stringify(decision));
  assert.deepEqual(RolloutState.parse(JSON.parse(JSON.stringify(decision.state))), decision.state);
  return decision;
}

export function waitOf(input: PlannerInput): Wait {
  const decision = decide(input);
  assert.equal(decision.kind, 'wait', JSON.stringify(decision));
  return decision;
}

/** One field of every workload, by `generation/role`. */
export function fieldOf({ state }: Step, field: keyof WorkloadState) {
  return Object.fromEntries(
    state.generations.flatMap(({ id, roles }) =>
      Object.entries(roles).map(([role, entry]) => [`${id}/${role}`, entry[field]]),
    ),
  );
}
