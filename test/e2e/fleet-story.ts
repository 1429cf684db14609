import assert from 'node:assert/strict';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT, tempFolder, wavegate, writeFiles } from '../support/cli.js';
import { COMPONENT, POD } from './harness/kinds.js';
import { imageTagOf, isReady } from './harness/pods.js';

/** One kubeconfig with a context for each of the given ones, by name. */
export function mergedKubeconfig(files: Record<string, string>) {
  const configs = Object.entries(files).map(([name, file]) => ({ name, own: JSON.parse(readFileSync(file, 'utf8')) }));
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: configs.map(({ name, own }) => ({ ...own.clusters[0], name })),
    users: configs.map(({ name, own }) => ({ ...own.users[0], name })),
    contexts: configs.map(({ name }) => ({ name, context: { cluster: name, user: name } })),
  };
  return join(tempFolder({ kubeconfig: JSON.stringify(config) }), 'kubeconfig');
}

export const replaceIn = (folder, file, from, to) =>
  writeFiles(folder, { [file]: readFileSync(join(folder, file), 'utf8').replace(from, to) });

/** Commits examples/fleet. Its pods here run nothing, so they are not asked, and do not soak. */
export function installExample(repository, editFleet: (text: string) => string) {
  return repository.commit('Install', async (clone) => {
    cpSync(join(PROJECT, 'examples/fleet'), clone, { recursive: true });
    replaceIn(clone, 'wavegate.fleet.yaml', /[^]*/, editFleet);
    for (const folder of ['staging/chat', 'staging/code', 'production/chat', 'production/code'])
      replaceIn(clone, `envs/${folder}/wavegate.yaml`, /rollout:\n.*routable.*/, 'soakSeconds: 0\nrollout:');
    const { code, stderr } = await wavegate(['init', 'envs', '--recursive'], { cwd: clone });
    assert.equal(code, 0, stderr);
  });
}

export const upgrade = (repository, graphs, tag) =>
  repository.commit(`Upgrade to ${tag}`, (clone) => {
    const image = `image: nvcr.io/nvidia/ai-dynamo/vllm-runtime:${tag}`;
    for (const graph of graphs) replaceIn(clone, `base/${graph}/graph.yaml`, /image: \S+vllm-runtime:\S+/, image);
  });

/** Whether all workers, of one namespace if it is given, are ready and have this tag. */
export function workersRun(world, namespace, tag) {
  const workers = world.ofKind(POD, namespace).filter(({ metadata }) => metadata.labels[COMPONENT] === 'worker');
  return workers.length > 0 && workers.every((pod) => isReady(pod) && imageTagOf(pod) === tag);
}
