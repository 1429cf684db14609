import { isDeepStrictEqual } from 'node:util';
import { asStored } from '../base/records.js';
import { needsOf } from '../graph/needs.js';
import { byIdentity, identityOf, kindAndName, type Manifest } from '../kube/manifest.js';
import type { Custody } from '../ledger/custody.js';
import type { Generation } from '../ledger/generation.js';
import type { Ledger } from '../ledger/ledger.js';
import type { RolloutState } from '../ledger/state.js';
import type { Project, ProjectGraph } from './project.js';
import { isOperatorManaged, resolveRollout, type Rollout } from './rollout.js';

const offeredCache = new WeakMap<Project, Map<string, Manifest>>();

/** The source's own objects that a ledger may keep, by `namespace/Kind/name`. A Secret is never among them. */
function offeredBy(project: Project): Map<string, Manifest> {
  const offered =
    offeredCache.get(project) ??
    new Map(
      project.passthrough
        .filter(({ manifest }) => manifest.kind !== 'Secret')
        .map(({ manifest }) => [
          `${manifest.metadata.namespace ?? manifest.metadata.name}/${kindAndName(manifest)}`,
          manifest,
        ]),
    );
  offeredCache.set(project, offered);
  return offered;
}

/**
 * What must stay beside these generations: the graph's frontends and shared objects, and whatever its pods need.
 * The source's version of an object is taken while there is one, and the ledger's after that.
 */
export function collectSharedObjects(
  project: Project,
  graph: ProjectGraph,
  generations: readonly Generation[],
): Manifest[] {
  const recorded = graph.ledger?.shared ?? [];
  const own = graph.source?.shared() ?? (generations.length > 0 ? recorded : []);
  if (isOperatorManaged(graph)) return [...own];
  const objects = byIdentity(own);
  // Pruning a Namespace would take every pod in it, guarded or not, and the anchor.
  const namespace = `Namespace/${graph.namespace}`;
  for (const need of new Set([namespace, ...generations.flatMap(({ needs }) => needs), ...own.flatMap(needsOf)])) {
    const offered = offeredBy(project).get(`${graph.namespace}/${need}`);
    const manifest = offered ?? recorded.find((kept) => kindAndName(kept) === need);
    if (manifest && (offered || !objects.has(identityOf(manifest)))) objects.set(identityOf(manifest), manifest);
  }
  return [...objects.values()];
}

/** The ledger that records `state`. */
export function ledgerWith(
  project: Project,
  graph: ProjectGraph,
  rollout: Rollout,
  state: RolloutState,
  custody?: Custody,
): Ledger {
  const generations = state.generations.flatMap(({ id }) => rollout.generations.filter((frozen) => frozen.id === id));
  // A copy of a DGD that no `advance` keeps up to date would roll its workers back, were it ever rendered.
  const shared = isOperatorManaged(graph) && !custody?.uids ? [] : collectSharedObjects(project, graph, generations);
  return { namespace: graph.namespace, name: graph.name, state, generations, shared, ...(custody && { custody }) };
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
