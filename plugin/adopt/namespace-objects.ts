import { setTimeout as sleep } from 'node:timers/promises';
import { metadataOf } from '../../generators/adopt/live-graph.js';
import { InputError } from '../../generators/base/diagnostics.js';
import type { Fields } from '../../generators/base/records.js';
import { COMPONENT_DEPLOYMENT, INGRESS, kindIn, SCALING_ADAPTER, WORKLOAD_KINDS } from '../../generators/kube/kinds.js';
import { GRAPH_KIND, kindAndName, RBAC_GROUP, type Manifest } from '../../generators/kube/manifest.js';
import { hasStatus, type Cluster, type Resource } from '../cluster/client.js';
import { unlessNotFound } from '../cluster/cluster-error.js';

const DYNAMO_VERSIONS = ['nvidia.com/v1beta1', 'nvidia.com/v1alpha1'];

/** All that Dynamo's operator or Wavegate makes for a graph, but for Secrets, which are never read. */
const KINDS = [
  kindIn('nvidia.com/v1beta1', GRAPH_KIND),
  ...WORKLOAD_KINDS,
  SCALING_ADAPTER,
  ...['ConfigMap', 'Service', 'ServiceAccount', 'PersistentVolumeClaim'].map((kind) => kindIn('v1', kind)),
  ...['Role', 'RoleBinding'].map((kind) => kindIn(`${RBAC_GROUP}/v1`, kind)),
  INGRESS,
  kindIn('inference.networking.k8s.io/v1', 'InferencePool'),
  ...['VirtualService', 'DestinationRule'].map((kind) => kindIn('networking.istio.io/v1beta1', kind)),
];

const MAX_CONFLICTS = 20;
const POLL_MS = 100;
const PATIENCE_MS = 120_000;

export function resourceOf({ apiVersion, kind }: Manifest): Resource {
  const plural = KINDS.find((known) => known.kind === kind)?.plural;
  if (!plural) throw new Error(`no resource is known for ${kind}`);
  return { apiVersion, plural };
}

/** Older operators serve Dynamo's kinds in v1alpha1 alone. */
async function listKind(cluster: Cluster, { apiVersion, plural }: Resource, namespace: string): Promise<Manifest[]> {
  for (const version of DYNAMO_VERSIONS.includes(apiVersion) ? DYNAMO_VERSIONS : [apiVersion]) {
    const objects = await cluster.list({ apiVersion: version, plural }, { namespace }).catch(unlessNotFound);
    if (objects) return objects;
  }
  return [];
}

/** A DGD is read in the version that it is `written` in, since each version has fields that the other lacks. */
export async function readNamespace(
  cluster: Cluster,
  namespace: string,
  written: readonly Manifest[],
  hasAdapters: boolean,
): Promise<Manifest[]> {
  async function asWritten(object: Manifest): Promise<Manifest> {
    const apiVersion = written.find((dgd) => kindAndName(dgd) === kindAndName(object))?.apiVersion ?? object.apiVersion;
    return apiVersion === object.apiVersion ? object : ((await reread(cluster, { ...object, apiVersion })) ?? object);
  }
  const kinds = KINDS.filter((kind) => hasAdapters || kind !== SCALING_ADAPTER);
  const lists = await Promise.all(kinds.map((kind) => listKind(cluster, kind, namespace)));
  return Promise.all(lists.flat().map(asWritten));
}

export function listDcds(cluster: Cluster, namespace: string): Promise<Manifest[]> {
  return listKind(cluster, COMPONENT_DEPLOYMENT, namespace);
}

/** The object as it is now. Undefined if it is gone, even if another has taken its name. */
export async function reread(cluster: Cluster, object: Manifest): Promise<Manifest | undefined> {
  const fresh = await cluster.get(resourceOf(object), object.metadata.name, object.metadata.namespace);
  return fresh?.metadata.uid === object.metadata.uid ? fresh : undefined;
}

/** Runs `write` on a fresh copy of the object, and again if someone else wrote first. One that is gone is left at that. */
export async function onFresh(
  cluster: Cluster,
  object: Manifest,
  write: (fresh: Manifest) => Promise<unknown>,
): Promise<void> {
  for (let conflicts = 0; ; conflicts++) {
    const fresh = await reread(cluster, object);
    try {
      if (fresh) await write(fresh);
      return;
    } catch (error) {
      if (!hasStatus(error, 404, 409) || conflicts === MAX_CONFLICTS) throw error;
    }
  }
}

/** A merge patch that fails if the object has changed since it was read. */
export function patchAsRead(cluster: Cluster, object: Manifest, metadata: Fields, body?: Fields): Promise<Manifest> {
  const { resourceVersion } = object.metadata;
  return cluster.patch(resourceOf(object), object.metadata, { ...body, metadata: { ...metadata, resourceVersion } });
}

/** Deletes the object only if it has not changed since it was read. */
export function removeAsRead(
  cluster: Cluster,
  object: Manifest,
  propagationPolicy: 'Background' | 'Orphan',
): Promise<void> {
  const { uid, resourceVersion } = metadataOf(object);
  const options = { propagationPolicy, preconditions: { uid, resourceVersion } };
  return cluster.remove(resourceOf(object), object.metadata.name, object.metadata.namespace, options);
}

export async function waitUntil(what: string, holds: () => Promise<boolean>): Promise<void> {
  for (const deadline = Date.now() + PATIENCE_MS; !(await holds()); await sleep(POLL_MS)) {
    if (Date.now() > deadline) {
      throw new InputError(`gave up waiting for ${what}. Nothing is lost: run the same command again`);
    }
  }
}
