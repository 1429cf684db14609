import assert from 'node:assert/strict';
import { git } from '../support/cli.js';
import { advanceOnce, commitShell, installPolicy, podUids } from './fault-steps.js';
import { decode } from './harness/graph-source.js';
import { CONFIG_MAP, DEPLOYMENT, SEQUENCE } from './harness/kinds.js';
import { isReady } from './harness/pods.js';
import { scenario } from './harness/scenario.js';
import { isDrain } from './harness/steps.js';

const graph = (image) => decode(image, { replicas: 1 });
const anchorOf = (s) => s.world.cached({ ...CONFIG_MAP, metadata: { namespace: s.namespace, name: 'llm-wavegate' } });
/** Emptying the namespace makes the control plane play another cluster, which the monitor sees as an outage. */
const EMPTIED = { breaks: /^(floor|cleanup|ceiling):/, argocd: { selfHeal: false } };

const SERVICE = { apiVersion: 'v1', kind: 'Service' };

async function emptyCluster(s) {
  for (const object of [anchorOf(s), ...[DEPLOYMENT, SERVICE].flatMap((type) => s.world.ofKind(type, s.namespace))])
    await s.world.remove(object);
  await s.until('the pods to go', () => s.pods().length + s.pods({ role: 'frontend' }).length === 0);
}

async function assertWrongCluster(s) {
  const head = s.repository.head();
  const { code, stderr } = await advanceOnce(s);
  assert.match(stderr, /WrongCluster/);
  assert.deepEqual([code, s.repository.head()], [2, head]);
}

describe('a ledger on a cluster that it does not describe', () => {
  scenario('takes nothing back from a cluster that lacks the graph, even before it was first seen', {}, async (s) => {
    await s.deploy(graph('a'));
    await s.advance.stop();
    const script = `cp llm.yaml wavegate.yaml ../far; cd ../far; sed -i 's/name: llm$/name: far/' llm.yaml; wavegate init`;
    await commitShell(s, `mkdir ../far; ${script}; sed -i s/runtime:a/runtime:b/ llm.yaml`);
    const head = s.repository.head();
    const { code, stderr } = await s.run(['advance', 'apps/far', '--push']);
    assert.match(stderr, /This cluster has nothing of it.*WrongCluster/);
    assert.deepEqual([code, s.repository.head()], [2, head]);
    const { stdout } = await s.run(['status', s.path, '--context', 'test']);
    assert.match(stdout, /llm: done/);
    await s.edit(graph('b'));
    assert.match(
      (await s.run(['status', s.path, '--context', 'test'])).stdout,
      /Next: wavegate advance \S+ --push --context test/,
    );
  });

  scenario('is installed as it is on a new empty cluster, and rolls there after adopt', EMPTIED, async (s) => {
    await s.deploy(graph('a'));
    await s.advance.stop();
    await installPolicy(s);
    await emptyCluster(s);
    await commitShell(s, 'true');
    await s.caughtUp();
    await s.until('the worker', () => s.pods().some(isReady));
    const resting = await advanceOnce(s);
    assert.match(resting.stderr, /llm: done[^]*describes another cluster/);
    assert.equal(resting.code, 0);
    const before = podUids(s);
    await s.edit(graph('b'));
    await assertWrongCluster(s);
    assert.match((await s.run(['adopt', s.path, '--push'])).stderr, /move its ledger to this cluster/);
    await s.caughtUp();
    assert.deepEqual(podUids(s), before);
    await s.advance.start();
    await s.settled();
  });

  scenario("is refused by advance and by the policy when a merge brings staging's steps along", EMPTIED, async (s) => {
    await s.deploy(graph('a'));
    const forked = s.repository.head();
    await s.editAndStopAt(graph('b'), isDrain);
    const midway = s.repository.head();
    await s.advance.start();
    await s.settled();
    await s.advance.stop();
    const finished = s.repository.head();
    await installPolicy(s);
    const bring = (revision) =>
      s.repository.commit('Merge', (clone) => git(clone, 'read-tree', '--reset', '-u', revision));

    await emptyCluster(s);
    await bring(forked);
    await s.caughtUp();
    await s.until("production's worker", () => s.pods({ image: 'a' }).some(isReady));
    const before = podUids(s);
    for (const revision of [finished, midway]) {
      await bring(revision);
      s.syncer.notify();
      await s.until('the refusal', () => {
        const { message, syncResult } = s.syncer.object().status.operationState;
        return syncResult.revision === s.repository.head() && message.includes('earned on another cluster');
      });
      await assertWrongCluster(s);
      // In the middle of a rollout the anchor shares its wave with the new workload, which is created.
      const kept = revision === midway ? podUids(s).filter((uid) => before.includes(uid)) : podUids(s);
      assert.deepEqual(kept, before);
    }
  });

  scenario('is still its own after its anchor is made again', {}, async (s) => {
    await s.deploy(graph('a'));
    await installPolicy(s);
    const { uid } = anchorOf(s).metadata;
    await s.world.remove(anchorOf(s));
    await s.until('a new anchor', () => (anchorOf(s)?.metadata.uid ?? uid) !== uid);
    await s.rollTo(graph('b'));
  });
});

describe('one graph that cannot be read', () => {
  scenario('is named, and stops no other', { argocd: { selfHeal: false } }, async (s) => {
    await s.install({ llm: graph('a'), chat: graph('a') });
    await s.settled();
    await s.advance.stop();
    await s.commit({ chat: graph('b') });
    await s.caughtUp();
    await s.world.patch(anchorOf(s), { metadata: { annotations: { [SEQUENCE]: 'x' } } });
    const { code, stderr } = await advanceOnce(s);
    assert.match(stderr, /Committed surge \S+chat[^]*ConfigMap\/llm-wavegate: .*not a step number.*Unreadable/);
    assert.equal(code, 2);
  });
});
