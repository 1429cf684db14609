import { sha256 } from '../base/digest.js';
import { idsOf } from '../graph/fingerprint.js';
import { FINGERPRINT_ANNOTATION, GENERATION_ANNOTATION } from '../kube/keys.js';
import type { Manifest } from '../kube/manifest.js';
import { FINGERPRINT_SCHEME, type Generation, type GenerationState } from '../ledger/ledger.js';
import type { CompiledGraph } from '../project/compiled-graph.js';
import { freezeLive } from './freeze-live.js';
import { hasBeenSynced, isDcd, isTerminating, type LiveGraph } from './live-graph.js';
import { liveReplicas, podHashOf, reproduces, roleOf } from './live-workload.js';

/** The operator's own word for workers from before it named them by a hash. */
const UNHASHED_ID = 'legacy';

/** Where a generation's frozen form was found. */
export type FoundIn = 'ledger' | 'history' | 'source' | 'cluster';

export interface FoundGeneration {
  readonly generation: Generation;
  readonly counts: GenerationState;
  readonly provenance: FoundIn;
  readonly workloads: readonly Manifest[];
}

export interface GenerationEvidence {
  readonly source?: CompiledGraph;
  /** What the operator's workers were made from. */
  readonly running?: CompiledGraph;
  /** Generation files, the most trusted first. */
  readonly files: readonly { readonly generation: Generation; readonly provenance: FoundIn }[];
}

export function generationIdOf(workload: Manifest): string {
  const recorded = hasBeenSynced(workload) ? workload.metadata.annotations?.[GENERATION_ANNOTATION] : undefined;
  return recorded ?? podHashOf(workload) ?? UNHASHED_ID;
}

/** Whether the operator still acts on these workloads, so that only its DGD says what they run. */
export function isOperators({ dgd }: LiveGraph, workloads: readonly Manifest[]): boolean {
  return dgd !== undefined && !isTerminating(dgd) && !workloads.some(hasBeenSynced);
}

function reproducesAll({ roles }: Generation, workloads: readonly Manifest[]): boolean {
  return workloads.every((live) => {
    const frozen = roles[roleOf(live)]?.workload;
    return frozen !== undefined && reproduces(frozen, live);
  });
}

/** Wavegate cuts an id from the fingerprint, so the id shows that the workers were rendered from this source. */
function isIdOf(source: CompiledGraph | undefined, id: string): source is CompiledGraph {
  return source !== undefined && idsOf(source.fingerprint).includes(id);
}

/** The fingerprint of what live workloads were made from, if anything shows it. */
function fingerprintOfLive(
  live: LiveGraph,
  id: string,
  workloads: readonly Manifest[],
  evidence: GenerationEvidence,
): string | undefined {
  const { source, running, files } = evidence;
  if (isOperators(live, workloads)) return running?.fingerprint;
  const wasSynced = workloads.some(hasBeenSynced);
  // They differ from their own file, so somebody has edited them in the cluster.
  if (wasSynced && files.some(({ generation }) => generation.id === id)) return undefined;
  if (wasSynced && isIdOf(source, id)) return source.fingerprint;
  const stamps = new Set(workloads.map(({ metadata }) => metadata.annotations?.[FINGERPRINT_ANNOTATION]));
  const [stamp] = stamps;
  if (stamps.size === 1 && stamp && /^[0-9a-f]{64}$/.test(stamp)) return stamp;
  return wasSynced || live.dgd ? undefined : running?.fingerprint;
}

function generationFromLive(
  live: LiveGraph,
  id: string,
  workloads: readonly Manifest[],
  evidence: GenerationEvidence,
): Generation {
  const { source, running } = evidence;
  // No source has this one, so the workers are replaced, within the budgets, and never pass for what they may not be.
  const unknown = sha256(`unknown source of ${id}`);
  const claimed = fingerprintOfLive(live, id, workloads, evidence) ?? unknown;
  const madeFrom = [source, running].find((graph) => graph?.fingerprint === claimed);
  const lacksRole = Object.keys(madeFrom?.roles ?? {}).some((role) => !workloads.some((each) => roleOf(each) === role));
  const fingerprint = lacksRole ? unknown : claimed;
  const ownTarget = workloads.some(isDcd) ? 'dcd' : 'native';
  return {
    id,
    scheme: FINGERPRINT_SCHEME,
    fingerprint,
    target: source?.target ?? ownTarget,
    source: madeFrom?.workerSource ?? {},
    ...freezeLive(live, workloads, fingerprint),
  };
}

function liveGenerationState({ id, roles }: Generation, workloads: readonly Manifest[]): GenerationState {
  const entries = Object.keys(roles).map((role) => {
    const live = workloads.find((workload) => roleOf(workload) === role);
    return [
      role,
      { replicas: live ? liveReplicas(live) : 0, wave: 'cleanup', guarded: true, ...(!live && { neverSeen: true }) },
    ];
  });
  return { id, roles: Object.fromEntries(entries) as GenerationState['roles'] };
}

/** Every generation that has a workload in the cluster, oldest first, in a form that leaves its pods as they are. */
export function findGenerations(live: LiveGraph, evidence: GenerationEvidence): FoundGeneration[] {
  const { source, files } = evidence;
  return [...new Set(live.workers.map(generationIdOf))].map((id) => {
    const workloads = live.workers.filter((workload) => generationIdOf(workload) === id);
    const rendered = isIdOf(source, id) ? [{ generation: source.freeze(id), provenance: 'source' as const }] : [];
    const candidates = isOperators(live, workloads) ? [] : [...files, ...rendered];
    const { generation, provenance } = candidates.find(
      (candidate) => candidate.generation.id === id && reproducesAll(candidate.generation, workloads),
    ) ?? { generation: generationFromLive(live, id, workloads, evidence), provenance: 'cluster' };
    return { generation, counts: liveGenerationState(generation, workloads), provenance, workloads };
  });
}
