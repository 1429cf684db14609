import type { Fields } from '../base/records.js';
import type { Manifest } from '../kube/manifest.js';
import { installName, installObjectMaker, type InstallSettings } from './settings.js';

export const KUBECONFIG_KEY = 'kubeconfig';
const ACCOUNT_FOLDER = '/var/run/secrets/kubernetes.io/serviceaccount';
const OWN_FOLDER = '/etc/wavegate/hub';
const OTHERS_FOLDER = '/etc/wavegate/clusters';

/** The hub's own context, which uses the pod's account, and so needs no Secret. */
export function hubKubeconfig(settings: InstallSettings, context: string): Manifest {
  const name = 'wavegate-pod';
  const kubeconfig = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': context,
    contexts: [{ name: context, context: { cluster: name, user: name } }],
    clusters: [
      {
        name,
        cluster: { server: 'https://kubernetes.default.svc', 'certificate-authority': `${ACCOUNT_FOLDER}/ca.crt` },
      },
    ],
    users: [{ name, user: { tokenFile: `${ACCOUNT_FOLDER}/token` } }],
  };
  const data = { [KUBECONFIG_KEY]: JSON.stringify(kubeconfig) };
  return installObjectMaker(settings, 'clusters')('v1', 'ConfigMap', { data });
}

/** The first file wins, so nothing in the Secret can move the hub's context or the current one. */
export function kubeconfigMounts(settings: InstallSettings): {
  env: Record<string, string>;
  volumes: Fields[];
  volumeMounts: Fields[];
} {
  const name = installName(settings, 'clusters');
  const items = [{ key: KUBECONFIG_KEY, path: KUBECONFIG_KEY }];
  const mounts = [
    { name: 'hub', mountPath: OWN_FOLDER, source: { configMap: { name, items } } },
    { name: 'clusters', mountPath: OTHERS_FOLDER, source: { secret: { secretName: name, items, defaultMode: 0o440 } } },
  ].slice(0, settings.hub?.otherContexts.length ? 2 : 1);
  return {
    env: { KUBECONFIG: mounts.map(({ mountPath }) => `${mountPath}/${KUBECONFIG_KEY}`).join(':') },
    volumes: mounts.map(({ name, source }) => ({ name, ...source })),
    volumeMounts: mounts.map(({ name, mountPath }) => ({ name, mountPath, readOnly: true })),
  };
}

export function tokenSecretName(settings: InstallSettings): string {
  return `${installName(settings, 'advance')}-token`;
}

/** Kubernetes fills it with a token of the account, and with the cluster's CA. */
export function accountToken(settings: InstallSettings): Manifest {
  const annotations = { 'kubernetes.io/service-account.name': installName(settings, 'advance') };
  const metadata = { name: tokenSecretName(settings), annotations };
  return installObjectMaker(settings, 'advance')(
    'v1',
    'Secret',
    { type: 'kubernetes.io/service-account-token' },
    metadata,
  );
}
