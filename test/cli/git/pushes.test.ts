import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { openSource } from '../../../plugin/controller/open-source.js';
import { PushRefused } from '../../../plugin/git/push-refused.js';
import { PushConflict } from '../../../plugin/git/workspace.js';
import { git, tempFolder, wavegate, writeFiles } from '../../support/cli.js';
import { executable, inWorkspace, pathWithGit, repository, shallowClone, step } from './repository.js';

const failureOf = (cwd, text = '') =>
  inWorkspace(cwd, { push: true }, (workspace) => step(workspace, text).then(assert.fail, (error) => error));

describe('a push that fails', () => {
  it("is refused in the hook's words, which are the same for every commit", async () => {
    const { cwd, remote } = await repository();
    const script = String.raw`read old new ref; printf "\033[31m$new: ask https://bot:hunter2@git.test\n\n"; exit 1`;
    executable(remote, 'hooks/pre-receive', script);
    for (const text of ['one', 'two']) {
      const error = await failureOf(cwd, text);
      assert.ok(error instanceof PushRefused);
      assert.equal(
        error.message,
        'the remote refused the push to main (…: ask https://***@git.test; pre-receive hook declined): allow Wavegate to push there, or use --branch with a branch that it may push to (`branch` in wavegate.fleet.yaml sets it for every command)',
      );
    }
  });

  for (const [status, isRefusal] of [
    [403, true],
    [503, false],
  ] as const) {
    it(`is ${isRefusal ? '' : 'not '}refused by HTTP ${status}`, async () => {
      const { cwd } = await repository();
      const server = createServer((_request, response) => response.writeHead(status).end());
      await once(server.listen(0, '127.0.0.1').unref(), 'listening');
      await git(
        cwd,
        'config',
        'remote.origin.pushurl',
        `http://bot:hunter2@127.0.0.1:${(server.address() as any).port}/r`,
      );
      const error = await failureOf(cwd);
      server.close();
      assert.equal(error instanceof PushRefused, isRefusal);
      assert.match(error.message, new RegExp(`error: ${status}`));
      assert.doesNotMatch(error.message, /hunter2/);
    });
  }

  it('is not refused while another push holds the branch, or the remote is away', async () => {
    const { cwd, remote } = await repository();
    writeFiles(remote, { 'refs/heads/main.lock': '' });
    assert.equal((await failureOf(cwd)).constructor.name, 'GitFailure');
    await git(cwd, 'config', 'remote.origin.pushurl', tempFolder());
    assert.equal((await failureOf(cwd)).constructor.name, 'GitFailure');
  });
});

describe('two runs that take the same step in the same second', () => {
  const dates = { GIT_AUTHOR_DATE: '1700000000 +0000', GIT_COMMITTER_DATE: '1700000000 +0000' };
  before(() => Object.assign(process.env, dates));
  after(() => Object.keys(dates).forEach((name) => Reflect.deleteProperty(process.env, name)));

  for (const push of [true, false]) {
    it(`count it once ${push ? 'on the remote' : 'locally'}`, async () => {
      const { cwd } = await repository();
      await inWorkspace(cwd, { push }, async (slower) => {
        assert.ok(await inWorkspace(cwd, { push }, step));
        await assert.rejects(step(slower), PushConflict);
      });
    });
  }
});

describe('a push whose answer is lost', () => {
  const onTop =
    '"$REAL" push origin $("$REAL" -c user.name=a -c user.email=a@b commit-tree -p origin/main -m Next origin/main:):main';
  for (const [when, meanwhile] of [
    ['at the tip', ':'],
    ['under a later commit', onTop],
  ]) {
    it(`counts when it is found ${when}`, async () => {
      const { cwd } = await repository();
      const PATH = await pathWithGit(
        `[ "$1" = push ] || exec "$REAL" "$@"\n{ "$REAL" "$@"; ${meanwhile}; } > /dev/null 2>&1; exit 128`,
      );
      const { code, stderr } = await wavegate(['pause', '--push'], { cwd, env: { PATH } });
      assert.equal(code, 0, stderr);
      assert.match(stderr, /^Committed pause/m);
    });
  }
});

describe("a reader of the remote's branch", () => {
  for (const watch of [false, true]) {
    it(`${watch ? 'that watches leaves' : 'that looks once moves'} the user's remote-tracking ref`, async () => {
      const { cwd, remote } = await repository();
      const before = await git(cwd, 'rev-parse', 'origin/main');
      const source = await openSource(cwd, { remote: true, watch });
      const after = await git(remote, 'commit-tree', '-p', 'main', '-m', 'Later', 'main:');
      await git(remote, 'update-ref', 'refs/heads/main', after);
      await source.sync().finally(() => source.close());
      assert.ok(source.knows!(after));
      assert.equal(await git(cwd, 'rev-parse', 'origin/main'), watch ? before : after);
    });
  }
});

describe('a shallow clone', () => {
  it('gets its whole history only where there is a remote to fetch from', async () => {
    const { remote, publish } = await repository();
    await publish({ 'notes.txt': 'two\n' });
    const clone = await shallowClone(remote);
    const commitsWith = (push) =>
      inWorkspace(clone, { push }, async (workspace) => {
        await workspace.completeHistory();
        return workspace.repository.git('rev-list', '--count', workspace.sourceTip);
      });
    assert.deepEqual([await commitsWith(false), await commitsWith(true), await commitsWith(true)], ['1', '2', '2']);
  });
});
