import assert from 'node:assert/strict';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { entryOf, stepMessage } from '../../generators/history/step-message.js';
import { applyState, passTime, steadyCluster } from '../../generators/planner/cluster-model.js';
import { resolveRollout } from '../../generators/project/rollout.js';
import { nextChange } from '../../generators/rollout/next-change.js';
import { commitChanges } from '../../plugin/controller/commit-changes.js';
import { loadCommittedProject } from '../../plugin/controller/projects.js';
import { git, tempFolder, wavegate, writeFiles } from '../support/cli.js';
import { dgd, recordedFolder, steps, UNWATCHED } from '../support/folder.js';
import { commitAll, inWorkspace, repository, shallowClone } from './git/repository.js';

/** Commits steps as `advance` would on a cluster that is at the ledger's counts. */
const roll = (folder, most, options = {}) =>
  inWorkspace(folder, options, async (workspace) => {
    let [project, model]: any[] = [await loadCommittedProject(workspace)];
    for (let taken = 0; taken < most;) {
      const rollout = resolveRollout(project.graphs[0], project.config);
      model ??= steadyCluster(rollout.state, rollout.goal.soakSeconds);
      const { change } = nextChange(project, project.graphs[0], rollout, model, UNWATCHED);
      model = change ? applyState(model, change.ledger!.state) : passTime(model, rollout.goal.soakSeconds)?.cluster;
      if (!model) return;
      if (!change) continue;
      [project] = (await commitChanges(workspace, [project], [{ ...change, path: project.path }]))!;
      taken++;
    }
  });

async function history(cwd, ...args) {
  const { code, stdout, stderr } = await wavegate(['history', ...args], { cwd });
  assert.equal(code, 0, stderr);
  return args.includes('json') ? JSON.parse(stdout).graphs : stdout + stderr;
}

const edit = (cwd, files, subject) => commitAll(writeFiles(cwd, files), subject);
const told = ({ rollouts }) => rollouts.map(({ change, outcome, source }) => [change, outcome, source?.subject]);

describe('history', () => {
  it('tells what rolled, who asked, who paused it and how it ended', async () => {
    const { cwd, succeed } = await repository();
    writeFiles(cwd, { 'graph.yaml': dgd({ tag: '1.4.0' }) });
    await git(cwd, 'commit', '--all', '--author=Ada\x1b[2J\u009b <ada@example.com>', '--message=Upgrade\x1b[2J');
    await edit(cwd, { 'graph.yaml': `${dgd({ tag: '1.4.0' })}\n# later\n` }, 'Comment');
    await roll(cwd, 1);
    await succeed('pause', '--reason', 'a demo\n\nWavegate-Step: abort default/chat folder=. before= after=');
    await succeed('abort');
    await roll(cwd, Infinity);
    assert.equal(await git(cwd, 'log', '-1', '--format=%s'), 'wavegate: settle default/chat: went back to 1.3.0');
    const text = await history(cwd, '--since', '1h', '--graph', 'chat');
    assert.match(text, /^default\/chat\n {2}\S+ \S+Z {2}1\.3\.0 -> 1\.4\.0: aborted after \d+ s\n/);
    assert.match(
      text,
      /source \w{8} Ada\uFFFD\[2J\uFFFD: Upgrade\uFFFD\[2J\n.*pause by .*: a demo .*\n.*abort by .*\n$/,
    );
    assert.doesNotMatch((await wavegate(['history', '-o', 'json'], { cwd })).stdout, /[^\P{Cc}\n]/u);
    assert.match(await history(cwd, '--since', '2090-01-01'), /^No rollout is recorded/);
  });

  it("reads the fleet's branch of the remote, and names an edit of a base for each folder", async () => {
    const { cwd, remote, publish } = await repository();
    const overlay = recordedFolder({ 'graph.yaml': dgd() });
    const files = { 'base/graph.yaml': dgd(), 'base/kustomization.yaml': 'resources: [graph.yaml]' };
    for (const name of ['envs/a', 'envs/b c']) {
      cpSync(join(overlay, '.wavegate'), join(cwd, name, '.wavegate'), { recursive: true });
      files[`${name}/kustomization.yaml`] = 'resources: [../../base]';
    }
    await publish({ ...files, 'wavegate.fleet.yaml': 'branch: live' });
    const bot = { push: true, branch: 'live' };
    await roll(join(cwd, 'envs/a'), 0, bot);
    await edit(cwd, { 'base/graph.yaml': dgd({ tag: '1.4.0' }) }, 'Upgrade the base');
    await publish({ 'notes.txt': '1.4.0' });
    for (const name of ['envs/a', 'envs/b c']) await roll(join(cwd, name), 1, bot);
    const clone = await shallowClone(remote);
    assert.match((await wavegate(['history'], { cwd: clone })).stderr, /has no branch live: add --remote/);
    const graphs = await history(clone, 'envs', '--recursive', '--remote', '-o', 'json');
    const expected = [['1.3.0 -> 1.4.0', 'under way', 'Upgrade the base']];
    assert.deepEqual(
      graphs.map((graph) => [graph.folder, told(graph)]),
      [
        ['envs/a', expected],
        ['envs/b c', expected],
      ],
    );
    assert.deepEqual(await history(cwd, 'envs/a', '-o', 'json'), graphs.slice(0, 1));
  });

  it('keeps every graph of a commit whose message is more than an argument may hold', async () => {
    const { cwd } = await repository();
    const [change] = steps(
      writeFiles(recordedFolder({ 'graph.yaml': dgd() }), { 'graph.yaml': dgd({ tag: '1.4.0' }) }),
    );
    const entries = Array.from({ length: 1000 }, (_, at) => entryOf({ ...change, path: `envs/${at}` }));
    const { text, trailers } = stepMessage(entries);
    assert.ok(text.length + trailers.join().length > 128 * 1024);
    await inWorkspace(cwd, {}, (workspace) =>
      workspace.publish(text, () => writeFiles(workspace.dir, { step: '' }) && ['step'], [], trailers),
    );
    assert.equal((await git(cwd, 'log', '-1', '--format=%(trailers:key=Wavegate-Step)')).split('\n').length, 1000);
    const graphs = await history(cwd, '--recursive', '-o', 'json');
    assert.deepEqual(graphs.flatMap(told), Array(1000).fill(['1.3.0 -> 1.4.0', 'under way', undefined]));
  });

  it('reads the commits of release 0.1.0, and a rollout that a later release ends', async () => {
    const { cwd } = await repository();
    async function rollAsReleased(tag, most) {
      await edit(cwd, { 'graph.yaml': dgd({ tag }) }, `Use ${tag}`);
      for (const { action, summary, evidence, ledger } of steps(cwd)) {
        const line = `${action} default/chat: ${summary}`;
        const body = [`${line} (sequence ${ledger!.state.sequence})`, ...evidence.map((fact) => `- ${fact}`)];
        await commitAll(cwd, `wavegate: ${line}\n\n${body.join('\n')}`);
        if (--most === 0) return;
      }
    }
    await rollAsReleased('1.4.0', 1);
    await rollAsReleased('1.3.0', Infinity);
    await rollAsReleased('1.5.0', Infinity);
    await rollAsReleased('1.6.0', 3);
    await roll(cwd, Infinity);
    assert.deepEqual(told((await history(cwd, '-o', 'json'))[0]), [
      ['1.3.0 -> 1.4.0', 'reverted', 'Use 1.4.0'],
      ['1.3.0 -> 1.5.0', 'done', 'Use 1.5.0'],
      ['1.5.0 -> 1.6.0', 'done', 'Use 1.6.0'],
    ]);
  });

  it('refuses bad input with one error and no output', async () => {
    const { cwd } = await repository();
    const refusals: [string[], RegExp][] = [
      [['--since', 'soon'], /--since soon: give a span/],
      [['--since', '3mo'], /--since 3mo: give a span/],
      [['--graph', 'chta'], /--graph chta: no such graph/],
      [['--remote', '--branch', 'nope'], /the remote has no branch nope/],
      [['nowhere'], /nowhere: no such folder/],
      [[tempFolder()], /must be in a Git work tree/],
    ];
    for (const [args, message] of refusals) {
      const { code, stdout, stderr } = await wavegate(['history', ...args], { cwd });
      assert.deepEqual([code, stdout, stderr.match(/^error/gm).length], [2, '', 1]);
      assert.match(stderr, message);
    }
    assert.match(await history(cwd, '--graph', 'default/chat', '--since', 'last week'), /^No rollout is recorded/);
  });
});
