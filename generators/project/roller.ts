import { InputError } from '../base/diagnostics.js';
import type { Config } from '../config/config.js';
import { GENERATION_ANNOTATION } from '../kube/keys.js';
import { annotated, namespacedName, type Manifest } from '../kube/manifest.js';
import type { Custody, Generation } from '../ledger/ledger.js';
import { decide } from '../planner/decide.js';
import type { Decision, PlannerInput } from '../planner/decision.js';
import type { Goal } from '../planner/goal.js';
import { projectRollout, type Projection, type ProjectionInput } from '../planner/projection.js';
import { hold, holdMessage } from './absence.js';
import { autoscaledOf } from './autoscaling.js';
import { desiredGenerationId } from './desired-generation.js';
import type { Project, ProjectGraph } from './project.js';
import { collectSharedObjects, ownSharedObjects } from './shared-objects.js';

/** Who rolls a graph's workers. All that differs between Wavegate and Dynamo's operator, once a DGD is compiled. */
export interface Roller {
  /** Absent for Wavegate itself, which alone keeps a floor and a ceiling. */
  readonly delegate?: string;
  budgets(graph: ProjectGraph, config: Config): Pick<Goal, 'roles' | 'gpuBudget' | 'autoscaled'>;
  decide(input: PlannerInput): Decision;
  project(input: ProjectionInput): Projection | undefined;
  /** What is rendered beside these generations. */
  sharedToRender(project: Project, graph: ProjectGraph, generations: readonly Generation[]): Manifest[];
  /** What the ledger keeps of that, against the day when the source lacks it. */
  sharedToRecord(
    project: Project,
    graph: ProjectGraph,
    generations: readonly Generation[],
    custody?: Custody,
  ): Manifest[];
}

const WAVEGATE: Roller = {
  budgets({ source }, config) {
    const autoscaled = autoscaledOf(source, config);
    const { gpuBudget } = config;
    return { roles: source?.roles ?? {}, gpuBudget, ...(autoscaled && { autoscaled: Object.keys(autoscaled.roles) }) };
  },
  decide,
  project: projectRollout,
  sharedToRender: collectSharedObjects,
  sharedToRecord: collectSharedObjects,
};

const OPERATOR: Roller = {
  delegate: "Dynamo's operator",
  budgets: () => ({ roles: {} }),
  project: () => undefined,

  /** The ledger only notes the latest generation, to explain the next change by. */
  decide({ state, goal: { generation: id } }) {
    if (state.sequence > 0 && state.generations.some((recorded) => recorded.id === id)) return { kind: 'done' };
    return {
      kind: 'step',
      state: { ...state, sequence: state.sequence + 1, phase: 'settle', generations: id ? [{ id, roles: {} }] : [] },
      summary: id ? `record ${id}, which Dynamo's operator rolls` : 'the DGD has left the source',
      evidence: [],
    };
  },

  sharedToRender(_project, graph, generations) {
    const dgds = ownSharedObjects(graph, generations);
    // Without its DGD, the syncer would prune the graph. No output at all keeps it.
    const absence =
      graph.absence?.kind === 'replaced' ? hold('nothing shows that its successor serves') : graph.absence;
    if (dgds.length === 0 && generations.length > 0 && absence?.kind === 'held')
      throw new InputError(`graph ${namespacedName(graph)}: ${holdMessage(graph, absence)}`);
    const id = desiredGenerationId(graph) ?? generations.at(-1)?.id ?? '';
    return dgds.map((dgd) => annotated(dgd, { [GENERATION_ANNOTATION]: id }));
  },

  /** A copy of a DGD that no `advance` keeps up to date would roll its workers back, were it ever rendered. */
  sharedToRecord: (_project, graph, generations, custody) =>
    custody?.uids ? ownSharedObjects(graph, generations) : [],
};

export function rollerOf({ source, ledger }: ProjectGraph): Roller {
  return (source ?? ledger?.generations.at(-1))?.target === 'operator' ? OPERATOR : WAVEGATE;
}
