import assert from 'node:assert/strict';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { commitChanges } from '../../../plugin/controller/commit-changes.js';
import { loadCommittedProject } from '../../../plugin/controller/projects.js';
import { Workspace } from '../../../plugin/git/workspace.js';
import { dgd, recordedFolder } from '../../support/folder.js';
import { git, run, tempFolder, wavegate, writeFiles } from '../../support/cli.js';

export const STATE = '.wavegate/default.chat/state.json';

export async function commitAll(cwd, message) {
  await git(cwd, 'add', '--all');
  await git(cwd, 'commit', '--message', message);
}

export async function repository() {
  const [cwd, remote] = [recordedFolder({ 'graph.yaml': dgd(), 'notes.txt': 'one\n' }), tempFolder()];
  await git(remote, 'init', '--bare');
  await git(cwd, 'init');
  await commitAll(cwd, 'Start');
  await git(cwd, 'remote', 'add', 'origin', remote);
  await git(cwd, 'push', '--set-upstream', 'origin', 'main');
  async function succeed(...args) {
    const { code, stderr } = await wavegate(args, { cwd });
    assert.equal(code, 0, stderr);
    return stderr;
  }
  async function fail(...args) {
    const { code, stderr } = await wavegate(args, { cwd });
    assert.equal(code, 2, stderr);
    return stderr;
  }
  async function publish(files) {
    await commitAll(writeFiles(cwd, files), 'Edit');
    await git(cwd, 'push');
  }
  const filesOn = async (branch) => (await git(remote, 'ls-tree', '-r', '--name-only', branch)).split('\n');
  const isPaused = async (branch) => JSON.parse(await git(remote, 'show', `${branch}:${STATE}`)).paused;
  return { cwd, remote, succeed, fail, publish, filesOn, isPaused };
}

export function executable(folder, name, script) {
  chmodSync(join(writeFiles(folder, { [name]: `#!/bin/sh\n${script}\n` }), name), 0o755);
  return folder;
}

export async function shallowClone(remote) {
  const clone = tempFolder();
  await git(clone, 'clone', '--depth=1', `file://${remote}`, '.');
  return clone;
}

export async function inWorkspace(folder, options, work) {
  const workspace = await Workspace.open(folder, options);
  try {
    await workspace.sync();
    return await work(workspace);
  } finally {
    workspace.close();
  }
}

/** What `advance --branch` does when no step is due. */
export const renderOnBot = (folder, out?) =>
  inWorkspace(folder, { push: true, branch: 'live', for: 'flux', out }, async (workspace) =>
    commitChanges(workspace, [await loadCommittedProject(workspace)], []),
  );

/** A PATH whose `git` is this script, in which `$REAL` is the real one. */
export async function pathWithGit(script) {
  const real = (await run('sh', ['-c', 'command -v git'])).stdout.trim();
  return `${executable(tempFolder(), 'git', `REAL="${real}"\n${script}`)}:${process.env.PATH}`;
}

export const step = (workspace, text = '') =>
  workspace.publish('A step', () => writeFiles(workspace.dir, { step: text }) && ['step']);
