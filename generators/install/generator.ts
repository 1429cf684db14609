import { sha256 } from '../base/digest.js';
import type { Manifest } from '../kube/manifest.js';
import { deploymentSpec, HTTP_PORT, LISTEN_ADDRESS, SECRET_FOLDER } from './pod.js';
import {
  installLabels,
  installName,
  installObjectMaker,
  type FollowedRepository,
  type InstallSettings,
} from './settings.js';

const CONFIG_FOLDER = '/etc/wavegate/config';
const CONFIG_KEY = 'generator.json';
export const TOKEN_KEY = 'token';

/** The ApplicationSet generator. It reads Git alone, so its pod has no access to the cluster. */
export function generatorObjects(settings: InstallSettings, repository: FollowedRepository): Manifest[] {
  const object = installObjectMaker(settings, 'generator');
  const name = installName(settings, 'generator');
  const config = JSON.stringify({ repositories: [{ url: repository.url, fleet: repository.fleet }] });
  const spec = deploymentSpec(settings, {
    component: 'generator',
    repository,
    args: [
      'serve',
      `--config=${CONFIG_FOLDER}/${CONFIG_KEY}`,
      `--token-file=${SECRET_FOLDER}/${TOKEN_KEY}`,
      `--listen=${LISTEN_ADDRESS}`,
    ],
    // The configuration is read at the start, so a change to it must replace the pod.
    annotations: { 'wavegate.dev/config': sha256(config) },
    volumes: [{ name: 'config', configMap: { name, items: [{ key: CONFIG_KEY, path: CONFIG_KEY }] } }],
    volumeMounts: [{ name: 'config', mountPath: CONFIG_FOLDER, readOnly: true }],
    podFields: { automountServiceAccountToken: false },
  });
  const data = {
    // Argo CD reads these three. Its token is a reference to a Secret's key.
    baseUrl: `http://${name}.${settings.namespace}.svc:${HTTP_PORT}`,
    token: `$${name}:${TOKEN_KEY}`,
    requestTimeout: '120',
    [CONFIG_KEY]: config,
  };
  const ports = [{ name: 'http', port: HTTP_PORT, targetPort: 'http' }];
  return [
    object('v1', 'ConfigMap', { data }),
    object('v1', 'Service', { spec: { selector: installLabels(settings, 'generator'), ports } }),
    object('apps/v1', 'Deployment', { spec }),
  ];
}
