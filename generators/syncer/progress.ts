import { GRAPH_LABEL, PROGRESS_LABEL, sequenceConfigMapName } from '../kube/keys.js';
import type { Manifest, ObjectName } from '../kube/manifest.js';
import type { HealthCheck } from './workload-checks.js';

// Each step of a rollout is healthy in itself. This ConfigMap has the health of the whole, in Argo CD's own words.

export interface Progress {
  readonly health: 'Healthy' | 'Progressing' | 'Suspended' | 'Degraded';
  readonly message: string;
}

export function progressConfigMap({ name, namespace }: ObjectName, { health, message }: Progress): Manifest {
  const labels = { [GRAPH_LABEL]: name, [PROGRESS_LABEL]: 'true' };
  const metadata = { name: `${sequenceConfigMapName(name)}-progress`, namespace, labels };
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { health, message } };
}

export function isProgressConfigMap({ kind, metadata }: Manifest): boolean {
  return kind === 'ConfigMap' && metadata.labels?.[PROGRESS_LABEL] !== undefined;
}

/** Argo CD takes one script for a whole kind. */
export const PROGRESS_CHECK: HealthCheck = {
  apiVersion: 'v1',
  kind: 'ConfigMap',
  lua: `local data = obj.data or {}
if (obj.metadata.labels or {})["${PROGRESS_LABEL}"] == nil then return { status = "Healthy", message = "" } end
return { status = data.health or "Progressing", message = data.message or "" }
`,
};
