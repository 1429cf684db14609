import { filterKeys, isFields, tidy, unlessEmpty, type Fields } from '../base/records.js';
import { undotted } from '../graph/names.js';
import { needsOf } from '../graph/needs.js';
import { cleanObject } from '../kube/clean.js';
import * as keys from '../kube/keys.js';
import { kindAndName, Manifest } from '../kube/manifest.js';
import type { FrozenRole, Generation } from '../ledger/ledger.js';
import { hasBeenSynced, isDcd, isOwnedBy, metadataOf, type LiveGraph } from './live-graph.js';
import { podHashOf, podLabelOf, roleOf, sizeOf, stemOf } from './live-workload.js';

/** What the renderer, the operator and Kubernetes note on an object, and will note again where it still applies. */
const PASSING_MARK =
  /^(wavegate\.dev\/(?!adopted-)|argocd\.argoproj\.io\/|kustomize\.toolkit\.fluxcd\.io\/|nvidia\.com\/last-applied-|(pv|volume(\.beta)?)\.kubernetes\.io\/)/;

/** What the API server gave a Service. Applied again, an address would keep it from being created anew. */
const ALLOCATED = ['clusterIP', 'clusterIPs', 'ipFamilies', 'ipFamilyPolicy'];

/** A live object as it would be written to apply it again. */
export function frozenForm(live: Manifest): Manifest {
  const { metadata, spec, ...rest } = Manifest.parse(cleanObject(live));
  const annotations = unlessEmpty(filterKeys(metadata.annotations ?? {}, (key) => !PASSING_MARK.test(key)));
  const hasAddress = live.kind === 'Service' && isFields(spec) && spec.clusterIP !== 'None';
  const kept = hasAddress ? filterKeys(spec, (key) => !ALLOCATED.includes(key)) : spec;
  return tidy({ ...rest, metadata: { ...metadata, annotations }, spec: kept });
}

function frozenRole(graph: string, live: Manifest, fingerprint: string): FrozenRole {
  const { metadata, spec, ...rest } = frozenForm(live);
  // A DCD's labels reach its pods, but Wavegate's own DCDs have these two already.
  const labels = { ...metadata.labels, [keys.GRAPH_LABEL]: graph, [keys.COMPONENT_LABEL]: roleOf(live) };
  const annotations = { ...metadata.annotations, [keys.FINGERPRINT_ANNOTATION]: fingerprint };
  const workload = {
    ...rest,
    metadata: { ...metadata, labels, annotations },
    spec: { ...(spec as Fields), replicas: 0 },
  };
  return { ...sizeOf(live), workload: tidy(workload) };
}

export function isServiceOf(service: Manifest, workload: Manifest): boolean {
  return kindAndName(service) === `Service/${undotted(stemOf(workload))}`;
}

/** The operator's Service would select the pods of every later generation too. */
function narrowedTo(workload: Manifest, service: Manifest): Manifest {
  const key = podHashOf(workload) === null ? keys.SELECTOR_LABEL : keys.WORKER_HASH_LABEL;
  const spec = service.spec as { selector?: Fields };
  return tidy({ ...service, spec: { ...spec, selector: { ...spec.selector, [key]: podLabelOf(workload, key) } } });
}

function frozenObjects(live: LiveGraph, workloads: readonly Manifest[], podHash: string | null): Manifest[] {
  const ownDcds = workloads.filter(isDcd);
  const candidates = live.objects.filter((object) => !isOwnedBy(object, ownDcds));
  return candidates.flatMap((object) => {
    const served = workloads.find((workload) => isServiceOf(object, workload));
    if (served) return [hasBeenSynced(served) ? frozenForm(object) : narrowedTo(served, frozenForm(object))];
    const { labels = {} } = object.metadata;
    const isLabelled = labels[keys.GRAPH_LABEL] === live.name && labels[keys.WORKER_HASH_LABEL] === podHash;
    const isOwn = ['ConfigMap', 'Service'].includes(object.kind) && metadataOf(object).ownerReferences.length === 0;
    return isLabelled && isOwn ? [frozenForm(object)] : [];
  });
}

/** Freezes the workloads of one generation as they run, with the objects that come and go with them. */
export function freezeLive(
  live: LiveGraph,
  workloads: readonly Manifest[],
  fingerprint: string,
): Pick<Generation, 'podHash' | 'roles' | 'objects' | 'needs'> {
  const podHash = workloads.map(podHashOf)[0] ?? null;
  const roles = workloads.map((workload) => [roleOf(workload), frozenRole(live.name, workload, fingerprint)] as const);
  const objects = frozenObjects(live, workloads, podHash);
  const needs = new Set(workloads.flatMap(needsOf));
  for (const object of objects) needs.delete(kindAndName(object));
  return { podHash, roles: Object.fromEntries(roles), objects, needs: [...needs].sort() };
}
