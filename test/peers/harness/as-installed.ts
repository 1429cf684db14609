import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT } from '../../support/cli.js';
import { containerOf, installed, serveGit } from '../../support/installed.js';
import { parseAll } from '../../support/yaml.js';

export const LOGIN = { username: 'wavegate', password: 'a-token' };

export const example = (path): any[] => parseAll(readFileSync(join(PROJECT, 'examples', path), 'utf8'));

export const secret = (namespace, name, stringData, labels = {}) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name, namespace, labels },
  stringData,
});

/**
 * Serves a scenario's repository over HTTP, and applies what `install` prints for it. No kubelet could run the
 * Deployments, so `installed` has the arguments, environment and account for running `advance` as a process.
 */
export async function installFor({ world, namespace, repository, signal }, syncerNamespace, ...flags) {
  const remote = await serveGit(repository.remote, LOGIN);
  signal.addEventListener('abort', remote.close);
  const scope = ['--name', namespace, '--graph-namespace', namespace, '--path', 'apps'];
  const objects = await installed('--repo', remote.url, ...scope, ...flags);
  await world.plane.apply(objects.filter(({ kind }) => kind !== 'Deployment'));
  const { args, env } = containerOf(objects, `${namespace}-advance`, LOGIN);
  const kubeconfig = await world.plane.kubeconfigFor(syncerNamespace, `${namespace}-advance`);
  return { url: remote.url, objects, installed: { args, env: { ...env, KUBECONFIG: kubeconfig } } };
}
