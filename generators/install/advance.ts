import type { Manifest } from '../kube/manifest.js';
import { kubeconfigMounts } from './clusters.js';
import { deploymentSpec, LISTEN_ADDRESS, SECRET_FOLDER } from './pod.js';
import { installName, installObjectMaker, type FollowedRepository, type InstallSettings } from './settings.js';

export const NOTIFY_URL_KEY = 'notifyUrl';

function advanceArguments(
  { syncer, namespace, prometheus, notifies }: InstallSettings,
  { url, ref, path, branch, fleet }: FollowedRepository,
): string[] {
  return [
    'advance',
    path,
    '--recursive',
    '--watch',
    '--push',
    `--repo=${url}`,
    `--ref=${ref}`,
    ...(branch === undefined ? [] : [`--branch=${branch}`]),
    ...(fleet === undefined ? [] : [`--fleet=${fleet}`]),
    syncer === 'argocd' ? `--argocd-namespace=${namespace}` : '--for=flux',
    ...(prometheus ?? []).map((value) => `--prometheus=${value}`),
    ...(notifies ? [`--notify-url-file=${SECRET_FOLDER}/${NOTIFY_URL_KEY}`] : []),
    `--metrics-address=${LISTEN_ADDRESS}`,
  ];
}

/** It needs no leader election: pushes are fast-forward only, so of two pods that decide at once, one decides again. */
export function advanceDeployment(settings: InstallSettings, repository: FollowedRepository): Manifest {
  const spec = deploymentSpec(settings, {
    component: 'advance',
    repository,
    args: advanceArguments(settings, repository),
    ...(settings.hub && kubeconfigMounts(settings)),
    podFields: { serviceAccountName: installName(settings, 'advance') },
  });
  return installObjectMaker(settings, 'advance')('apps/v1', 'Deployment', { spec });
}
