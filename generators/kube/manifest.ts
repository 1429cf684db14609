import * as z from 'zod';
import type { Origin } from '../base/diagnostics.js';
import type { StringMap } from '../base/records.js';

export const GRAPH_KIND = 'DynamoGraphDeployment';
export const RBAC_GROUP = 'rbac.authorization.k8s.io';

const optionalStringMap = z.record(z.string(), z.string()).optional();

/** Any Kubernetes object. Only what identifies it is described; the rest passes through. */
export const Manifest = z.looseObject({
  apiVersion: z.string().min(1),
  kind: z.string().min(1),
  metadata: z.looseObject({
    name: z.string().min(1),
    namespace: z.string().optional(),
    labels: optionalStringMap,
    annotations: optionalStringMap,
  }),
});
export type Manifest = z.infer<typeof Manifest>;

export function apiGroupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
}

/** What a syncer tells objects apart by: the API version is no part of it. */
export function identityOf({ apiVersion, kind, metadata }: Manifest): string {
  return `${apiGroupOf(apiVersion)}/${kind}/${metadata.namespace ?? ''}/${metadata.name}`;
}

export function annotated(manifest: Manifest, annotations: StringMap): Manifest {
  const { metadata } = manifest;
  return { ...manifest, metadata: { ...metadata, annotations: { ...metadata.annotations, ...annotations } } };
}

/** How a generation's `needs` name an object of its namespace. */
export function kindAndName({ kind, metadata }: Manifest): string {
  return `${kind}/${metadata.name}`;
}

export function isGraphDocument(manifest: Manifest): boolean {
  return manifest.kind === GRAPH_KIND;
}

/** The entries of a comma-separated annotation. */
export function listIn(manifest: Manifest, annotation: string): string[] {
  return manifest.metadata.annotations?.[annotation]?.split(',').map((entry) => entry.trim()) ?? [];
}

export function byIdentity(manifests: readonly Manifest[] = []): Map<string, Manifest> {
  return new Map(manifests.map((manifest) => [identityOf(manifest), manifest]));
}

export interface SourceDocument {
  readonly manifest: Manifest;
  readonly origin: Origin;
}

export interface ObjectName {
  readonly namespace: string;
  readonly name: string;
}

/** An object that may be cluster-scoped. */
export type Named = Partial<ObjectName> & Pick<ObjectName, 'name'>;

export function namespacedName({ namespace = '', name }: Named): string {
  return `${namespace}/${name}`;
}
