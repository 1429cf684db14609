import { isFields } from '../base/records.js';
import { Syncer } from '../config/config.js';
import * as keys from '../kube/keys.js';
import { annotated, kindAndName, type Manifest } from '../kube/manifest.js';
import { formatTaint } from '../kube/taint.js';
import type { Generation, GenerationState, RolloutState } from '../ledger/ledger.js';
import { desiredGenerationId, isRejected } from '../project/desired-generation.js';
import type { Project, ProjectGraph } from '../project/project.js';
import { rollerOf } from '../project/roller.js';
import { resolveGoal, resolveRollout } from '../project/rollout.js';
import { progressConfigMap } from '../syncer/progress.js';
import { inDefaultWave, LAST_WAVE, WAVES, type WavedManifest } from '../syncer/waves.js';
import { rolloutProgress } from './progress.js';

function renderSequenceConfigMap(project: Project, graph: ProjectGraph, state: RolloutState): Manifest {
  const generation = desiredGenerationId(graph);
  const gateTaints = project.gateTaints.map(formatTaint).join(',');
  return {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: {
      name: keys.sequenceConfigMapName(graph.name),
      namespace: graph.namespace,
      labels: { [keys.GRAPH_LABEL]: graph.name },
      annotations: { [keys.SEQUENCE_ANNOTATION]: String(state.sequence) },
    },
    data: {
      ...(generation && { generation }),
      recorded: state.generations.map(({ id }) => id).join(','),
      phase: state.phase,
      ...(gateTaints && { gateTaints }),
    },
  };
}

/** Argo CD prunes in mirrored wave order, so all that is about to be dropped must first be in one wave, the last. */
function isAboutToBeDropped({ id, roles }: GenerationState, target: string | null): boolean {
  return id !== target && Object.values(roles).every(({ guarded }) => !guarded);
}

function placeWorkloads(generation: Generation, { roles }: GenerationState, state: RolloutState): WavedManifest[] {
  return Object.entries(generation.roles).flatMap(([role, { workload }]) => {
    const counts = roles[role];
    if (!counts || counts.withdrawnAt !== undefined) return [];
    const spec = { ...(isFields(workload.spec) && workload.spec), replicas: counts.replicas };
    const manifest = annotated(
      { ...workload, spec },
      {
        [keys.GENERATION_ANNOTATION]: generation.id,
        [keys.ROLE_ANNOTATION]: role,
        [keys.SEQUENCE_ANNOTATION]: String(state.sequence),
        [keys.PHASE_ANNOTATION]: state.phase,
      },
    );
    return [{ manifest, wave: WAVES[counts.wave], guarded: counts.guarded }];
  });
}

/** A generation that is withdrawn whole takes its own objects with it, since one of them may be what admission refuses. */
function isWithdrawn({ roles }: GenerationState): boolean {
  const workloads = Object.values(roles);
  return workloads.length > 0 && workloads.every(({ withdrawnAt }) => withdrawnAt !== undefined);
}

/** The admission policy lets a step change only the very objects that its ledger has seen. */
function withNotedUid(placed: WavedManifest, { ledger }: ProjectGraph): WavedManifest {
  const uid = ledger?.custody?.uids?.[kindAndName(placed.manifest)];
  return uid ? { ...placed, manifest: annotated(placed.manifest, { [keys.UID_ANNOTATION]: uid }) } : placed;
}

/** A worker is found through its Service and starts from its ConfigMaps. One that may yet be withdrawn takes them with it. */
function needsGuard({ roles }: GenerationState): boolean {
  return Object.values(roles).some(({ guarded, neverSeen }) => guarded && !neverSeen);
}

export interface Placing {
  readonly syncer: Syncer;
  /** A projected state, in place of the ledger's. */
  readonly projected?: RolloutState;
  /**
   * Some graph of the project is between generations. At rest the sequence ConfigMap has a wave to itself, so that a sync
   * of a ledger which admission refuses stops there. In a rollout that would slow every step.
   */
  readonly isRolling: boolean;
}

/** One graph's objects. */
export function placeGraph(
  project: Project,
  graph: ProjectGraph,
  { syncer, projected, isRolling }: Placing,
): WavedManifest[] {
  const { state, generations } =
    graph.ledger && !projected
      ? graph.ledger
      : { ...resolveRollout(graph, project.config), ...(projected && { state: projected }) };
  const frozen = generations.filter(({ id }) => state.generations.some((counts) => counts.id === id));
  const target = isRejected(graph) ? resolveGoal(graph, project.config).generation : desiredGenerationId(graph);
  const allLeaving = !graph.source && state.generations.every((counts) => isAboutToBeDropped(counts, target));
  const place = (manifest: Manifest, isLeaving: boolean): WavedManifest =>
    isLeaving ? { manifest, wave: LAST_WAVE } : inDefaultWave(manifest);
  const sequenceConfigMap = renderSequenceConfigMap(project, graph, state);
  const placed: WavedManifest[] = [
    { manifest: sequenceConfigMap, wave: allLeaving ? LAST_WAVE : WAVES.gates, mayJoinLater: isRolling },
    ...rollerOf(graph)
      .sharedToRender(project, graph, frozen)
      .map((manifest) => place(manifest, allLeaving)),
  ];
  for (const counts of state.generations) {
    const generation = frozen.find(({ id }) => id === counts.id);
    if (!generation || isWithdrawn(counts)) continue;
    const [isLeaving, guarded] = [isAboutToBeDropped(counts, target), needsGuard(counts)];
    for (const manifest of generation.objects) placed.push({ ...place(manifest, isLeaving), guarded });
    placed.push(...placeWorkloads(generation, counts, state));
  }
  const progress = syncer === 'argocd' && rolloutProgress(graph, project.config, state);
  if (progress) placed.push({ manifest: progressConfigMap(graph, progress), wave: LAST_WAVE, mayJoinLater: true });
  return graph.ledger?.custody ? placed.map((each) => withNotedUid(each, graph)) : placed;
}
