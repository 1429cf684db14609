import { isFields, words, type Fields } from '../base/records.js';
import { GRAPH_KIND } from './manifest.js';

const SERVER_FIELDS = words(`
  creationTimestamp deletionGracePeriodSeconds deletionTimestamp generation managedFields resourceVersion selfLink uid`);

/** What kubectl, controllers and syncers write on a live object. Applied again, they would claim it for another owner. */
const TRACKING_MARKS = new Set([
  'kubectl.kubernetes.io/last-applied-configuration',
  'deployment.kubernetes.io/revision',
  'argocd.argoproj.io/tracking-id',
  'argocd.argoproj.io/installation-id',
  'argocd.argoproj.io/instance',
  'kustomize.toolkit.fluxcd.io/name',
  'kustomize.toolkit.fluxcd.io/namespace',
  'helm.toolkit.fluxcd.io/name',
  'helm.toolkit.fluxcd.io/namespace',
]);

function filterFields(fields: Fields, keep: (key: string, value: unknown) => boolean): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([key, value]) => value !== null && keep(key, value)));
}

/** A copy in which a field left blank is absent, as it is to Kubernetes. */
export function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isFields(value)) return value;
  const present = Object.entries(value).filter(([, child]) => child !== null);
  return Object.fromEntries(present.map(([key, child]) => [key, withoutNulls(child)]));
}

function cleanMetadata(metadata: Fields): Fields {
  // Only an export has a uid. Its owners and finalizers belong to that one object, in that one cluster.
  const liveOnly = metadata.uid === undefined ? [] : ['ownerReferences', 'finalizers'];
  const cleaned = filterFields(metadata, (key) => !SERVER_FIELDS.has(key) && !liveOnly.includes(key));
  for (const key of ['labels', 'annotations']) {
    const marks = cleaned[key];
    if (!isFields(marks)) continue;
    const kept = filterFields(marks, (name) => !TRACKING_MARKS.has(name));
    cleaned[key] = Object.keys(kept).length > 0 ? kept : null;
  }
  return filterFields(cleaned, () => true);
}

/** A component left blank stays, to be refused: dropping it would drain its workers. */
function cleanGraphSpec(spec: Fields): unknown {
  const cleaned = withoutNulls(spec) as Fields;
  if (isFields(spec.services)) cleaned.services = { ...spec.services, ...(cleaned.services as Fields) };
  return cleaned;
}

/**
 * The object as its author would write it, less all that a cluster adds.
 * Other kinds than graphs keep the nulls in their bodies: in Helm values, for one, null removes a default.
 */
export function cleanObject(object: Fields): Fields {
  const cleaned = filterFields(object, (key) => key !== 'status');
  if (isFields(cleaned.metadata)) cleaned.metadata = cleanMetadata(cleaned.metadata);
  if (cleaned.kind === GRAPH_KIND && isFields(cleaned.spec)) cleaned.spec = cleanGraphSpec(cleaned.spec);
  return cleaned;
}
