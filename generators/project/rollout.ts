import { isFields } from '../base/records.js';
import type { Config } from '../config/config.js';
import { idsOf } from '../graph/fingerprint.js';
import { COMPONENT_DEPLOYMENT, DEPLOYMENT } from '../kube/workload-kinds.js';
import type { FrozenRole, Generation } from '../ledger/generation.js';
import type { RolloutState } from '../ledger/state.js';
import { firstInstall } from '../planner/first-install.js';
import type { Goal, RoleShape, Shapes } from '../planner/goal.js';
import type { ProjectGraph } from './project.js';

/** A graph as the planner sees it. */
export interface Rollout {
  readonly state: RolloutState;
  readonly goal: Goal;
  readonly shapes: Shapes;
  /** The recorded generations, and the target even if it is not yet among them. */
  readonly generations: readonly Generation[];
}

function findDesiredGeneration({ source, ledger }: ProjectGraph): Generation | undefined {
  return ledger?.generations.find(({ fingerprint }) => fingerprint === source?.fingerprint);
}

/** Whether the ledger holds the generation that the source asks for. */
export function isRecorded(graph: ProjectGraph): boolean {
  return findDesiredGeneration(graph) !== undefined;
}

/** The id of the generation that the source asks for. An adopted one keeps the id that it was found with. */
export function desiredGenerationId(graph: ProjectGraph): string | null {
  const recorded = findDesiredGeneration(graph);
  if (recorded || !graph.source) return recorded?.id ?? null;
  const candidates = idsOf(graph.source.fingerprint);
  // Were an id shared with another recorded generation, the new pod template would replace that one's in place.
  return candidates.find((candidate) => !graph.ledger?.generations.some(({ id }) => id === candidate)) ?? null;
}

/** Dynamo's operator rolls these, so they take no steps. */
export function isOperatorManaged({ source, ledger }: ProjectGraph): boolean {
  return (source ?? ledger?.generations.at(-1))?.target === 'operator';
}

/** A held graph takes no step. Its progress is still shown, against what the source last asked for. */
function heldGoal({ generations, desired = {} }: RolloutState, soakSeconds: number): Goal {
  const { id = null, roles = {} } = generations.at(-1) ?? {};
  const goals = Object.entries(roles).map(([role, { replicas }]) => [
    role,
    { replicas: desired[role] ?? replicas, surge: 0, unavailable: 0, recreate: false },
  ]);
  return { generation: id, roles: Object.fromEntries(goals), soakSeconds };
}

export function resolveGoal(graph: ProjectGraph, { soakSeconds, gpuBudget }: Config): Goal {
  if (graph.ledger && graph.absence?.kind === 'held') return heldGoal(graph.ledger.state, soakSeconds);
  const roles = isOperatorManaged(graph) ? {} : (graph.source?.roles ?? {});
  return { generation: desiredGenerationId(graph), roles, soakSeconds, gpuBudget };
}

function shapesOf(generations: readonly Generation[]): Shapes {
  return Object.fromEntries(
    generations.map(({ id, roles }) => [
      id,
      Object.fromEntries(
        Object.entries(roles).map(([name, role]) => [name, { gpus: role.gpus, drops: dropOrderOf(role) }]),
      ),
    ]),
  );
}

export function resolveRollout(graph: ProjectGraph, config: Config): Rollout {
  const goal = resolveGoal(graph, config);
  const generations = [...(graph.ledger?.generations ?? [])];
  if (graph.source && goal.generation && !isRecorded(graph)) generations.push(graph.source.freeze(goal.generation));
  return { state: graph.ledger?.state ?? firstInstall(goal), goal, shapes: shapesOf(generations), generations };
}

/** A DynamoComponentDeployment is backed by a Deployment, or by a LeaderWorkerSet if it is multinode. */
export function dropOrderOf({ workload: { kind, spec } }: FrozenRole): RoleShape['drops'] {
  const isSingleNodeDcd = kind === COMPONENT_DEPLOYMENT.kind && isFields(spec) && !spec.multinode;
  return kind === DEPLOYMENT.kind || isSingleNodeDcd ? 'unready-first' : 'highest-index';
}
