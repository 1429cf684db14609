import assert from 'node:assert/strict';
import { chmodSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { git, startWavegate, writeFiles } from '../support/cli.js';
import { advanceOnce, earnStep } from './fault-steps.js';
import { decode } from './harness/graph-source.js';
import { scenario } from './harness/scenario.js';

async function statusOf(s, ...args) {
  const { code, stdout, stderr } = await s.run(['status', s.path, '-o', 'json', ...args]);
  assert.notEqual(code, 2, stderr);
  return { code, ...JSON.parse(stdout).graphs[0] };
}

const statusWhen = (s, test) =>
  s.until('the status', async () => {
    const status = await statusOf(s, '--remote');
    return test(status) && status;
  });

describe('status, pause and resume', () => {
  scenario('follow a rollout from a ready step, through a pause, to its end', {}, async (s) => {
    await earnStep(s);
    const ready = await statusOf(s);
    assert.deepEqual(
      [ready.code, ready.state, ready.reason, ready.next],
      [1, 'rolling', 'StepReady', `wavegate advance ${s.path} --push`],
    );
    const head = s.repository.head();
    const dry = await advanceOnce(s, {}, '--dry-run', '--argocd-namespace', 'default');
    assert.match(dry.stderr, /check --argocd-namespace[^]*Would commit surge/);
    assert.equal(s.repository.head(), head);

    await s.run(['pause', s.path, '--push']);
    const pausedAt = s.repository.head();
    const held = await advanceOnce(s);
    assert.deepEqual([held.code, s.repository.head()], [0, pausedAt]);
    const { code, stdout } = await s.run(['status', s.path]);
    assert.equal(code, 1);
    assert.match(
      stdout,
      /llm: paused[^]*serving 1 of 1, floor 1[^]*Paused, for \d+ (s|min) \(since 20[^]*Next: wavegate resume/,
    );

    await s.run(['resume', s.path, '--push']);
    const env = { KUBECONFIG: s.world.plane.kubeconfig };
    const watcher = startWavegate(['status', s.path, '--watch', '--remote'], { cwd: s.repository.clone, env });
    assert.equal((await advanceOnce(s, {}, '--until-done')).code, 0);
    const watched = await watcher.ended;
    assert.equal(watched.code, 0, watched.stderr);
    assert.match(watched.stdout, /llm: done[^]*Every replica serves/);
    await s.settled();
  });

  scenario(
    'name the pod that fails, and call the step stalled past its deadline',
    { config: { deadlineSeconds: 1 } },
    async (s) => {
      await s.deploy(decode('a', { replicas: 1 }));
      await s.edit(decode('broken', { replicas: 1 }));
      const stalled = await statusWhen(s, ({ state, reason }) => state === 'stalled' && reason === 'PodsFailing');
      assert.match(stalled.details.join(), /pod llm-decode-\S+: CrashLoopBackOff/);
      assert.match(stalled.next, /^kubectl describe pods -n /);
      await s.until('an Event', async () =>
        (await s.world.list({ apiVersion: 'v1', kind: 'Event' }, s.namespace)).some(
          ({ reason }) => reason === 'Stalled',
        ),
      );
      assert.equal((await advanceOnce(s, {}, '--until-done')).code, 1);
    },
  );

  scenario('stop at a push that is refused for good, or go on watching and say why', {}, async (s) => {
    await earnStep(s);
    const hook = join(
      writeFiles(s.repository.remote, { 'hooks/pre-receive': '#!/bin/sh\necho protected\nexit 1\n' }),
      'hooks/pre-receive',
    );
    chmodSync(hook, 0o755);
    const { code, stderr } = await advanceOnce(s, {}, '--until-done');
    assert.deepEqual([code, stderr.match(/refused the push to main \(protected/g)?.length], [2, 1], stderr);
    await s.advance.start();
    await s.until('the status', () => s.advance.output().includes('stalled (PushRefused)'));
    rmSync(hook);
    await s.settled();
  });

  scenario('refuse to step from a ledger that was rewound, and name adopt', {}, async (s) => {
    await earnStep(s);
    await advanceOnce(s);
    await s.until('the surge', () => s.pods({ image: 'b' }).length > 0);
    const { clone } = s.repository;
    await git(clone, 'reset', '--hard', 'HEAD~1');
    const { code, stderr } = await s.run(['advance', s.path]);
    assert.equal(code, 2);
    assert.match(stderr, /cluster is at step 2, but the ledger is at step 1.*wavegate adopt/);
    assert.equal(await git(clone, 'rev-list', '--count', 'origin/main..HEAD'), '0');
    assert.equal((await statusOf(s)).reason, 'ClusterAhead');
  });
});
