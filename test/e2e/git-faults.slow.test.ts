import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readdirSync, renameSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { withoutCredentials } from '../../plugin/system/terminal.js';
import { executable, pathWithGit, shallowClone } from '../cli/git/repository.js';
import { git, run, startWavegate, tempFolder, wavegate, WAVEGATE, writeFiles } from '../support/cli.js';
import { advanceOnce, assertEachStepOnce, earnStep, finish } from './fault-steps.js';
import { decode } from './harness/graph-source.js';
import { scenario } from './harness/scenario.js';

/** The real Git, after which the command that ran it is killed, if this was the named subcommand. */
const gitThatKillsAfter = (subcommand) =>
  pathWithGit(`"$REAL" "$@"; code=$?\ncase " $* " in *" ${subcommand} "*) kill -KILL $PPID;; esac\nexit $code`);

/** Runs a script in a mount namespace of its own, where `$DISK` is a small file system. */
const onSmallDisk = (script, options) =>
  run(
    'unshare',
    [
      '--user',
      '--map-root-user',
      '--mount',
      'sh',
      '-c',
      `mount -t tmpfs -o size=4m tmpfs "$DISK" || exit 9\n${script}`,
    ],
    {
      ...options,
      env: { ...options.env, DISK: tempFolder(), NODE: process.execPath, WAVEGATE },
    },
  );

describe('advance, when Git or its own process fails', () => {
  scenario('loses nothing and repeats no step when it is killed after any one of its writes', {}, async (s) => {
    await earnStep(s);
    const { clone, head } = s.repository;
    writeFiles(clone, { 'notes.txt': 'not committed' });
    const before = head();
    for (const write of ['fetch', 'read-tree', 'add', 'write-tree', 'commit-tree']) {
      assert.equal((await advanceOnce(s, { PATH: await gitThatKillsAfter(write) })).signal, 'SIGKILL');
      assert.equal(head(), before, write);
    }
    for (const write of ['push', 'merge']) {
      const { sequence } = await s.ledger();
      const PATH = await gitThatKillsAfter(write);
      await s.until(`a kill after ${write}`, async () => (await advanceOnce(s, { PATH })).signal === 'SIGKILL');
      assert.equal((await s.ledger()).sequence, sequence + 1);
    }
    await finish(s);
    assert.equal(await git(clone, 'status', '--porcelain'), '?? notes.txt');
    await git(clone, 'fsck', '--strict', '--no-dangling');
  });

  scenario('takes each step once when two run at a time', {}, async (s) => {
    await s.deploy(decode('a'));
    const env = { KUBECONFIG: s.world.plane.kubeconfig, GIT_AUTHOR_NAME: 'Second' };
    const second = startWavegate(
      ['advance', s.path, '--repo', s.repository.remote, '--watch', '--fetch-interval', '1'],
      { env, signal: s.signal },
    );
    second.ended.catch(() => {});
    await s.until('the second to watch', () => second.output.stderr.includes('done'));
    await s.rollTo(decode('b'));
    second.child.kill();
    assert.equal((await second.ended).code, 0, second.output.stderr);
    await assertEachStepOnce(s);
  });

  scenario('decides again when a push loses to a revert, and never rebases its step', {}, async (s) => {
    await earnStep(s);
    const { clone, remote } = s.repository;
    const rival = tempFolder();
    await git(rival, 'clone', remote, '.');
    await git(rival, 'revert', '--no-edit', 'HEAD');
    const hooks = executable(tempFolder(), 'pre-push', `rm "$0"; unset GIT_DIR; git -C "${rival}" push`);
    await git(clone, 'config', 'core.hooksPath', hooks);
    const { code, stderr } = await advanceOnce(s);
    assert.deepEqual([code, readdirSync(hooks)], [0, []], stderr);
    assert.match((await s.repository.subjects()).at(-1)!, /^Revert/);
    assert.equal((await s.ledger()).generations.length, 1);
  });

  scenario(
    "reports a refused push in the remote's words, leaves the checkout as it was, and carries on later",
    {},
    async (s) => {
      await earnStep(s);
      const { clone, remote, head } = s.repository;
      executable(remote, 'hooks/pre-receive', 'echo "main is protected"; exit 1');
      const { code, stderr } = await advanceOnce(s);
      assert.equal(code, 2);
      assert.match(stderr, /main is protected/);
      assert.deepEqual(
        [await git(clone, 'rev-parse', 'HEAD'), await git(clone, 'status', '--porcelain')],
        [head(), ''],
      );
      rmSync(join(remote, 'hooks/pre-receive'));
      await finish(s);
    },
  );

  scenario('outlasts a remote that is down', {}, async (s) => {
    await s.deploy(decode('a', { replicas: 1 }));
    await s.advance.stop();
    const { clone, remote } = s.repository;
    const link = join(tempFolder(), 'remote');
    await run('ln', ['-s', remote, link]);
    const watcher = startWavegate(['advance', s.path, '--repo', link, '--watch', '--fetch-interval', '1'], {
      env: { KUBECONFIG: s.world.plane.kubeconfig },
      signal: s.signal,
    });
    watcher.ended.catch(() => {});
    await s.until('it to watch', () => watcher.output.stderr.includes('done'));
    renameSync(link, `${link}.down`);
    await s.edit(decode('b', { replicas: 1 }));
    await s.until('it to miss the remote', () => watcher.output.stderr.includes('trying again'));
    assert.equal((await wavegate(['advance', s.path, '--repo', link], { cwd: clone })).code, 2);
    renameSync(`${link}.down`, link);
    await s.settled();
    await assertEachStepOnce(s);
  });

  scenario('commits nothing while the disk is full, and carries on once there is room', {}, async (s) => {
    await earnStep(s);
    // Each pass frees a little, so the disk fills at a later write each time.
    const script = `
      cp -R . "$DISK/clone" && cd "$DISK/clone" && mkdir "$DISK/tmp" && cat /dev/zero > "$DISK/filler" 2> /dev/null
      start=$(git rev-parse HEAD)
      until TMPDIR="$DISK/tmp" "$NODE" "$WAVEGATE" advance ${s.path} --push; do
        echo "exit $? $(git rev-parse HEAD | sed "s/$start/unmoved/") $(git --no-optional-locks status --porcelain)"
        truncate --size=-24K "$DISK/filler"
      done
      rm "$DISK/filler" && git fsck --strict --no-dangling`;
    const { sequence } = await s.ledger();
    const { code, stdout, stderr } = await onSmallDisk(script, {
      cwd: s.repository.clone,
      env: { KUBECONFIG: s.world.plane.kubeconfig },
    });
    assert.equal(code, 0, stderr);
    assert.deepEqual(new Set(stdout.trim().split(/ *\n/)), new Set(['exit 2 unmoved']));
    assert.match(stderr, /no space left/i);
    assert.equal((await s.ledger()).sequence, sequence + 1);
    await finish(s);
  });

  async function remoteThat(answer) {
    const server = createServer(answer).listen(0, '127.0.0.1').unref();
    await once(server, 'listening');
    return { server, address: `127.0.0.1:${(server.address() as any).port}/repo.git` };
  }

  it("never logs a remote's credentials", async () => {
    const { address } = await remoteThat((_request, response) => response.writeHead(500).end());
    // Tracing makes Git itself echo the address in full.
    const env = { WAVEGATE_DEBUG: '1', GIT_TRACE: '1' };
    const { code, stdout, stderr } = await wavegate(['advance', '--repo', `http://robot:hunter2@${address}`], { env });
    assert.equal(code, 2);
    assert.match(stderr, /\*\*\*@127.0.0.1/);
    assert.doesNotMatch(stdout + stderr, /hunter2/);
    assert.equal(withoutCredentials("'https://robot:hun/ter@2@host/r.git'"), "'https://***@host/r.git'");
  });

  for (const [flag, code] of [
    ['--watch', 0],
    ['--until-done', 1],
  ] as const) {
    it(`ends ${flag} with ${code} on SIGTERM, though the remote never answers`, async () => {
      const { server, address } = await remoteThat(() => running.child.kill());
      const running = startWavegate(['advance', '--repo', `http://${address}`, flag], {
        env: { GIT_HTTP_LOW_SPEED_TIME: '0' },
      });
      assert.equal((await running.ended).code, code);
      server.close().closeAllConnections();
    });
  }

  scenario("renders nothing from the source's stale ledger once the bot's branch is lost", { flux: {} }, async (s) => {
    await s.install({ llm: decode('a', { replicas: 1 }) }, { init: true });
    await s.settled();
    await s.rollTo(decode('b', { replicas: 1 }));
    await s.advance.stop();
    const { code, stderr } = await advanceOnce(s, {}, '--branch', 'another', '--for', 'flux');
    assert.deepEqual([code, s.repository.head('another')], [2, undefined]);
    assert.match(stderr, /wavegate adopt/);
  });

  scenario(
    "serves each command from a shallow clone once the source's history is squashed",
    { flux: {} },
    async (s) => {
      await s.deploy(decode('a', { replicas: 1 }));
      await s.advance.stop();
      const { remote } = s.repository;
      await s.edit(decode('b', { replicas: 1 }));
      await git(remote, 'update-ref', 'refs/heads/main', await git(remote, 'commit-tree', '-m', 'Squashed', 'main:'));
      async function inFreshClone(command, ...flags) {
        const options = { cwd: await shallowClone(remote), env: { KUBECONFIG: s.world.plane.kubeconfig } };
        const { code, stdout, stderr } = await wavegate([command, s.path, '--branch', 'rendered', ...flags], options);
        assert.equal(code, command === 'status' ? 1 : 0, stderr);
        return stdout + stderr;
      }
      assert.match(await inFreshClone('status'), /rolling/);
      await inFreshClone('adopt', '--push');
      await inFreshClone('advance', '--push', '--for', 'flux', '--until-done');
      assert.equal(s.pods({ image: 'b' }).length, 1);
    },
  );
});
