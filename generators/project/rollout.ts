import { isDeepStrictEqual } from 'node:util';
import { asStored, isFields, mapValues } from '../base/records.js';
import type { Config } from '../config/config.js';
import { COMPONENT_DEPLOYMENT, DEPLOYMENT } from '../kube/kinds.js';
import type { Custody, FrozenRole, Generation, Ledger, RolloutState } from '../ledger/ledger.js';
import type { PolicyState } from '../ledger/policy-state.js';
import type { Goal, RoleShape, Shapes } from '../planner/goal.js';
import { firstInstall } from '../planner/next-step.js';
import { desiredGenerationId } from './desired-generation.js';
import { whyUnaskable } from './frontends.js';
import type { Project, ProjectGraph } from './project.js';
import { rollerOf } from './roller.js';
import { trialGoal, trialOf, type Trial } from './trial.js';

/** A graph as the planner sees it. */
export interface Rollout {
  readonly state: RolloutState;
  readonly goal: Goal;
  readonly shapes: Shapes;
  /** The recorded generations, and the target even if it is not yet among them. */
  readonly generations: readonly Generation[];
  readonly trial?: Trial;
  /** The goal is the running generation, while the source's waits for the fleet. */
  readonly isStandingBy?: boolean;
}

/** A held graph takes no step. Its progress is still shown, against what the source last asked for. */
function heldGoal({ generations, desired = {} }: RolloutState, soakSeconds: number): Goal {
  const { id = null, roles = {} } = generations.at(-1) ?? {};
  const goals = mapValues(roles, ({ replicas }, role) => ({
    replicas: desired[role] ?? replicas,
    surge: 0,
    unavailable: 0,
    recreate: false,
  }));
  return { generation: id, roles: goals, soakSeconds };
}

/** What the source alone asks for. */
export function askedGoal(graph: ProjectGraph, config: Config): Goal {
  const { soakSeconds } = config;
  if (graph.ledger && graph.absence?.kind === 'held') return heldGoal(graph.ledger.state, soakSeconds);
  return { generation: desiredGenerationId(graph), ...rollerOf(graph).budgets(graph, config), soakSeconds };
}

/** Absent for a graph that is not recorded, not in the source, or not ours to roll. */
export function trialOfGraph(graph: ProjectGraph, config: Config): Trial | undefined {
  const { source, ledger } = graph;
  if (!source || !ledger || rollerOf(graph).delegate) return undefined;
  const { state, policy, custody } = ledger;
  return trialOf({
    asked: askedGoal(graph, config),
    fingerprint: source.fingerprint,
    state,
    policy,
    custody,
    settings: config.rollout,
  });
}

/** Absent too where there are no settings, and nobody has aborted. */
export function activeTrial(graph: ProjectGraph, config: Config): Trial | undefined {
  return config.rollout || graph.ledger?.policy ? trialOfGraph(graph, config) : undefined;
}

export function resolveGoal(graph: ProjectGraph, config: Config, trial = activeTrial(graph, config)): Goal {
  return trial ? trialGoal(trial, trial.settings.routable && !whyUnaskable(graph)) : askedGoal(graph, config);
}

export function shapesOf(generations: readonly Generation[]): Shapes {
  const shapeOf = (role: FrozenRole): RoleShape => ({ gpus: role.gpus, drops: dropOrderOf(role) });
  return Object.fromEntries(generations.map(({ id, roles }) => [id, mapValues(roles, shapeOf)]));
}

export function resolveRollout(graph: ProjectGraph, config: Config): Rollout {
  const trial = activeTrial(graph, config);
  const goal = resolveGoal(graph, config, trial);
  const generations = [...(graph.ledger?.generations ?? [])];
  if (graph.source && goal.generation && !generations.some(({ id }) => id === goal.generation))
    generations.push(graph.source.freeze(goal.generation));
  return { state: graph.ledger?.state ?? firstInstall(goal), goal, shapes: shapesOf(generations), generations, trial };
}

/** A DynamoComponentDeployment is backed by a Deployment, or by a LeaderWorkerSet if it is multinode. */
export function dropOrderOf({ workload: { kind, spec } }: FrozenRole): RoleShape['drops'] {
  const isSingleNodeDcd = kind === COMPONENT_DEPLOYMENT.kind && isFields(spec) && !spec.multinode;
  return kind === DEPLOYMENT.kind || isSingleNodeDcd ? 'unready-first' : 'highest-index';
}

/** The ledger that records `state`. */
export function ledgerWith(
  project: Project,
  graph: ProjectGraph,
  rollout: Rollout,
  state: RolloutState,
  custody?: Custody,
  policy?: PolicyState,
): Ledger {
  const generations = state.generations.flatMap(({ id }) => rollout.generations.filter((frozen) => frozen.id === id));
  const shared = rollerOf(graph).sharedToRecord(project, graph, generations, custody);
  const { namespace, name } = graph;
  return { namespace, name, state, generations, shared, ...(custody && { custody }), ...(policy && { policy }) };
}

/**
 * Whether a removed graph's empty ledger can go. The last one in a folder stays, and renders its anchor:
 * an empty folder is an error, and Argo CD would refuse to prune everything.
 */
export function isLedgerDisposable(project: Project, graph: ProjectGraph, state: RolloutState): boolean {
  if (graph.source || state.generations.length > 0) return false;
  return project.passthrough.length > 0 || project.graphs.some(({ source }) => source);
}

export function sameShared(left: Ledger, right: Ledger): boolean {
  return isDeepStrictEqual(asStored(left.shared), asStored(right.shared));
}

/** The ledger that records a first install as it stands. */
export function firstLedger(project: Project, graph: ProjectGraph): Ledger {
  const rollout = resolveRollout(graph, project.config);
  return ledgerWith(project, graph, rollout, { ...rollout.state, sequence: 1 });
}

/** Whether the ledger asks for nothing but the desired generation, at its desired counts. */
export function isAtRest({ state, goal }: Pick<Rollout, 'state' | 'goal'>): boolean {
  return state.generations.every(
    ({ id, roles }) =>
      id === goal.generation &&
      Object.entries(goal.roles).every(([role, { replicas }]) => roles[role]?.replicas === replicas),
  );
}

/** The reason that `advance` has noted for a stall, while the step and the source's workers are as they were then. */
export function notedStall(graph: ProjectGraph, { sequence, paused }: RolloutState): string | undefined {
  const stall = graph.ledger?.custody?.stall;
  return !paused && stall?.sequence === sequence && stall.generation === desiredGenerationId(graph)
    ? stall.reason
    : undefined;
}
