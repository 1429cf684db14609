import { writeYaml } from '../base/yaml-writer.js';
import type { Manifest } from '../kube/manifest.js';
import { advanceDeployment } from './advance.js';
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
  const { repository, policy } = settings;
  const patches = Object.entries(syncerPatches(settings)).map(([name, patch]) => [name, writeYaml(patch)]);
  const objects = [installObjectMaker(settings, 'patches')('v1', 'ConfigMap', { data: Object.fromEntries(patches) })];
  if (policy) objects.push(...sequencePolicy(settings));
  if (!repository) return objects;
  if (policy) objects.push(...advancePolicy(settings));
  objects.push(...advanceAccess(settings), advanceDeployment(settings, repository));
  if (hasGenerator(settings)) objects.push(...generatorObjects(settings, repository));
  return objects;
}

export function neededSecrets(settings: InstallSettings): NeededSecret[] {
  if (!settings.repository) return [];
  const { keys } = gitAccessTo(settings.repository, 'advance');
  const secrets = [{ name: installName(settings, 'advance'), keys, purpose: 'to push to the repository' }];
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
