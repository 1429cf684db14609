import { isDeepStrictEqual } from 'node:util';
import { Diagnostics } from '../base/diagnostics.js';
import type { Syncer } from '../config/config.js';
import { isHookOfOtherOccasion } from '../kube/hooks.js';
import { identityOf, namespacedName, type Manifest } from '../kube/manifest.js';
import type { RolloutState } from '../ledger/ledger.js';
import { placePassthrough } from '../project/passthrough.js';
import { handoverFault, type Project, type ProjectGraph } from '../project/project.js';
import { inFewestWaves, markFor, type WavedManifest } from '../syncer/waves.js';
import { placeGraph } from './place-graph.js';

export interface RenderOptions {
  /** Defaults to `argocd`. */
  readonly syncer?: Syncer;
  /** A projected state to render in place of the graph's recorded one. */
  readonly stateOf?: (graph: ProjectGraph) => RolloutState | undefined;
}

/** Where the source defines one of these under a name that we derive, it means to supply its own. */
const USER_MAY_SUPPLY = new Set(['ServiceAccount', 'Role', 'RoleBinding', 'PersistentVolumeClaim']);

interface Claim {
  readonly placed: WavedManifest;
  /** The graph that rendered it, or else the file that it stands in. */
  readonly owner: ProjectGraph | string;
}

function mayShare({ placed, owner }: Claim, manifest: Manifest, graph: ProjectGraph): boolean {
  if (isDeepStrictEqual(placed.manifest, manifest)) return true;
  if (typeof owner === 'string') return USER_MAY_SUPPLY.has(manifest.kind);
  // A ledger's copy of an object that graphs share can be older than the source's, which then stands.
  const keptByLedger = graph.ledger?.shared.includes(manifest) ?? false;
  return keptByLedger || owner.ledger?.shared.includes(placed.manifest) === true;
}

/** Every object of the project, in wave order. */
export function renderProject(project: Project, { syncer = 'argocd', stateOf }: RenderOptions = {}): Manifest[] {
  const claims = new Map<string, Claim>();
  for (const { manifest, origin } of project.passthrough) {
    // Flux knows no hooks.
    if (syncer === 'flux' && isHookOfOtherOccasion(manifest)) continue;
    claims.set(identityOf(manifest), { placed: placePassthrough(manifest), owner: origin.file });
  }
  const diagnostics = new Diagnostics();
  const sourcesFirst = [
    ...project.graphs.filter(({ source }) => source),
    ...project.graphs.filter(({ source }) => !source),
  ];
  const states = new Map(project.graphs.map((graph) => [graph, stateOf?.(graph)]));
  const isRolling = [...states].some(([{ ledger }, state = ledger?.state]) => (state?.generations.length ?? 0) > 1);
  for (const graph of sourcesFirst) {
    const fault = states.get(graph) ? undefined : handoverFault(graph, project.config);
    if (fault) diagnostics.error(fault);
    for (const placed of placeGraph(project, graph, { syncer, projected: states.get(graph), isRolling })) {
      const { manifest } = placed;
      const earlier = claims.get(identityOf(manifest));
      if (!earlier) claims.set(identityOf(manifest), { placed, owner: graph });
      else if (!mayShare(earlier, manifest, graph)) {
        const other = typeof earlier.owner === 'string' ? earlier.owner : `graph ${namespacedName(earlier.owner)}`;
        const message = `graph ${namespacedName(graph)} and ${other} both define ${manifest.kind} ${manifest.metadata.name}: rename one`;
        diagnostics.error({ origin: graph.source?.origin, path: ['metadata', 'name'], message });
      }
    }
  }
  diagnostics.throwErrors();
  const inOrder = [...claims.values()].map(({ placed }) => placed).sort((left, right) => left.wave - right.wave);
  return inFewestWaves(inOrder).map((placed) => markFor(syncer, placed, project.config.onDelete));
}
