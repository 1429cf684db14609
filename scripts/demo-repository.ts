import { mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { FLEET_FILE } from '../generators/config/fleet-config.js';
import { firstLedger } from '../generators/project/rollout.js';
import { writeLedger } from '../plugin/folder/ledger-store.js';
import { loadProject } from '../plugin/folder/load-project.js';
import { gitIn } from '../plugin/git/git.js';

/** On the model, a worker with this tag never starts. */
export const BROKEN_TAG = '1.4.0-rc1';

const CANARY = `rollout:
  steps: [{replicas: 1, holdSeconds: 45}]
  checks: [{compare: errors, maxIncrease: 0.01}, {compare: ttft, maxRatio: 1.5}, {compare: itl, maxRatio: 1.5}]
`;
const FLEET = `version: 1
groups:
  - {name: staging, path: staging}
  - {name: prod, path: prod, gpus: 38}
`;

/** By folder. Those of a pool take their turns in this order. */
const GRAPHS: Record<string, { example: string; gpus?: number; settings?: string }> = {
  'prod/assistant': { example: 'disaggregated' },
  'prod/chat': { example: 'chat', settings: CANARY },
  'prod/summarise': { example: 'chat', gpus: 2 },
  'staging/chat': { example: 'chat' },
  'staging/coder': { example: 'chat', settings: 'deadlineSeconds: 1\n' },
};

/** Commits a new image for the workers of these folders. */
export async function upgrade(top: string, folders: readonly string[], tag: string): Promise<void> {
  for (const file of folders.map((folder) => join(top, folder, 'graph.yaml')))
    writeFileSync(file, readFileSync(file, 'utf8').replace(/vllm-runtime:\S+/g, `vllm-runtime:${tag}`));
  await gitIn(top)('commit', '--message', `Upgrade vLLM to ${tag}`, '--', ...folders);
}

/** A new repository with a small fleet, recorded as `init` would. Gives its folder. */
export async function createFleetRepository(): Promise<string> {
  const top = realpathSync(mkdtempSync(join(tmpdir(), 'wavegate-demo-')));
  writeFileSync(join(top, FLEET_FILE), FLEET);
  for (const [folder, { example, gpus = 1, settings = '' }] of Object.entries(GRAPHS)) {
    const [namespace, name] = folder.split('/');
    const graph = readFileSync(new URL(`../examples/${example}/graph.yaml`, import.meta.url), 'utf8');
    mkdirSync(join(top, folder), { recursive: true });
    writeFileSync(
      join(top, folder, 'graph.yaml'),
      graph.replace('name: chat', `name: ${name}`).replace('gpu: 1', `gpu: ${gpus}`),
    );
    writeFileSync(join(top, folder, 'wavegate.yaml'), `namespace: ${namespace}\nsoakSeconds: 0\n${settings}`);
    const project = loadProject(folder, { cwd: top });
    for (const each of project.graphs) writeLedger(project.ledgerDir, firstLedger(project, each));
  }
  const git = gitIn(top);
  await git('init', '--initial-branch=main');
  const settings = { 'user.name': 'Demo', 'user.email': 'demo@example.com', 'commit.gpgSign': 'false' };
  for (const setting of Object.entries(settings)) await git('config', ...setting);
  await git('add', '--all');
  await git('commit', '--message', 'Serve five models');
  return top;
}
