import { needsOf } from '../graph/needs.js';
import { byIdentity, identityOf, kindAndName, type Manifest } from '../kube/manifest.js';
import type { Generation } from '../ledger/ledger.js';
import type { Project, ProjectGraph } from './project.js';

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

export function ownSharedObjects({ source, ledger }: ProjectGraph, generations: readonly Generation[]): Manifest[] {
  return source?.shared() ?? (generations.length > 0 ? [...(ledger?.shared ?? [])] : []);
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
  const own = ownSharedObjects(graph, generations);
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
