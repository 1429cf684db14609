import { isFields } from '../base/records.js';
import { apiGroupOf, RBAC_GROUP, type Manifest } from '../kube/manifest.js';

/**
 * Argo CD waits without limit for every wave but the last, and a waiting sync blocks the next commit.
 * So only what is healthy as soon as it is applied comes before `cleanup`, and nothing comes after it.
 */
export const WAVES = { gates: -40, shared: -30, surge: -20, drain: -10, cleanup: 0 } as const;
/** Where every workload rests. The ledger stores it as `cleanup`, even for pods that are starting. */
export const LAST_WAVE = WAVES.cleanup;

const FOUNDATIONS = new Set(['Namespace', 'CustomResourceDefinition']);
const HEALTHY_AT_ONCE = new Set(['ConfigMap', 'Secret', 'ServiceAccount']);

/** The wave of anything but a worker's workload. */
export function defaultWave({ apiVersion, kind, spec }: Manifest): number {
  if (FOUNDATIONS.has(kind)) return WAVES.gates;
  if (apiGroupOf(apiVersion) === RBAC_GROUP) return WAVES.shared;
  if (apiVersion !== 'v1') return LAST_WAVE;
  const isClusterIp = kind === 'Service' && isFields(spec) && (spec.type ?? 'ClusterIP') === 'ClusterIP';
  return isClusterIp || HEALTHY_AT_ONCE.has(kind) ? WAVES.shared : LAST_WAVE;
}

export interface WavedManifest {
  readonly manifest: Manifest;
  readonly wave: number;
  /** The syncer must not prune it, even if it leaves the render. */
  readonly guarded?: boolean;
}
