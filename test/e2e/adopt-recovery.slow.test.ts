import assert from 'node:assert/strict';
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { git, tempFolder, wavegate } from '../support/cli.js';
import { installPolicy, podUids } from './fault-steps.js';
import type { Graph } from './harness/graph-source.js';
import { scenario } from './harness/scenario.js';

const decode = (image): Graph => ({
  image,
  settings: image,
  roles: { decode: { replicas: 3, surge: 1, unavailable: 1 } },
});
/** Rolls halfway, pushes `damage`, and sees the policy refuse what that renders. Gives the live step. */
async function damageMidRollout(s, damage) {
  await s.deploy(decode('a'));
  await installPolicy(s);
  const first = s.repository.head();
  const isHalfway = ({ generations }) =>
    generations.length === 2 && generations.every(({ roles }) => roles.decode.replicas < 3);
  const step = await s.editAndStopAt(decode('b'), isHalfway);
  const before = podUids(s);
  await s.repository.commit('Damage the ledger', async (clone) => {
    rmSync(join(clone, s.path, '.wavegate'), { recursive: true });
    await damage(clone, first);
  });
  s.syncer.notify();
  await s.until('the refusal', () =>
    s.syncer.object().status.operationState.message.includes(`the cluster is at step ${step.sequence}`),
  );
  assert.deepEqual(podUids(s), before);
  return { step, before };
}

async function finishes(s, { step, before }) {
  assert.equal((await s.ledger()).sequence, step.sequence + 1);
  s.syncer.notify();
  await s.until('the rebuilt step', () => s.syncer.synced()?.revision === s.repository.head());
  assert.deepEqual(podUids(s), before);
  await s.advance.start();
  await s.settled();
  const uids = podUids(s);
  const kept = before.filter((uid) => uids.includes(uid));
  assert.equal(kept.length, step.generations[1].roles.decode.replicas, 'the pods of the target were kept');
}

describe('recovering a ledger in the middle of a rollout', () => {
  scenario('after it is reverted, with its files from Git', {}, async (s) => {
    const halfway = await damageMidRollout(s, (clone, first) =>
      git(clone, 'checkout', first, '--', `${s.path}/.wavegate`),
    );
    assert.match((await s.run(['advance', s.path])).stderr, /wavegate adopt/);

    await git(s.repository.clone, 'reset', '--hard', 'HEAD~3');
    const behind = await s.run(['adopt', s.path]);
    assert.deepEqual([behind.code, /run git pull/.test(behind.stderr)], [2, true], behind.stderr);

    const { code, stdout, stderr } = await s.run(['adopt', s.path, '--push'], { pull: true });
    assert.equal(code, 0, stderr);
    assert.match(stdout, /from the ledger:[^]*from Git's history:/);
    await finishes(s, halfway);
  });

  scenario('after it is deleted, with no history, from the live objects', {}, async (s) => {
    const halfway = await damageMidRollout(s, () => {});
    await s.repository.commit('Rebuild the ledger', async (clone) => {
      const copy = tempFolder();
      cpSync(join(clone, s.path), copy, { recursive: true });
      const { code, stdout, stderr } = await wavegate(['adopt', copy], {
        env: { KUBECONFIG: s.world.plane.kubeconfig },
      });
      assert.equal(code, 0, stderr);
      assert.match(stdout, /as it runs:[^]*from the source:/);
      cpSync(copy, join(clone, s.path), { recursive: true });
    });
    await finishes(s, halfway);
  });
});
