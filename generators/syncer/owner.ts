import type { Manifest, ObjectName } from '../kube/manifest.js';

const ARGO_ID_ANNOTATION = 'argocd.argoproj.io/tracking-id';
const ARGO_LABELS = ['argocd.argoproj.io/instance', 'app.kubernetes.io/instance'];
const FLUX_OWNERS = [
  { kind: 'Kustomization', prefix: 'kustomize.toolkit.fluxcd.io' },
  { kind: 'HelmRelease', prefix: 'helm.toolkit.fluxcd.io' },
] as const;

/** What applied an object from Git, and so would prune it or create it again. */
export interface SyncOwner {
  readonly kind: 'Application' | 'Kustomization' | 'HelmRelease';
  readonly name: string;
  /** Absent for an Application in Argo CD's own namespace. */
  readonly namespace?: string;
}

/** Outside Argo CD's own namespace, an Application marks its objects as `namespace_name`. */
export function findArgoOwner({ metadata: { labels = {}, annotations = {} } }: Manifest): SyncOwner | undefined {
  const id = annotations[ARGO_ID_ANNOTATION]?.split(':')[0] ?? ARGO_LABELS.map((key) => labels[key]).find(Boolean);
  if (!id) return undefined;
  const [first = '', second] = id.split('_');
  return { kind: 'Application', name: second ?? first, namespace: second && first };
}

export function findSyncOwner(object: Manifest): SyncOwner | undefined {
  const { labels = {} } = object.metadata;
  for (const { kind, prefix } of FLUX_OWNERS) {
    const name = labels[`${prefix}/name`];
    if (name) return { kind, name, namespace: labels[`${prefix}/namespace`] };
  }
  return findArgoOwner(object);
}

export function describeSyncOwner({ kind, name }: SyncOwner): string {
  return `${kind === 'Application' ? "Argo CD's" : "Flux's"} ${kind} ${name}`;
}

export function haveOneSyncOwner(left: Manifest, right: Manifest | undefined): boolean {
  return JSON.stringify(findSyncOwner(left)) === JSON.stringify(right && findSyncOwner(right));
}

/** A merge patch of `metadata`, after which no syncer counts the object as its own. */
export const UNTRACKED = {
  annotations: { [ARGO_ID_ANNOTATION]: null },
  labels: Object.fromEntries(
    [...ARGO_LABELS, ...FLUX_OWNERS.flatMap(({ prefix }) => [`${prefix}/name`, `${prefix}/namespace`])].map((key) => [
      key,
      null,
    ]),
  ),
};

export function findKustomizationName(object: Manifest): ObjectName | undefined {
  const { kind, name = '', namespace } = findSyncOwner(object) ?? {};
  return kind === 'Kustomization' && namespace ? { name, namespace } : undefined;
}

/** Why a syncer has not applied a commit, and the command that deals with it. */
export interface SyncerReport {
  readonly details: readonly string[];
  readonly command?: readonly string[];
}
