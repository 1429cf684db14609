import type { Fields } from '../base/records.js';
import { CONTAINER_DEFAULTS } from '../kube/container-defaults.js';
import { apiGroupOf } from '../kube/manifest.js';
import { RECIPE_HEALTH_CHECKS } from '../recipe/health.js';
import { PROGRESS_CHECK } from '../syncer/progress.js';
import { WORKLOAD_HEALTH_CHECKS, type HealthCheck } from '../syncer/workload-checks.js';
import type { InstallSettings } from './settings.js';

export const HEALTH_CHECKS = [PROGRESS_CHECK, ...WORKLOAD_HEALTH_CHECKS, ...RECIPE_HEALTH_CHECKS];

/**
 * A change to an object that belongs to the syncer. It has no apiVersion on purpose: `kubectl patch` and Kustomize
 * take it as it is, while `kubectl apply`, which would remove all that the patch leaves out, refuses it.
 */
export interface Patch extends Fields {
  readonly kind: string;
  readonly metadata: { readonly name: string };
}

function sidecarPatch(image: string): Patch {
  const sidecar = {
    name: 'wavegate',
    image,
    // Argo CD's own init container copies this program into the var-files volume.
    command: ['/var/run/argocd/argocd-cmp-server'],
    ...CONTAINER_DEFAULTS,
    volumeMounts: [
      { name: 'var-files', mountPath: '/var/run/argocd' },
      { name: 'plugins', mountPath: '/home/argocd/cmp-server/plugins' },
      // Not the repo server's /tmp, which holds every repository that it has cloned.
      { name: 'wavegate-tmp', mountPath: '/tmp' },
    ],
  };
  const spec = { containers: [sidecar], volumes: [{ name: 'wavegate-tmp', emptyDir: {} }] };
  // A patch puts its container first, where `kubectl logs` and `exec` would take it.
  const metadata = { annotations: { 'kubectl.kubernetes.io/default-container': 'argocd-repo-server' } };
  return { kind: 'Deployment', metadata: { name: 'argocd-repo-server' }, spec: { template: { metadata, spec } } };
}

function luaPatch(checks: readonly HealthCheck[]): Patch {
  const scripts = checks.map(({ apiVersion, kind, lua }) => [
    `resource.customizations.health.${[apiGroupOf(apiVersion), kind].filter(Boolean).join('_')}`,
    lua,
  ]);
  return { kind: 'ConfigMap', metadata: { name: 'argocd-cm' }, data: Object.fromEntries(scripts) };
}

/** Only the user knows the Kustomization's name, so this is for Kustomize, whose `target` overrides the one here. */
function celPatch(checks: readonly HealthCheck[]): Patch {
  const healthCheckExprs = checks.flatMap(({ apiVersion, kind, cel }) => (cel ? [{ apiVersion, kind, ...cel }] : []));
  // Flux applies no later commit while it waits, so a wait for pods that never start must end soon.
  return {
    kind: 'Kustomization',
    metadata: { name: 'any' },
    spec: { timeout: '30s', retryInterval: '5s', healthCheckExprs },
  };
}

/** By the name that `install --patch` takes. */
export function syncerPatches({ syncer, image, ownChecks }: InstallSettings): Record<string, Patch> {
  const checks = HEALTH_CHECKS.filter(({ kind }) => !ownChecks.includes(kind));
  return syncer === 'argocd'
    ? { sidecar: sidecarPatch(image), health: luaPatch(checks) }
    : { health: celPatch(checks) };
}
