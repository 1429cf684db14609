import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { PushConflict, Workspace } from '../../../plugin/git/workspace.js';
import { dgd, load } from '../../support/folder.js';
import { git, tempFolder, wavegate, writeFiles } from '../../support/cli.js';
import { commitAll, renderOnBot, repository, STATE } from './repository.js';

// `pause` and `resume` commit exactly as `advance` does, and need no cluster.

describe('committing to a ledger', () => {
  it("neither commits nor discards the user's staged, changed and untracked files", async () => {
    const { cwd, succeed } = await repository();
    await git(writeFiles(cwd, { 'staged.txt': 'new' }), 'add', 'staged.txt');
    writeFiles(cwd, { 'notes.txt': 'two\n', 'untracked.txt': 'new', 'graph.yaml': 'half: [written' });
    const before = await git(cwd, 'status', '--porcelain');
    assert.match(await succeed('pause'), /only committed files count/);
    assert.equal(
      await git(cwd, 'show', '--name-only', '--format=%s'),
      `wavegate: pause default/chat: hold its counts\n\n${STATE}`,
    );
    assert.equal(await git(cwd, 'status', '--porcelain'), before);
    assert.equal(readFileSync(join(cwd, 'notes.txt'), 'utf8'), 'two\n');
  });

  it('commits nothing on a dry run, when nothing would change, or for an unknown graph', async () => {
    const { cwd, succeed, fail } = await repository();
    assert.match(await succeed('pause', '--dry-run'), /Would commit pause/);
    assert.match(await succeed('resume'), /not paused/);
    assert.match(await fail('pause', '--graph', 'chta'), /no such graph; this folder has default\/chat/);
    assert.equal(await git(cwd, 'rev-list', '--count', 'HEAD'), '1');
  });

  it('builds on what the remote has, and brings the checkout along', async () => {
    const { cwd, succeed, publish, isPaused } = await repository();
    await publish({ 'notes.txt': 'theirs\n' });
    await git(cwd, 'reset', '--hard', 'HEAD~1');
    await succeed('pause', '--push');
    assert.deepEqual([await isPaused('main'), load(cwd).graphs[0].ledger!.state.paused], [true, true]);
    assert.equal(readFileSync(join(cwd, 'notes.txt'), 'utf8'), 'theirs\n');
  });

  it("never pushes the user's own commits, nor works from a ledger that is not committed", async () => {
    const { cwd, remote, fail } = await repository();
    await commitAll(writeFiles(cwd, { 'notes.txt': 'private\n' }), 'Not ready');
    assert.match(await fail('pause', '--push'), /push them first/);
    assert.equal(await git(remote, 'rev-list', '--count', 'main'), '1');
    rmSync(join(cwd, STATE));
    assert.match(await fail('pause'), /state.json has uncommitted changes/);
  });

  it('sees the files that a sparse checkout leaves out, and refuses a submodule in the source', async () => {
    const { cwd, remote, succeed, fail, filesOn } = await repository();
    const files = await filesOn('main');
    await git(cwd, 'sparse-checkout', 'set', '--no-cone', '/notes.txt');
    await succeed('pause', '--push');
    assert.deepEqual(await filesOn('main'), files);
    await git(cwd, 'sparse-checkout', 'disable');
    await git(cwd, '-c', 'protocol.file.allow=always', 'submodule', 'add', remote, 'vendor');
    await commitAll(cwd, 'Add a submodule');
    assert.match(await fail('resume'), /vendor is a submodule/);
  });

  it('asks for a branch when none is checked out, and takes it from --ref', async () => {
    const { cwd, succeed, fail, isPaused } = await repository();
    await git(cwd, 'checkout', '--detach');
    assert.match(await fail('pause', '--push'), /no branch is checked out/);
    await succeed('pause', '--push', '--ref', 'main');
    assert.equal(await isPaused('main'), true);
  });

  it("reads files as the syncer does, whatever the user's line endings", async () => {
    const { cwd } = await repository();
    await git(cwd, 'config', 'core.autocrlf', 'true');
    const workspace = await Workspace.open(cwd, {});
    await workspace.sync();
    assert.equal(readFileSync(join(workspace.dir, 'notes.txt'), 'utf8'), 'one\n');
    workspace.close();
  });

  it('brings along another work tree that has the branch checked out', async () => {
    const { cwd } = await repository();
    const linked = join(tempFolder(), 'linked');
    await git(cwd, 'worktree', 'add', '--detach', linked);
    assert.equal((await wavegate(['pause', '--ref', 'main'], { cwd: linked })).code, 0);
    assert.deepEqual([await git(cwd, 'status', '--porcelain'), load(cwd).graphs[0].ledger!.state.paused], ['', true]);
  });

  for (const push of [false, true]) {
    it(`does not bring back a commit that was dropped ${push ? 'from the remote' : 'locally'} meanwhile`, async () => {
      const { cwd, publish } = await repository();
      await publish({ 'notes.txt': 'a mistake\n' });
      const workspace = await Workspace.open(cwd, { push });
      await workspace.sync();
      await git(cwd, 'reset', '--hard', 'HEAD~1');
      await git(cwd, 'push', '--force');
      const write = () => writeFiles(workspace.dir, { step: '' }) && ['step'];
      await assert.rejects(workspace.publish('A step', write), PushConflict);
      workspace.close();
    });
  }

  describe("on a bot's branch", () => {
    const onBot = ['--push', '--branch', 'live'];

    it('commits the ledger and the output together, follows the source, and leaves its branch alone', async () => {
      const { cwd, remote, succeed, publish, isPaused } = await repository();
      await renderOnBot(cwd);
      await publish({ 'graph.yaml': dgd({ frontendTag: '1.4.0' }) });
      await succeed('pause', ...onBot);
      assert.deepEqual([await isPaused('main'), await isPaused('live')], [false, true]);
      const frontend = await git(remote, 'show', 'live:rendered/deployment_default_chat-frontend.yaml');
      assert.match(frontend, /substitute: disabled[^]*frontend:1.4.0/);
      const copied = await git(
        remote,
        'log',
        '-1',
        '--format=%(trailers:key=Wavegate-Source-Commit,valueonly)',
        'live',
      );
      assert.equal(copied.trim(), await git(remote, 'rev-parse', 'main'));
    });

    it("takes a ledger that is new on the source's branch, and keeps the output of other folders", async () => {
      const { cwd, succeed, publish, filesOn, isPaused } = await repository();
      await renderOnBot(cwd, 'out/first');
      await succeed('pause', ...onBot, '--out', 'out/first');
      await succeed('init', writeFiles(join(cwd, 'second'), { 'graph.yaml': dgd({ name: 'other' }) }));
      await publish({});
      await renderOnBot(join(cwd, 'second'), 'out/second');
      const files = await filesOn('live');
      const indexes = files.filter((file) => file.endsWith('kustomization.yaml'));
      assert.deepEqual(indexes, ['out/first/kustomization.yaml', 'out/second/kustomization.yaml']);
      assert.ok(files.includes('second/.wavegate/default.other/state.json'));
      assert.equal(await isPaused('live'), true);
    });

    it('does not claim a pause of a ledger that nothing follows', async () => {
      const { cwd, fail } = await repository();
      assert.match(await fail('pause', ...onBot), /there is no branch live/);
      await renderOnBot(cwd);
      assert.match(await fail('pause', '--push'), /the ledger that moves is on origin\/live/);
    });

    it("refuses somebody's own branch, the source's branch and an --out that holds the source", async () => {
      const { cwd, succeed, fail } = await repository();
      await git(cwd, 'branch', 'feature');
      await succeed('pause');
      assert.match(await fail('pause', '--ref', 'feature', '--branch', 'main'), /a branch that Wavegate did not make/);
      assert.match(await fail('pause', '--branch', 'main'), /holds the source/);
      assert.match(await fail('pause', '--out', '.'), /a folder of its own/);
    });
  });
});
