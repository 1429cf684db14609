import { InputError } from '../base/diagnostics.js';
import { asStored, distinctBy, unlessEmpty } from '../base/records.js';
import { fingerprintOf } from '../graph/fingerprint.js';
import { SEQUENCE_ANNOTATION } from '../kube/keys.js';
import { identityOf, kindAndName, namespacedName, type Manifest } from '../kube/manifest.js';
import { shareAnObject, type Generation, type Ledger, type RolloutState } from '../ledger/ledger.js';
import { keepingAdoptedFrontends } from '../project/adopted-objects.js';
import type { Project, ProjectGraph } from '../project/project.js';
import { collectSharedObjects } from '../project/shared-objects.js';
import { isGuarded } from '../syncer/waves.js';
import { findGenerations, generationIdOf, isOperators, type FoundGeneration } from './generations.js';
import { atLiveCounts, whyReplicasWouldGo } from './live-counts.js';
import { hasBeenSynced, isTerminating, metadataOf, type LiveGraph } from './live-graph.js';
import { liveReplicas, reproduces, roleOf } from './live-workload.js';
import { placesWithNewCredentials, whyNotAdoptable } from './refusals.js';
import { runningSourceOf, type RunningSource } from './running-source.js';
import { adoptedFrontends, sharedCandidatesOf } from './shared-objects.js';

/** What Git remembers of a graph's ledger. */
export interface History {
  /** The highest that was ever committed. A lagging syncer may yet apply it. */
  readonly sequence: number;
  /** Newest first. */
  readonly generations: readonly Generation[];
}

export interface AdoptionInput {
  /** Built with no ledgers, so that each graph has the target that its source asks for. */
  readonly project: Project;
  /** With the ledger that it has now, if that can be read. */
  readonly graph: ProjectGraph;
  readonly live: LiveGraph;
  readonly history: History;
  /** The source as text, to tell what is in Git already. */
  readonly committed: string;
  /** Does to the live DGD what reading did to the source's, as with a chart's version, so that this is no difference. */
  readonly asSource?: (dgd: Manifest) => Manifest;
}

export interface Adoption extends AdoptionInput {
  /** The ledger that describes the cluster. It is `graph.ledger` if that does already. */
  readonly ledger: Ledger;
  /** Empty unless the ledger was built anew. */
  readonly found: readonly FoundGeneration[];
  /** Present while the operator's objects are there to read it from. */
  readonly running?: RunningSource;
}

export function liveSequenceOf({ sequenceConfigMap, workers }: LiveGraph): number {
  const marked = [...workers, ...(sequenceConfigMap ? [sequenceConfigMap] : [])];
  return Math.max(0, ...marked.map(({ metadata }) => Number(metadata.annotations?.[SEQUENCE_ANNOTATION]) || 0));
}

function isOnOperator({ generations }: Ledger): boolean {
  return generations.at(-1)?.target === 'operator';
}

function isAccountedFor(workload: Manifest, { generations }: Ledger): boolean {
  const frozen = generations.find(({ id }) => id === generationIdOf(workload))?.roles[roleOf(workload)]?.workload;
  if (!hasBeenSynced(workload)) return frozen !== undefined && reproduces(frozen, workload);
  const awaitsPruning = liveReplicas(workload) === 0 && !isGuarded(workload);
  return frozen !== undefined || awaitsPruning;
}

function describesCluster(ledger: Ledger, { graph, live }: AdoptionInput): boolean {
  if (ledger.state.sequence < liveSequenceOf(live)) return false;
  if (graph.source && isOnOperator(ledger) !== (graph.source.target === 'operator')) return false;
  if (isOnOperator(ledger)) return true;
  return !isOperators(live, live.workers) && live.workers.every((workload) => isAccountedFor(workload, ledger));
}

function stateOf({ graph, live, history }: AdoptionInput, generations: RolloutState['generations']): RolloutState {
  const before = graph.ledger?.state;
  const desired = generations
    .flatMap(({ roles }) => Object.keys(roles))
    .map((role) => [role, graph.source?.roles[role]?.replicas ?? before?.desired?.[role]])
    .filter(([, count]) => count !== undefined);
  return {
    sequence: Math.max(liveSequenceOf(live), history.sequence, before?.sequence ?? 0) + 1,
    phase: 'settle',
    paused: before?.paused ?? false,
    desired: Object.fromEntries(desired) as Record<string, number>,
    generations,
  };
}

/** Running `adopt` twice changes nothing. */
function unlessSame(built: Ledger, { graph: { ledger }, live }: AdoptionInput): Ledger {
  if (!ledger || ledger.state.sequence < liveSequenceOf(live)) return built;
  const digestOf = (each: Ledger): string =>
    fingerprintOf(asStored({ ...each, custody: undefined, state: { ...each.state, sequence: 0 } }));
  return digestOf(built) === digestOf(ledger) ? ledger : built;
}

function ledgerOf(input: AdoptionInput, found: readonly FoundGeneration[], running?: RunningSource): Ledger {
  const { project, graph, live } = input;
  const { namespace, name, source } = graph;
  const generations = found.map(({ generation }) => generation);
  const state = stateOf(
    input,
    found.map(({ counts }) => counts),
  );
  // Once the DGD is held, an edit to it no longer reaches the pods. The frontends carry their marks by then.
  const frontends = adoptedFrontends(live, live.dgd && isTerminating(live.dgd) ? undefined : running?.graph);
  const kept = [...sharedCandidatesOf(live), ...(graph.ledger?.shared ?? []), ...frontends];
  const shared = distinctBy(kept, identityOf);
  const draft = { namespace, name, state, generations, shared, policy: graph.ledger?.policy };
  const drafted = { namespace, name, source: source && keepingAdoptedFrontends(source, draft), ledger: draft };
  return { ...draft, shared: collectSharedObjects(project, drafted, generations) };
}

function refuse({ graph }: AdoptionInput, reason: string): never {
  throw new InputError({ origin: graph.source?.origin, message: `cannot adopt ${namespacedName(graph)}: ${reason}` });
}

function adoptionInPlace(input: AdoptionInput): Adoption {
  const { project, graph, live, history } = input;
  const { namespace, name, source, ledger } = graph;
  if (source?.target === 'operator') {
    if (ledger && describesCluster(ledger, input)) return { ...input, ledger, found: [] };
    const id = source.fingerprint.slice(0, 8);
    const state = stateOf(input, [{ id, roles: {} }]);
    return { ...input, ledger: { namespace, name, state, generations: [source.freeze(id)], shared: [] }, found: [] };
  }
  const hasOperatorObjects = live.dgd !== undefined || live.workers.some((workload) => !hasBeenSynced(workload));
  const running = source && hasOperatorObjects ? runningSourceOf(project, source, live, input.asSource) : undefined;
  const refusal = hasOperatorObjects ? whyNotAdoptable(live, running?.graph) : undefined;
  if (refusal) refuse(input, refusal);
  if (!source && live.dgd) refuse(input, 'the source has no such graph: add its DGD first');
  if (ledger && describesCluster(ledger, input)) return { ...input, ledger, found: [], running };

  const files = [
    ...(ledger?.generations ?? []).map((generation) => ({ generation, provenance: 'ledger' as const })),
    ...history.generations.map((generation) => ({ generation, provenance: 'history' as const })),
  ];
  const found = findGenerations(live, { source, running: running?.graph, files });
  const built = ledgerOf(input, found, running);
  const fromCluster = found
    .filter(({ provenance }) => provenance === 'cluster')
    .map(({ generation }) => [generation.roles, generation.objects, generation.source.configMaps]);
  const credentials = placesWithNewCredentials([fromCluster, built.shared], input.committed);
  if (credentials.length > 0) {
    refuse(
      input,
      `the cluster spells out a credential in ${credentials.join(' and ')}, which the source does not, and the ledger would put it in Git: have the pods read it from a Secret first`,
    );
  }
  return { ...input, ledger: unlessSame(built, input), found, running };
}

/** A ledger that was noted on another cluster, or is built anew, belongs to this one from now on. */
function movedHere(ledger: Ledger, { graph, live: { sequenceConfigMap, workers } }: AdoptionInput): Ledger {
  const { uids: noted, removal } = graph.ledger?.custody ?? {};
  const marked = sequenceConfigMap ? [sequenceConfigMap, ...workers] : [];
  const uids = Object.fromEntries(marked.map((object) => [kindAndName(object), metadataOf(object).uid]));
  if (ledger === graph.ledger && (!noted || shareAnObject(noted, uids))) return ledger;
  const custody = { ...(sequenceConfigMap && { uids }), ...(removal && !graph.source && { removal }) };
  return { ...ledger, custody: unlessEmpty(custody) };
}

/** The ledger that describes what runs, so that applying it restarts nothing. Throws if there can be none. */
export function adoptionOf(found: AdoptionInput): Adoption {
  const input = atLiveCounts(found);
  const excess = whyReplicasWouldGo(found, input);
  if (excess) refuse(input, excess);
  const adoption = adoptionInPlace(input);
  return { ...adoption, ledger: movedHere(adoption.ledger, input) };
}
