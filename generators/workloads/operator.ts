import type { FieldPath } from '../base/diagnostics.js';
import { filterKeys, tidy, unlessEmpty, type Fields } from '../base/records.js';
import { isDisaggregated, podsOf, type Graph } from '../graph/model.js';
import { TYPE_LABEL } from '../kube/keys.js';
import type { Manifest } from '../kube/manifest.js';

/** The operator writes these. A syncer that applied them from Git would keep undoing its work. */
const LIVE_ANNOTATION = /^nvidia\.com\/(current-worker-hash(-v2)?|dgd-status)$/;

function fieldsAt(root: unknown, path: FieldPath): Fields {
  return path.reduce((parent, key) => ((parent as Record<PropertyKey, unknown>)[key] ??= {}), root) as Fields;
}

/** The DGD itself, less what the API server and the operator add to it. */
export function graphDeploymentOf({ manifest, settings, components }: Graph): Manifest {
  const { apiVersion, kind, metadata, spec } = manifest;
  const annotations = unlessEmpty(filterKeys(metadata.annotations ?? {}, (key) => !LIVE_ANNOTATION.test(key)));
  const { name, namespace, identity } = settings;
  const copy = tidy({ apiVersion, kind, metadata: { name, namespace, labels: metadata.labels, annotations }, spec });
  if (identity !== 'legacy') return copy;
  // The operator keeps the legacy form for a component that is labelled with it.
  const podMetadata = apiVersion.endsWith('v1alpha1') ? 'extraPodMetadata' : 'metadata';
  for (const { declared } of components.filter((component) => isDisaggregated(component.spec)).flatMap(podsOf)) {
    fieldsAt(copy, [...declared.podPath.slice(0, -1), podMetadata, 'labels'])[TYPE_LABEL] = 'worker';
  }
  return copy;
}
