import { isDeepStrictEqual } from 'node:util';
import { InputError, type Diagnostic } from '../base/diagnostics.js';
import { asStored } from '../base/records.js';
import type { Backend } from '../config/config.js';
import { COMPONENT_LABEL } from '../kube/keys.js';
import { isWorkload } from '../kube/kinds.js';
import { byIdentity, identityOf, namespacedName, type ObjectName } from '../kube/manifest.js';
import type { Generation, RolloutState } from '../ledger/ledger.js';
import { checkBudgets } from '../planner/budget-check.js';
import type { Goal } from '../planner/goal.js';
import type { Projection } from '../planner/projection.js';
import { peakAtMax, type Peak } from '../policy/peak-at-max.js';
import { holdMessage } from '../project/absence.js';
import type { Project, ProjectGraph } from '../project/project.js';
import { rollerOf } from '../project/roller.js';
import { resolveRollout, type Rollout } from '../project/rollout.js';
import { fieldChanges, type FieldChange } from './changes.js';
import { contentionsOf, type Contention } from './contention.js';
import { gpuRestartNote, gpuRestartsOf } from './gpu-restarts.js';
import { modelNameWarning, plannedHolds, trialNotes, type PlannedHold } from './holds.js';

export type Verdict = 'install' | 'unchanged' | 'rescale' | 'rollout' | 'remove' | 'held';

export interface RolloutPlan extends ObjectName {
  readonly backend: Backend;
  readonly verdict: Verdict;
  /** The same, of the workers alone. */
  readonly workersVerdict: Verdict;
  /** The components that have GPUs and are no workers, whose pods are replaced. They make the verdict a rollout. */
  readonly gpuRestarts: readonly string[];
  readonly contentions: readonly Contention[];
  /** The generation that the source asks for, or last good once that is rejected; null for a removed graph. */
  readonly generation: string | null;
  /** The generation that it replaces. */
  readonly predecessor?: string;
  /** Why pods with GPUs restart. */
  readonly causes: readonly FieldChange[];
  readonly roles: Goal['roles'];
  /** The ledger's state, where the steps start. */
  readonly from: RolloutState;
  /** Absent where there are no steps to take: on a first install, and on the `operator` target. */
  readonly projection?: Projection;
  readonly holds: readonly PlannedHold[];
  /** What a new replica must do before it counts as serving. */
  readonly soakSeconds: number;
  readonly routable: boolean;
  /** Present where an autoscaler sets counts: its range, the highest counts, and a rollout's GPUs at those. */
  readonly autoscaling?: { readonly min: number; readonly max: number } & Peak;
  /** Present if clients would lose a model name that they use now. */
  readonly modelWarning?: string;
  /** Why no plan can keep the budgets, and the smallest change that works. */
  readonly refusal?: string;
  readonly notes: readonly string[];
}

/** The newest generation besides the target, preferring one that still has replicas. */
function findPredecessor({ state, goal, generations }: Rollout): Generation | undefined {
  const others = state.generations.filter(({ id }) => id !== goal.generation);
  const chosen =
    others.findLast(({ roles }) => Object.values(roles).some(({ replicas }) => replicas > 0)) ?? others.at(-1);
  return generations.find(({ id }) => id === chosen?.id);
}

/** Clients rely on last good's names, so a return to it loses none. */
function modelWarningOf(graph: ProjectGraph, rollout: Rollout): string | undefined {
  const { trial, generations, goal } = rollout;
  const baseline = trial?.lastGood ? generations.find(({ id }) => id === goal.fallback) : findPredecessor(rollout);
  return modelNameWarning(graph, baseline?.source, goal.provesFirst);
}

function planVerdict(graph: ProjectGraph, { state, goal }: Rollout): Verdict {
  if (graph.absence?.kind === 'held') return 'held';
  if (!graph.source) return state.generations.length > 0 ? 'remove' : 'unchanged';
  if (!graph.ledger) return 'install';
  if (!state.generations.some(({ id }) => id === goal.generation) || state.generations.length > 1) return 'rollout';
  const counts = state.generations[0]?.roles ?? {};
  const rescaled = Object.entries(goal.roles).some(([role, { replicas }]) => counts[role]?.replicas !== replicas);
  return rescaled ? 'rescale' : 'unchanged';
}

/** The components other than workers whose workloads differ from those last recorded. */
function editedFrontends({ source, ledger }: ProjectGraph): string[] {
  const recorded = byIdentity(ledger?.shared);
  const withoutReplicas = (spec: unknown): unknown => asStored({ ...(spec as object), replicas: 0 });
  return (source?.sharedOnceReleased?.() ?? source?.shared() ?? [])
    .filter((manifest) => {
      const before = recorded.get(identityOf(manifest));
      if (!before || !isWorkload(manifest)) return false;
      return !isDeepStrictEqual(withoutReplicas(before.spec), withoutReplicas(manifest.spec));
    })
    .map(({ metadata }) => metadata.labels?.[COMPONENT_LABEL] ?? metadata.name);
}

/** What the budgets give up, for the roles that have opted out of the floor. */
export function downtimeNotes(roles: Goal['roles']): string[] {
  return Object.entries(roles).flatMap(([role, { replicas, unavailable, recreate }]) => {
    if (recreate) return [`${role} uses Recreate, which means downtime: its old pods stop before new ones start.`];
    if (replicas === 0 || unavailable < replicas) return [];
    return [`${role} has a floor of 0, which means downtime: all ${replicas} of its replicas may be unavailable.`];
  });
}

function roleNotes({ state, goal }: Rollout): string[] {
  return Object.entries(goal.roles).flatMap(([role, { replicas }]) => {
    if (
      replicas === 0 &&
      !goal.autoscaled?.includes(role) &&
      state.generations.some(({ roles }) => roles[role]?.replicas)
    ) {
      return [`${role} is scaled to zero, which means downtime for every request that needs it.`];
    }
    const isNew = state.generations.length > 0 && !state.generations.some(({ roles }) => Object.hasOwn(roles, role));
    if (!isNew || replicas === 0 || goal.gpuBudget !== undefined) return [];
    return [`${role} is a new role, so its surge does not hold it back: gpuBudget would limit the GPUs that it takes.`];
  });
}

function notesOn(graph: ProjectGraph, verdict: Verdict, rollout: Rollout): string[] {
  const { state, goal } = rollout;
  if (graph.absence?.kind === 'held') return [holdMessage(graph, graph.absence)];
  const { delegate } = rollerOf(graph);
  if (delegate) return [`${delegate} rolls this graph, so Wavegate's floor and ceiling do not apply.`];
  const notes = state.paused ? ['The rollout is paused: no step is taken until `wavegate resume`.'] : [];
  if (graph.absence?.kind === 'replaced')
    notes.push(`The steps start once ${graph.absence.by.join(' and ')}, which replaces it, serves.`);
  if (verdict !== 'install') notes.push(...roleNotes(rollout));
  notes.push(...trialNotes(graph, rollout));
  if (verdict !== 'rollout') return notes;
  const when = graph.source?.sharedOnceReleased
    ? 'once the workers have: until then the old one must work with both generations'
    : 'and at once: it must work with both generations of workers';
  const frontends = editedFrontends(graph).map((name) => `${name} changes too, ${when}.`);
  const renamed = modelWarningOf(graph, rollout);
  return [...(renamed ? [renamed] : []), ...notes, ...downtimeNotes(goal.roles), ...frontends];
}

function autoscalingNote({ min, max, counts, gpus }: NonNullable<RolloutPlan['autoscaling']>): string {
  const most = Object.entries(counts).map(([role, count]) => `${role} ${count}`);
  const cap = Object.values(counts).some((count) => count < max) ? ', as gpuBudget caps it' : '';
  return `The count of ${Object.keys(counts).join(' and ')} is the autoscaler's, from ${min} to ${max}. At its most (${most.join(', ')}${cap}), a rollout peaks at ${gpus} GPUs.`;
}

export function withGpuRestarts(verdict: Verdict, restarts: readonly string[]): Verdict {
  return restarts.length > 0 && (verdict === 'unchanged' || verdict === 'rescale') ? 'rollout' : verdict;
}

export function planGraph(project: Project, graph: ProjectGraph): RolloutPlan {
  const rollout = resolveRollout(graph, project.config);
  const verdict = planVerdict(graph, rollout);
  const predecessor = findPredecessor(rollout);
  const { source, namespace, name } = graph;
  const { goal } = rollout;
  const isHeld = verdict === 'held';
  const projection = isHeld || verdict === 'install' ? undefined : rollerOf(graph).project(rollout);
  const target = rollout.generations.find(({ id }) => id === goal.generation);
  const [range, peak] = [project.config.autoscaling, peakAtMax(graph, project.config)];
  const autoscaling = range && peak && { min: range.min, max: range.max, ...peak };
  const inPlace = gpuRestartsOf(graph);
  const gpuRestarts = Object.keys(inPlace.before);
  const contentions = verdict === 'rollout' ? contentionsOf(project, graph, rollout) : [];
  return {
    namespace,
    name,
    backend: (source ?? rollout.generations.at(-1))?.target ?? project.config.target,
    verdict: withGpuRestarts(verdict, gpuRestarts),
    workersVerdict: verdict,
    gpuRestarts,
    contentions,
    generation: source ? goal.generation : null,
    predecessor: predecessor?.id,
    causes: [
      ...(predecessor && source && target ? fieldChanges(predecessor.source, target.source) : []),
      ...fieldChanges(inPlace.before, inPlace.after, ['components']),
    ],
    roles: goal.roles,
    from: rollout.state,
    projection,
    holds: plannedHolds(rollout, projection),
    soakSeconds: goal.soakSeconds,
    routable: goal.provesFirst ?? false,
    refusal: isHeld ? undefined : checkBudgets(rollout),
    autoscaling,
    modelWarning: verdict === 'rollout' ? modelWarningOf(graph, rollout) : undefined,
    notes: [
      ...contentions.map(({ message }) => message),
      ...gpuRestarts.map(gpuRestartNote),
      ...notesOn(graph, verdict, rollout),
      ...(autoscaling ? [autoscalingNote(autoscaling)] : []),
    ],
  };
}

/** The fault of a graph whose budgets were refused, if they were. */
export function refusalFaults(graph: ProjectGraph, refusal: string | undefined): Diagnostic[] {
  return refusal ? [{ origin: graph.source?.origin, message: `graph ${namespacedName(graph)}: ${refusal}` }] : [];
}

/** Throws if no plan can keep these graphs' budgets, with the smallest change that works. */
export function refuseImpossibleBudgets(project: Project, graphs: readonly ProjectGraph[]): void {
  const faults = graphs.flatMap((graph) => refusalFaults(graph, checkBudgets(resolveRollout(graph, project.config))));
  if (faults.length > 0) throw new InputError(faults);
}

/** Each graph's state after a step of its plan. One whose plan is shorter stays at its end, and step 0 is the ledger. */
export function statesAtStep(project: Project, step: number): Map<ProjectGraph, RolloutState | undefined> {
  const plans = project.graphs.map((graph) => ({ graph, steps: planGraph(project, graph).projection?.steps ?? [] }));
  const last = plans.reduce((most, { steps }) => Math.max(most, steps.length), 0);
  if (step > last) throw new InputError(`--step ${step}: the plan has ${last} steps; \`wavegate plan\` lists them`);
  return new Map(plans.map(({ graph, steps }) => [graph, steps.slice(0, step).at(-1)?.state]));
}
