import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { git, run, tempFolder, wavegate, writeFiles } from '../../support/cli.js';
import { dgd } from '../../support/folder.js';
import { commitAll, inWorkspace, renderOnBot, repository, shallowClone, STATE, step } from './repository.js';

const ON_BOT = { push: true, branch: 'live' };
const PAUSE = ['pause', '--push', '--branch', 'live'];
/** Release 0.1.0 names no commit of the source, and makes it a parent instead. */
const AS_RELEASED = 'wavegate: a step\n\nWavegate-Source: main:.';
const OTHER_LEDGER = 'other/.wavegate/default.other';

async function squash(cwd, ...parent) {
  await git(cwd, 'reset', '--hard', await git(cwd, 'commit-tree', ...parent, '-m', 'Squashed', 'HEAD:'));
  await git(cwd, 'push', '--force');
}

/** The bot has paused `chat`, rendered two folders, and removed the ledger of `other`, which the source still has. */
async function busyRepository() {
  const repo = await repository();
  const { cwd, succeed, publish } = repo;
  await succeed('init', writeFiles(join(cwd, 'other'), { 'graph.yaml': dgd({ name: 'other' }) }));
  await publish({ 'base/kustomization.yaml': 'resources: []\n' });
  await renderOnBot(join(cwd, 'other'), 'out/other');
  rmSync(join(cwd, 'other/graph.yaml'));
  await publish({});
  await inWorkspace(cwd, ON_BOT, (workspace) =>
    workspace.publish('Remove other', () => {
      rmSync(join(workspace.dir, OTHER_LEDGER), { recursive: true });
      return [OTHER_LEDGER];
    }),
  );
  await succeed(...PAUSE);
  return repo;
}

/** Renders on the bot's branch, and gives what it then has of ledgers and of folders with an index. */
async function goOn({ filesOn }, clone) {
  await renderOnBot(clone);
  return (await filesOn('live')).filter((file) => /(state.json|kustomization.yaml)$/.test(file));
}

const KEPT = [STATE, 'out/other/kustomization.yaml', 'rendered/kustomization.yaml'];

describe("a bot's branch", () => {
  const histories = {
    'has moved': (cwd) => git(cwd, 'push'),
    'was squashed': (cwd) => squash(cwd),
    'was rewritten after its first commit': (cwd) => squash(cwd, '-p', 'HEAD~3'),
  };
  for (const [what, push] of Object.entries(histories)) {
    it(`goes on from a shallow clone once the source ${what}, with its own ledgers and any new one`, async () => {
      const repo = await busyRepository();
      const { cwd, remote, succeed, publish, isPaused } = repo;
      await succeed('init', writeFiles(join(cwd, 'third'), { 'graph.yaml': dgd({ name: 'third' }) }));
      await git(cwd, 'rm', '-r', 'base');
      await commitAll(cwd, 'Add a graph');
      await push(cwd);
      const expected = [...KEPT, 'third/.wavegate/default.third/state.json'];
      assert.deepEqual(await goOn(repo, await shallowClone(remote)), expected);
      await publish({ 'notes.txt': 'two\n' });
      assert.deepEqual(await goOn(repo, await shallowClone(remote)), expected);
      assert.equal(await isPaused('live'), true);
    });
  }

  for (const isSquashed of [false, true]) {
    it(`leaves out a removed ledger that a ${isSquashed ? 'rewritten' : 'rewound'} source has again`, async () => {
      const repo = await busyRepository();
      const { cwd, remote, publish } = repo;
      await git(cwd, 'rm', '-r', 'other', 'base');
      await publish({});
      await renderOnBot(cwd);
      await git(cwd, 'reset', '--hard', 'HEAD~1');
      await (isSquashed ? squash(cwd) : git(cwd, 'push', '--force'));
      assert.deepEqual(await goOn(repo, cwd), [...KEPT, 'base/kustomization.yaml'].sort());
      await git(cwd, 'rm', '-r', 'base');
      await publish({});
      assert.deepEqual(await goOn(repo, await shallowClone(remote)), KEPT);
    });
  }

  it('goes on from a clone that is older than the rewrite, where the source itself takes no commit', async () => {
    const { cwd, remote, isPaused } = await repository();
    const older = tempFolder();
    await git(older, 'clone', remote, '.');
    await squash(cwd);
    assert.match((await wavegate(['pause', '--push'], { cwd: older })).stderr, /main was rewritten on the remote/);
    await renderOnBot(older);
    assert.equal((await wavegate(PAUSE, { cwd: older })).code, 0);
    assert.equal(await isPaused('live'), true);
    await commitAll(writeFiles(older, { 'notes.txt': 'private\n' }), 'Not ready');
    assert.match((await wavegate(PAUSE, { cwd: older })).stderr, /push them first/);
  });

  it('goes on from a merge commit of release 0.1.0', async () => {
    const repo = await busyRepository();
    const merge = await git(repo.remote, 'commit-tree', '-p', 'live', '-p', 'main', '-m', AS_RELEASED, 'live:');
    await git(repo.remote, 'branch', '--force', 'live', merge);
    await git(repo.cwd, 'rm', '-r', 'base');
    await repo.publish({});
    assert.deepEqual(await goOn(repo, repo.cwd), KEPT);
  });

  it('has no merge, starts no CI, and takes no commit for a change elsewhere', async () => {
    const { cwd, remote, publish } = await busyRepository();
    const render = () => renderOnBot(join(cwd, 'third'));
    await publish({ 'third/graph.yaml': dgd({ name: 'third' }) });
    assert.ok(await render());
    await publish({ 'README.md': 'Elsewhere' });
    assert.equal(await render(), undefined);
    assert.equal(await git(remote, 'rev-list', '--merges', 'live'), '');
    assert.equal(
      await git(remote, 'rev-list', '--invert-grep', '--fixed-strings', '--grep=[skip ci]', 'main..live'),
      '',
    );
  });

  it('says what is missing where its own history is cut off, or gone', async () => {
    const { cwd, remote, publish, fail } = await repository();
    await renderOnBot(cwd);
    await publish({ 'notes.txt': 'two\n' });
    const clone = await shallowClone(remote);
    await git(clone, 'fetch', '--depth=1', 'origin', 'live:live');
    assert.match((await wavegate(['pause', '--branch', 'live'], { cwd: clone })).stderr, /git fetch --unshallow/);
    const orphan = await git(remote, 'commit-tree', '-m', AS_RELEASED, 'live:');
    await git(remote, 'branch', '--force', 'live', orphan);
    assert.match(await fail(...PAUSE), /has lost the history .* `wavegate adopt`/);
  });
});

describe('the time of a step', () => {
  it("is our own commit's only for the files that it changed, and until another writer changes them", async () => {
    const { cwd } = await repository();
    async function pushAt(seconds, files) {
      await git(cwd, 'pull');
      await git(writeFiles(cwd, files), 'add', '--all');
      const commit = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '-m', 'Edit'];
      await run('git', commit, { cwd, env: { GIT_COMMITTER_DATE: `${seconds} +0000` } });
      await git(cwd, 'push');
    }
    await pushAt(1_000_000_000, { 'notes.txt': 'two\n' });
    await inWorkspace(cwd, { push: true }, async (workspace) => {
      await step(workspace, 'ours');
      const ours = Number(await git(cwd, 'log', '-1', '--format=%ct', workspace.sourceTip)) * 1000;
      assert.deepEqual([await workspace.committedAt('step'), await workspace.committedAt('notes.txt')], [ours, 1e12]);
      await pushAt(4_000_000_000, { step: 'theirs' });
      await workspace.sync();
      assert.equal(await workspace.committedAt('step'), 4e12);
    });
  });

  it('is not that of the one commit in a shallow clone', async () => {
    const { cwd, remote } = await repository();
    const steppedAt = Number(await git(cwd, 'log', '--format=%ct')) * 1000;
    const later = [
      '-c',
      'user.name=Test',
      '-c',
      'user.email=test@example.com',
      'commit',
      '--allow-empty',
      '-m',
      'Later',
    ];
    await run('git', later, { cwd, env: { GIT_COMMITTER_DATE: '4000000000 +0000' } });
    await git(cwd, 'push');
    const timeIn = (workspace) => workspace.committedAt(STATE);
    assert.equal(await inWorkspace(await shallowClone(remote), { push: true }, timeIn), steppedAt);
  });
});
