import type { RolloutState } from '../../../generators/ledger/ledger.js';
import type { Decision, PlannerInput } from '../../../generators/planner/decision.js';
import type { Goal, Shapes } from '../../../generators/planner/goal.js';
import type { Observation, ObservedReplica } from '../../../generators/planner/observation.js';

// A stand-in for Git, a syncer and a cluster around one graph. It shares no code with the planner or its cluster model.

export interface Rules {
  readonly planner: (input: PlannerInput) => Decision;
  readonly shapes: Shapes;
  /** Each `generation`, or `generation/role`, whose pods never become ready. */
  readonly broken: readonly string[];
  /** `generation/role` of the workloads that admission refuses. */
  readonly refused: readonly string[];
  /** Beside a refused object, Argo CD applies the rest (argocd S6) and Flux nothing (flux F14). Neither heeds waves here. */
  readonly syncer: 'argocd' | 'flux';
  /** How many commits may wait for the syncer. */
  readonly lag: number;
  /** Whether other things can happen between two objects of one commit. */
  readonly partial: boolean;
  /** The edits that a user may make next. */
  readonly edits: (world: World) => readonly Goal[];
}

interface Named {
  readonly generation: string;
  readonly role: string;
}

export interface Live extends Named {
  readonly sequence: number;
  readonly guarded: boolean;
  /** A letter for each replica, by index: `s` starting, `r` ready, `K` ready and soaked. */
  readonly pods: string;
  readonly terminating: number;
}

/** What a commit was promised to keep, by role. */
export interface Bounds {
  readonly least: Readonly<Record<string, number>>;
  readonly most: Readonly<Record<string, number>>;
  readonly gpus: number;
  /** The roles that a generation serves without. */
  readonly exempt: readonly string[];
  readonly unrouted?: World['unrouted'];
}

export interface Commit {
  readonly state: RolloutState;
  readonly bounds: Bounds;
  /** The worst that pods have done since the observation behind it. */
  readonly since: 'nothing' | 'readied' | 'failed';
}

export interface World {
  readonly goal: Goal;
  readonly state: RolloutState;
  /** Commits that the syncer has yet to apply or skip, oldest first. */
  readonly queue: readonly Commit[];
  /** The bounds of the last commit, until all of it is applied. */
  readonly outstanding?: Bounds;
  readonly anchor?: number;
  readonly live: readonly Live[];
  readonly syncEnded: boolean;
  /** The roles that the source last asked no replicas of, as of the last commit. */
  readonly unused: readonly string[];
  /** The generations that serve nothing, since they lack the model that clients ask for. */
  readonly unrouted?: readonly string[];
  /** A commit has given up serving replicas for the target, and no edit or failure has happened since. */
  readonly drained?: boolean;
  /** How many more of each disturbance may happen. */
  readonly left: { readonly edit: number; readonly failure: number; readonly termination: number };
}

const SOAK_SECONDS = 30;
const NOW = 1_000_000;
const READY_SINCE = { s: undefined, r: NOW - 1, K: NOW - SOAK_SECONDS * 1000 };

export function goalOf(generation: string | null, roles: Goal['roles'], gpuBudget?: number): Goal {
  return { generation, roles, soakSeconds: SOAK_SECONDS, gpuBudget };
}

export function budget(replicas: number, surge: number, unavailable: number, recreate = false) {
  return { replicas, surge, unavailable, recreate };
}

export function rendered(state: RolloutState) {
  return state.generations.flatMap(({ id, roles }) =>
    Object.entries(roles)
      .filter(([, entry]) => entry.withdrawnAt === undefined)
      .map(([role, entry]) => ({ generation: id, role, ...entry })),
  );
}

export function lookUp<One extends Named>(live: readonly One[], { generation, role }: Named) {
  return live.find((other) => other.generation === generation && other.role === role);
}

export function isBroken({ generation, role }: Named, { broken }: Rules): boolean {
  return broken.includes(generation) || broken.includes(`${generation}/${role}`);
}

export function unusedAfter({ roles }: Goal, before: readonly string[] = []): string[] {
  const unused = Object.keys(roles).filter((role) => roles[role].replicas === 0);
  return [...unused, ...before.filter((role) => !(role in roles))];
}

export function observe(world: World, rules: Rules): Observation {
  const roles = world.live.map(({ generation, role, sequence, guarded, pods, terminating }) => {
    const indexed = rules.shapes[generation][role].drops === 'highest-index';
    const replicas: ObservedReplica[] = [...pods, ...'t'.repeat(terminating)].map((pod, index) => ({
      index: indexed ? index : undefined,
      readySince: READY_SINCE[pod],
      terminating: pod === 't',
    }));
    return { generation, role, workload: { sequence, replicas: pods.length, guarded, reconciled: true }, replicas };
  });
  return { now: NOW, liveSequence: world.anchor, roles, syncEnded: world.syncEnded };
}

export function ask(world: World, rules: Rules): Decision {
  return rules.planner({
    state: world.state,
    goal: world.goal,
    shapes: rules.shapes,
    observation: observe(world, rules),
  });
}

/** A Deployment's pods have no order. They are kept so that the last to go is first: it drops unready, then soaked ones. */
export function withPods(live: Live, pods: string, rules: Rules): Live {
  if (rules.shapes[live.generation][live.role].drops === 'highest-index') return { ...live, pods };
  return { ...live, pods: [...pods].sort((a, b) => 'rKs'.indexOf(a) - 'rKs'.indexOf(b)).join('') };
}

/** Applies one workload, and lets its controller act. */
export function applyWorkload(live: readonly Live[], wanted: ReturnType<typeof rendered>[number], sequence: number) {
  const { generation, role, replicas, guarded } = wanted;
  const before = lookUp(live, wanted);
  const pods = before?.pods ?? '';
  const terminating = (before?.terminating ?? 0) + Math.max(0, pods.length - replicas);
  const after = {
    generation,
    role,
    sequence,
    guarded,
    pods: pods.slice(0, replicas).padEnd(replicas, 's'),
    terminating,
  };
  if (before) return live.map((other) => (other === before ? after : other));
  return [...live, after].sort((a, b) => (a.generation + a.role < b.generation + b.role ? -1 : 1));
}

/** A world in which `state` is live, and all pods serve but the broken. */
export function settledWorld(goal: Goal, state: RolloutState, rules: Rules, left: World['left']): World {
  const live = rendered(state)
    .reduce<Live[]>((all, wanted) => applyWorkload(all, wanted, state.sequence), [])
    .map((one) => (isBroken(one, rules) ? one : { ...one, pods: one.pods.replaceAll('s', 'K') }));
  return { goal, state, queue: [], anchor: state.sequence, live, syncEnded: false, unused: unusedAfter(goal), left };
}

export function describeGoal({ generation, roles, gpuBudget }: Goal): string {
  const parts = Object.entries(roles).map(
    ([name, role]) =>
      `${name} N${role.replicas} S${role.surge} U${role.unavailable}${role.recreate ? ' Recreate' : ''}`,
  );
  return `${generation ?? 'nothing'} [${parts.join(', ')}]${gpuBudget === undefined ? '' : ` in ${gpuBudget} GPUs`}`;
}

export function describeLive(live: readonly Live[]): string {
  return live.map((one) => `${one.generation}/${one.role}=${one.pods}${'t'.repeat(one.terminating)}`).join(' ');
}
