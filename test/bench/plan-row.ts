import assert from 'node:assert/strict';
import { graphSource } from '../e2e/harness/graph-source.js';
import { git, tempFolder, wavegate, writeFiles } from '../support/cli.js';
import { compared, execute, sideBySide, wavegateCommand, type Result } from './measure.js';

const SIZES = [100, 1000, 10_000];
const COMMANDS = {
  '`plan`, text': ['plan', '.'],
  '`plan`, JSON': ['plan', '.', '-o', 'json'],
  '`preview`': ['preview', '--base', 'HEAD~1', '--head', 'HEAD'],
};

/** A repository whose last commit upgrades one role, a replica at a time: two steps for each. */
async function upgradeOf(replicas) {
  const source = (image) => ({
    'chat.yaml': graphSource('chat', { image, roles: { decode: { replicas, surge: 1, unavailable: 0 } } }),
  });
  const top = tempFolder(source('1.3.0'));
  await execute(wavegateCommand('init', top));
  await git(top, 'init');
  await git(top, 'add', '--all');
  await git(top, 'commit', '--message', 'Add the graph');
  await git(writeFiles(top, source('1.3.1')), 'commit', '--all', '--message', 'Upgrade it');
  assert.ok((await wavegate(['plan', top])).stdout.split('\n').length > 2 * replicas, 'the steps were not listed');
  return top;
}

export async function planSize() {
  const folders: string[] = [];
  for (const replicas of SIZES) folders.push(await upgradeOf(replicas));
  const results: Result[] = [];
  for (const [name, args] of Object.entries(COMMANDS)) {
    const commands = folders.map((cwd) => ({ ...wavegateCommand(...args), cwd }));
    const times = await sideBySide(commands, 3);
    const sizes = SIZES.map((replicas, at) => ({ name: `${replicas.toLocaleString('en')} replicas`, ms: times[at] }));
    for (const at of [1, 2]) results.push(compared(`${name}, ${sizes[at].name}`, times[at], sizes[at - 1], 12));
  }
  return results;
}
