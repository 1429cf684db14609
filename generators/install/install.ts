import { writeYaml } from '../base/yaml-writer.js';
import type { Manifest } from '../kube/manifest.js';
import { advanceDeployment, NOTIFY_URL_KEY } from './advance.js';
import { accountToken, hubKubeconfig, KUBECONFIG_KEY } from './clusters.js';
import { generatorObjects, TOKEN_KEY } from './generator.js';
import { syncerPatches } from './patches.js';
import { gitAccessTo } from './pod.js';
import { advancePolicy, sequencePolicy } from './policies.js';
import { advanceAccess } from './rbac.js';
import { installName, installObjectMaker, type InstallSettings } from './settings.js';

export interface NeededSecret {
  readonly name: string;
  readonly keys: readonly string[];
  readonly purpose: string;
}

function hasGenerator({ syncer, generator }: InstallSettings): boolean {
  return syncer === 'argocd' && generator;
}

/** Every object is Wavegate's own, so applying them harms nothing. The syncer's patches ride along in a ConfigMap. */
export function installObjects(settings: InstallSettings): Manifest[] {
  const { repository, policy, hub } = settings;
  const patches = Object.entries(syncerPatches(settings)).map(([name, patch]) => [name, writeYaml(patch)]);
  const objects = [installObjectMaker(settings, 'patches')('v1', 'ConfigMap', { data: Object.fromEntries(patches) })];
  if (policy && settings.hasGraphs) objects.push(...sequencePolicy(settings));
  if (!repository) return objects;
  if (policy && settings.hasSyncer) objects.push(...advancePolicy(settings));
  if (hub) objects.push(hubKubeconfig(settings, hub.context));
  objects.push(...advanceAccess(settings), advanceDeployment(settings, repository));
  if (hasGenerator(settings)) objects.push(...generatorObjects(settings, repository));
  return objects;
}

/** For a cluster that `advance` reaches from the hub. Nothing runs there. */
export function clusterObjects(settings: InstallSettings): Manifest[] {
  const policies = [...sequencePolicy(settings), ...(settings.hasSyncer ? advancePolicy(settings) : [])];
  return [...(settings.policy ? policies : []), ...advanceAccess(settings), accountToken(settings)];
}

export function neededSecrets(settings: InstallSettings): NeededSecret[] {
  if (!settings.repository) return [];
  const keys = [...gitAccessTo(settings.repository, 'advance').keys, ...(settings.notifies ? [NOTIFY_URL_KEY] : [])];
  const toPush = `to push to the repository${settings.notifies ? ', and to post notifications' : ''}`;
  const secrets = [{ name: installName(settings, 'advance'), keys, purpose: toPush }];
  const contexts = settings.hub?.otherContexts.join(', ');
  const toClusters = `with the contexts ${contexts}; \`install --cluster CONTEXT\` prints each one's account`;
  if (contexts) secrets.push({ name: installName(settings, 'clusters'), keys: [KUBECONFIG_KEY], purpose: toClusters });
  if (!hasGenerator(settings)) return secrets;
  const purpose = "to read the repository, and for Argo CD's requests; label it app.kubernetes.io/part-of=argocd";
  return [
    ...secrets,
    {
      name: installName(settings, 'generator'),
      keys: [...gitAccessTo(settings.repository, 'generator').keys, TOKEN_KEY],
      purpose,
    },
  ];
}
