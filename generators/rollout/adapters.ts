import * as z from 'zod';
import { COMPONENT_LABEL, GRAPH_LABEL } from '../kube/keys.js';
import { SCALING_ADAPTER } from '../kube/kinds.js';
import type { Manifest, ObjectName } from '../kube/manifest.js';
import type { ScalableRole } from '../project/autoscaling.js';

const FieldManager = z.object({
  manager: z.string().default(''),
  subresource: z.string().optional(),
  fieldsV1: z.object({ 'f:spec': z.object({ 'f:replicas': z.unknown().optional() }).optional() }).optional(),
});

const Scalable = z.object({
  metadata: z.object({
    managedFields: z.array(FieldManager).default([]),
    ownerReferences: z.array(z.object({ controller: z.boolean().optional() })).default([]),
  }),
  spec: z.object({ replicas: z.int().min(0) }),
  status: z.object({ replicas: z.int().optional(), selector: z.string().optional() }).default({}),
});

/** An adapter, or a frontend's Deployment. */
export interface LiveScale {
  readonly replicas: number;
  /** The program that set the count through `/scale`, while it still manages that field. */
  readonly scaler?: string;
  /** Dynamo's operator writes the status of an adapter that a DGD controls. */
  readonly isControlled: boolean;
  readonly status: { readonly replicas?: number; readonly selector?: string };
}

const MAX_MANAGER_LENGTH = 64;

export function findScale(objects: readonly Manifest[], kind: string, name: string): LiveScale | undefined {
  const { data } = Scalable.safeParse(objects.find((each) => each.kind === kind && each.metadata.name === name));
  if (!data) return undefined;
  const { metadata, spec, status } = data;
  const scaler = metadata.managedFields.find(
    ({ subresource, fieldsV1 }) => subresource === 'scale' && fieldsV1?.['f:spec']?.['f:replicas'] !== undefined,
  );
  return {
    replicas: spec.replicas,
    // A client names itself, and the name goes into a commit.
    scaler: scaler?.manager.replace(/[^\w./-]/g, '_').slice(0, MAX_MANAGER_LENGTH),
    isControlled: metadata.ownerReferences.some(({ controller }) => controller),
    status,
  };
}

/** What brings an adapter in line with the ledger. Its count is written only to create it. */
export interface AdapterWrite extends ObjectName {
  readonly create?: Manifest;
  /** An HPA copies `replicas` into the count while the load is steady, so a surge is never in it. */
  readonly status: { readonly replicas: number; readonly selector: string };
}

/** `anchor` is the graph's sequence ConfigMap, with which a new adapter is collected. */
export function adapterWrite(
  graph: ObjectName,
  [role, { adapter: name, selector }]: [string, ScalableRole],
  replicas: number,
  objects: readonly Manifest[],
  anchor: Manifest,
): AdapterWrite | undefined {
  const { apiVersion, kind } = SCALING_ADAPTER;
  const { namespace } = graph;
  const write = { namespace, name, status: { replicas, selector } };
  const live = findScale(objects, kind, name);
  if (live)
    return live.isControlled || (live.status.replicas === replicas && live.status.selector === selector)
      ? undefined
      : write;
  const labels = { [GRAPH_LABEL]: graph.name, [COMPONENT_LABEL]: role };
  const owner = {
    apiVersion: anchor.apiVersion,
    kind: anchor.kind,
    name: anchor.metadata.name,
    uid: anchor.metadata.uid,
  };
  const metadata = { name, namespace, labels, ownerReferences: [owner] };
  const spec = { replicas, dgdRef: { name: graph.name, componentName: role } };
  return { ...write, create: { apiVersion, kind, metadata, spec } };
}
