import { isFields, visitFields } from '../base/records.js';
import { MODEL_ANNOTATION } from '../kube/keys.js';
import { isWorkload } from '../kube/kinds.js';
import type { Manifest } from '../kube/manifest.js';
import { modelServiceName } from './names.js';

/** The kind of object that a field of a pod names, directly or in its `name`. */
const KIND_NAMED_BY = new Map([
  ['claimName', 'PersistentVolumeClaim'],
  ['configMap', 'ConfigMap'],
  ['configMapKeyRef', 'ConfigMap'],
  ['configMapRef', 'ConfigMap'],
  ['imagePullSecrets', 'Secret'],
  ['resourceClaimName', 'ResourceClaim'],
  ['resourceClaimTemplateName', 'ResourceClaimTemplate'],
  ['secret', 'Secret'],
  ['secretKeyRef', 'Secret'],
  ['secretName', 'Secret'],
  ['secretRef', 'Secret'],
  ['serviceAccountName', 'ServiceAccount'],
]);

/** `Kind/name` of the objects that the pod fields in `spec` name, at any depth. */
export function needsIn(spec: unknown): Set<string> {
  const needs = new Set<string>();
  visitFields(spec, (field, key) => {
    const kind = KIND_NAMED_BY.get(key);
    if (!kind) return;
    for (const reference of [field].flat()) {
      const name = isFields(reference) ? reference.name : reference;
      if (typeof name !== 'string') continue;
      needs.add(`${kind}/${name}`);
      if (kind === 'ServiceAccount') needs.add(`Role/${name}-role`).add(`RoleBinding/${name}-binding`);
    }
  });
  return needs;
}

/** `Kind/name` of the objects that a workload's pods need. Any other object needs none. */
export function needsOf(object: Manifest): string[] {
  if (!isWorkload(object)) return [];
  const { metadata, spec } = object;
  const needs = needsIn(spec);
  const model = metadata.annotations?.[MODEL_ANNOTATION];
  if (model) needs.add(`Service/${modelServiceName(model)}`);
  return [...needs].sort();
}
