import lt from 'semver/functions/lt.js';
import type { Diagnostics } from '../base/diagnostics.js';
import { fieldsOf, visitFields } from '../base/records.js';
import type { Config } from '../config/config.js';
import { needsOf } from '../graph/needs.js';
import { resolveRuntimeVersion } from '../graph/runtime-version.js';
import { COMPONENT_LABEL, TYPE_LABEL } from '../kube/keys.js';
import { isWorkload } from '../kube/kinds.js';
import {
  byIdentity,
  identityOf,
  kindAndName,
  namespacedName,
  type Manifest,
  type SourceDocument,
} from '../kube/manifest.js';
import type { Ledger } from '../ledger/ledger.js';
import type { CompiledGraph } from './compiled-graph.js';
import type { Project, ProjectGraph } from './project.js';

/** The first runtime whose frontend tells which generations it routes to. */
const FIRST_ASKABLE_RUNTIME = '1.3.0';

/** An object of a frontend or an EPP. Requests enter through these. */
function isOfEntrance({ metadata }: Manifest): boolean {
  return ['frontend', 'epp'].includes(metadata.labels?.[TYPE_LABEL] ?? '');
}

export function frontendsAmong(objects: readonly Manifest[]): Manifest[] {
  return objects.filter((object) => isWorkload(object) && object.metadata.labels?.[TYPE_LABEL] === 'frontend');
}

/** A rendered workload has lost any runtimeVersionOverride, so the source is asked about its image first. */
export function runtimeOfWorkload(workload: Manifest, source: CompiledGraph | undefined): string | undefined {
  let image = '';
  visitFields(workload.spec, (field, key) => {
    if (key === 'containers' && Array.isArray(field)) image ||= String(fieldsOf(field[0]).image);
  });
  return source?.runtimeOf(image) ?? resolveRuntimeVersion(image);
}

/** The fact of the source, if there is one, that leaves `routable` nobody to ask. */
export function whyUnaskable({ source }: ProjectGraph): string | undefined {
  const running = frontendsAmong(source?.shared() ?? []).filter(({ spec }) => fieldsOf(spec).replicas !== 0);
  if (running.length === 0) return 'the graph has no frontend';
  const old = running.find((workload) =>
    lt(runtimeOfWorkload(workload, source) ?? FIRST_ASKABLE_RUNTIME, FIRST_ASKABLE_RUNTIME),
  );
  return old && `${old.metadata.labels?.[COMPONENT_LABEL]} runs a Dynamo before ${FIRST_ASKABLE_RUNTIME}`;
}

/** With `frontend: last`: whether a rollout of the workers is pending, under way or rejected. */
function areFrontendsHeld({ source, ledger }: ProjectGraph, { rollout }: Config): boolean {
  if (rollout?.frontend !== 'last' || !source || source.target === 'operator' || !ledger?.shared.some(isOfEntrance))
    return false;
  const candidate = ledger.policy?.candidate;
  if (candidate?.fingerprint === source.fingerprint && candidate.isFrontendReleased) return false;
  return ledger.generations.some(({ fingerprint }) => fingerprint !== source.fingerprint);
}

function entranceNeeds(objects: readonly Manifest[]): Set<string> {
  return new Set(objects.filter(isOfEntrance).flatMap(needsOf));
}

/** The recorded frontends and EPPs with their ConfigMaps, at the source's counts. */
function heldObjects(source: CompiledGraph, { shared }: Ledger): Manifest[] {
  const [fresh, needs] = [byIdentity(source.shared()), entranceNeeds(shared)];
  const kept = shared.filter(
    (object) => isOfEntrance(object) || (object.kind === 'ConfigMap' && needs.has(kindAndName(object))),
  );
  return kept.map((object) => {
    const { replicas } = fieldsOf(fresh.get(identityOf(object))?.spec);
    return replicas === undefined ? object : { ...object, spec: { ...fieldsOf(object.spec), replicas } };
  });
}

/** The graphs and the source's other objects, with held frontends as their ledgers have them. */
export function holdingFrontends(
  released: Pick<Project, 'graphs' | 'passthrough'>,
  config: Config,
): Pick<Project, 'graphs' | 'passthrough' | 'onceReleased'> {
  const { graphs, passthrough } = released;
  const allHeld = new Map<string, Manifest>();
  const holding = graphs.map((graph) => {
    const { source, ledger } = graph;
    if (!source || !ledger || !areFrontendsHeld(graph, config)) return graph;
    const held = heldObjects(source, ledger);
    for (const object of held) allHeld.set(identityOf(object), object);
    const shared = (): Manifest[] => [
      ...byIdentity([...source.shared().filter((object) => !isOfEntrance(object)), ...held]).values(),
    ];
    return { ...graph, source: { ...source, shared, sharedOnceReleased: source.shared } };
  });
  if (allHeld.size === 0) return released;
  const pinned = passthrough.map(({ manifest, origin }) => ({
    manifest: allHeld.get(identityOf(manifest)) ?? manifest,
    origin,
  }));
  return { graphs: holding, passthrough: pinned, onceReleased: released };
}

function secretsIn(passthrough: readonly SourceDocument[], namespace: string): string[] {
  return passthrough.flatMap(({ manifest: { kind, metadata } }) =>
    kind === 'Secret' && metadata.namespace === namespace ? metadata.name : [],
  );
}

/** The names of the source's Secrets that the graph's frontends and EPPs need. */
export function frontendSecretsOf(
  { source, namespace }: ProjectGraph,
  passthrough: readonly SourceDocument[],
): string[] {
  const needs = entranceNeeds(source?.shared() ?? []);
  return secretsIn(passthrough, namespace).filter((name) => needs.has(`Secret/${name}`));
}

export function checkFrontendSecrets(
  graph: ProjectGraph,
  passthrough: readonly SourceDocument[],
  diagnostics: Diagnostics,
): void {
  if (!graph.source?.sharedOnceReleased) return;
  const offered = secretsIn(passthrough, graph.namespace);
  for (const name of graph.ledger?.policy?.frontendSecrets?.filter((needed) => !offered.includes(needed)) ?? []) {
    const message = `the Secret ${name} has left the source, but the held frontends of graph ${namespacedName(graph)} need it: keep it until the rollout has ended`;
    diagnostics.error({ origin: graph.source.origin, path: ['metadata', 'name'], message });
  }
}
