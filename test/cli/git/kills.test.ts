import assert from 'node:assert/strict';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { git, tempFolder, wavegate, writeFiles } from '../../support/cli.js';
import { pathWithGit, repository, STATE } from './repository.js';

/** Kills `pause` in its fast-forward to `$commit`, of which only `part` gets done. */
async function killPause(cwd, flags, part, env = {}) {
  const script = `[ "$1" = merge ] || exec "$REAL" "$@"\nfor commit; do :; done\n${part}\nkill -KILL $PPID`;
  const { signal } = await wavegate(['pause', ...flags], { cwd, env: { ...env, PATH: await pathWithGit(script) } });
  assert.equal(signal, 'SIGKILL');
}

const FILES_AND_INDEX = '"$REAL" read-tree -m -u HEAD $commit';
const FILES = `cp .git/index .git/copy; GIT_INDEX_FILE=.git/copy ${FILES_AND_INDEX}`;

describe('the run after one that was killed in a fast-forward', () => {
  const parts = {
    'a file removed': `rm ${STATE}`,
    'a file begun': `: > ${STATE}`,
    'the files written': FILES,
    'the files and the index written': FILES_AND_INDEX,
    'all done': '"$REAL" "$@"',
  };
  for (const [what, part] of Object.entries(parts)) {
    it(`goes on from ${what}`, async () => {
      const { cwd, succeed, publish, isPaused } = await repository();
      await git(cwd, 'mv', 'notes.txt', 'theirs.txt');
      await publish({});
      await git(cwd, 'reset', '--hard', 'HEAD~1');
      await killPause(cwd, ['--push'], part);
      await succeed('resume', '--push');
      assert.equal(await isPaused('main'), false);
      assert.equal(await git(cwd, 'status', '--short', '--branch'), '## main...origin/main');
    });
  }

  it('decides again on a step that never reached the local branch', async () => {
    const { cwd, succeed } = await repository();
    await killPause(cwd, [], FILES_AND_INDEX);
    assert.match(await succeed('resume'), /not paused/);
    assert.deepEqual([await git(cwd, 'status', '--short'), await git(cwd, 'rev-list', '--count', 'HEAD')], ['', '1']);
  });

  it("keeps the user's edits, staged or not", async () => {
    const { cwd, fail } = await repository();
    await killPause(cwd, [], FILES);
    writeFiles(cwd, { [STATE]: 'mine', 'notes.txt': '' });
    assert.match(await fail('resume'), /state.json has uncommitted changes/);
    assert.deepEqual(
      [STATE, 'notes.txt'].map((file) => readFileSync(join(cwd, file), 'utf8')),
      ['mine', ''],
    );
    await git(cwd, 'restore', STATE);
    await killPause(cwd, [], `echo mine > ${STATE}; "$REAL" add ${STATE}; "$REAL" show $commit:${STATE} > ${STATE}`);
    assert.match(await fail('resume'), /state.json has uncommitted changes/);
    assert.equal(await git(cwd, 'show', `:${STATE}`), 'mine');
  });

  for (const lock of ['.git/index.lock', '.git/refs/heads/main.lock']) {
    it(`names ${lock}, and goes on once it is deleted`, async () => {
      const { cwd, succeed, fail } = await repository();
      await killPause(cwd, [], `${FILES}; : > ${lock}`);
      assert.ok((await fail('pause')).includes(`if no Git command is running, delete ${join(cwd, lock)}`));
      rmSync(join(cwd, lock));
      assert.match(await succeed('pause'), /Committed pause/);
    });
  }

  it("removes its temporary folder, but not a live run's, nor one from another machine", async () => {
    const { cwd } = await repository();
    const TMPDIR = tempFolder();
    await killPause(cwd, [], ':', { TMPDIR });
    const [dead] = readdirSync(TMPDIR);
    const others = [
      dead.replace(/-\d+-(\w+)$/, `-${process.pid}-$1`),
      dead.replace(/-\w+/, '-0123456789ab'),
      'wavegate-Ab12Cd',
    ];
    for (const name of others) writeFiles(TMPDIR, { [`${name}/file`]: '' });
    assert.equal((await wavegate(['pause'], { cwd, env: { TMPDIR } })).code, 0);
    assert.deepEqual(readdirSync(TMPDIR).sort(), others.sort());
  });
});
