import { sha256, shortHash } from '../base/digest.js';
import type { ComponentSpec, GraphSettings } from './model.js';

/** The longest label value, and the longest name of a Service. */
export const MAX_LABEL = 63;
/** Stands for a generation's id before it is known. */
export const SAMPLE_ID = 'xxxxxxxx';
const MAX_OBJECT_NAME = 253;
const DIGEST_LENGTH = 6;
const SCOPE_DIGEST_LENGTH = 16;

export function undotted(name: string): string {
  return name.replaceAll('.', '-');
}

/** `stem` and `suffix` in at most `limit` characters. A stem that is cut ends in a digest, which keeps it unique. */
function fitted(stem: string, suffix: string, limit: number, digestLength = DIGEST_LENGTH): string {
  if (stem.length + suffix.length <= limit) return stem + suffix;
  const kept = stem.slice(0, Math.max(1, limit - suffix.length - digestLength - 1)).replace(/[-.]+$/, '');
  return `${kept}-${sha256(stem).slice(0, digestLength)}${suffix}`;
}

/** The name that Dynamo's operator gives a component, and with `id`, one generation of it. */
export function fullNameOf(graph: string, component: string, id?: string, limit = Infinity): string {
  return fitted(`${graph}-${component.toLowerCase()}`, id === undefined ? '' : `-${id}`, limit);
}

export function rayServiceName(graph: string, component: string, id: string): string {
  return undotted(fitted(fullNameOf(graph, component), `-${id}-ray`, MAX_LABEL));
}

export function configMapCopyName(graph: string, configMap: string, id: string): string {
  return fitted(`${graph}-${configMap}`, `-${id}`, MAX_OBJECT_NAME);
}

/** A scope of discovery, not a Kubernetes namespace. Workers register under it with their generation appended. */
export function dynamoNamespaceOf(
  { name, namespace }: Pick<GraphSettings, 'name' | 'namespace'>,
  spec: Pick<ComponentSpec, 'globalDynamoNamespace'>,
): string {
  return spec.globalDynamoNamespace
    ? 'dynamo'
    : fitted(`${namespace}-${undotted(name)}`, '', MAX_LABEL, SCOPE_DIGEST_LENGTH);
}

export function discoveryAccountOf(graph: string): string {
  return `${graph}-k8s-service-discovery`;
}

export function eppAccountOf(graph: string): string {
  return `${graph}-epp-serviceaccount`;
}

export function modelHashOf(model: string): string {
  return shortHash(model);
}

export function modelServiceName(model: string): string {
  return `dynamo-model-${modelHashOf(model)}`;
}
