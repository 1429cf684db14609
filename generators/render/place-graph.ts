import { InputError } from '../base/diagnostics.js';
import { isFields } from '../base/records.js';
import {
  anchorName,
  GENERATION_ANNOTATION,
  GRAPH_LABEL,
  PHASE_ANNOTATION,
  ROLE_ANNOTATION,
  SEQUENCE_ANNOTATION,
  UID_ANNOTATION,
} from '../kube/keys.js';
import { annotated, kindAndName, type Manifest } from '../kube/manifest.js';
import { keyOf } from '../kube/object-name.js';
import { formatTaint } from '../kube/taint.js';
import type { Generation } from '../ledger/generation.js';
import type { GenerationState, RolloutState } from '../ledger/state.js';
import { holdMessage } from '../project/absence.js';
import type { Project, ProjectGraph } from '../project/project.js';
import { sharedObjectsOf } from '../project/record.js';
import { isOperatorManaged, rolloutOf, targetIdOf } from '../project/rollout.js';
import { waveOf, WAVES, type Placed } from '../syncer/waves.js';

function anchorOf(project: Project, graph: ProjectGraph, state: RolloutState): Manifest {
  const generation = targetIdOf(graph);
  const gateTaints = project.gateTaints.map(formatTaint).join(',');
  return {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: {
      name: anchorName(graph.name),
      namespace: graph.namespace,
      labels: { [GRAPH_LABEL]: graph.name },
      annotations: { [SEQUENCE_ANNOTATION]: String(state.sequence) },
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
function isLeaving({ id, roles }: GenerationState, graph: ProjectGraph): boolean {
  return id !== targetIdOf(graph) && Object.values(roles).every(({ guarded }) => !guarded);
}

function placeWorkloads(generation: Generation, { roles }: GenerationState, state: RolloutState): Placed[] {
  return Object.entries(generation.roles).flatMap(([role, { workload }]) => {
    const counts = roles[role];
    if (!counts || counts.withdrawnAt !== undefined) return [];
    const spec = { ...(isFields(workload.spec) && workload.spec), replicas: counts.replicas };
    const manifest = annotated(
      { ...workload, spec },
      {
        [GENERATION_ANNOTATION]: generation.id,
        [ROLE_ANNOTATION]: role,
        [SEQUENCE_ANNOTATION]: String(state.sequence),
        [PHASE_ANNOTATION]: state.phase,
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
function withNotedUid(placed: Placed, { ledger }: ProjectGraph): Placed {
  const uid = ledger?.custody?.uids?.[kindAndName(placed.manifest)];
  return uid ? { ...placed, manifest: annotated(placed.manifest, { [UID_ANNOTATION]: uid }) } : placed;
}

/** Without the DGD, the syncer would prune it and the operator would stop every worker. No output keeps them. */
function refuseLostDgd(graph: ProjectGraph): void {
  const { absence, ledger } = graph;
  if (absence?.kind !== 'held' || !isOperatorManaged(graph) || ledger?.shared.length !== 0) return;
  throw new InputError(`graph ${keyOf(graph)}: ${holdMessage(graph, absence)}`);
}

/** One graph's objects, at its ledger's state or at a projected one. */
export function placeGraph(project: Project, graph: ProjectGraph, projected?: RolloutState): Placed[] {
  refuseLostDgd(graph);
  const { state, generations } =
    graph.ledger && !projected
      ? graph.ledger
      : { ...rolloutOf(graph, project.config), ...(projected && { state: projected }) };
  const frozen = generations.filter(({ id }) => state.generations.some((counts) => counts.id === id));
  const allLeaving = !graph.source && state.generations.every((counts) => isLeaving(counts, graph));
  const placed: Placed[] = [
    { manifest: anchorOf(project, graph, state), wave: allLeaving ? WAVES.cleanup : WAVES.gates },
  ];
  const hash = isOperatorManaged(graph) ? (targetIdOf(graph) ?? frozen.at(-1)?.id) : undefined;
  for (const object of sharedObjectsOf(project, graph, frozen)) {
    const manifest = hash ? annotated(object, { [GENERATION_ANNOTATION]: hash }) : object;
    placed.push({ manifest, wave: allLeaving ? WAVES.cleanup : waveOf(manifest) });
  }
  for (const counts of state.generations) {
    const generation = frozen.find(({ id }) => id === counts.id);
    if (!generation || isWithdrawn(counts)) continue;
    const leaving = isLeaving(counts, graph);
    for (const manifest of generation.objects)
      placed.push({ manifest, wave: leaving ? WAVES.cleanup : waveOf(manifest) });
    placed.push(...placeWorkloads(generation, counts, state));
  }
  return graph.ledger?.custody ? placed.map((each) => withNotedUid(each, graph)) : placed;
}
