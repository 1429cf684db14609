import assert from 'node:assert/strict';
import { decode } from './harness/graph-source.js';
import { DEPLOYMENT, LWS } from './harness/kinds.js';
import { isReady, uidsOf } from './harness/pods.js';
import { scenario } from './harness/scenario.js';
import { isDrain } from './harness/steps.js';

function withoutWave(object) {
  const { 'argocd.argoproj.io/sync-wave': wave, ...annotations } = object.metadata.annotations ?? {};
  return { ...object, metadata: { ...object.metadata, annotations } };
}

/** The new pod crashes after `advance` has counted on it, and before the syncer applies the drain. */
async function crashBeforeTheDrain(s, { type, nodes, replicas = 1 }: any) {
  await s.deploy(decode('a', { replicas, nodes }));
  const old = uidsOf(s.pods());
  const { step, release } = await s.editAndHold(decode('b', { replicas, nodes }), isDrain);
  const [victim] = s.pods({ image: 'b' });
  s.kubelet.crash(victim);
  await s.until('the workload to show the crash', () =>
    s.world.ofKind(type, s.namespace).some(({ status }) => !status.readyReplicas),
  );
  release();
  return { old, victim, drain: step };
}

describe('when a new pod dies between observation and sync', () => {
  for (const [shape, workload] of Object.entries({
    Deployment: { type: DEPLOYMENT, replicas: 2 },
    LeaderWorkerSet: { type: LWS, nodes: 2 },
  })) {
    scenario(`the surge wave holds the drain of a ${shape} back, and the rollout recovers`, {}, async (s) => {
      const { old, victim, drain } = await crashBeforeTheDrain(s, workload);
      await s.until('a later step to be synced', async () => {
        const { sequence } = await s.ledger();
        return sequence > drain.sequence && s.syncer.synced()?.revision === s.repository.head();
      });
      assert.match(s.report(), /argocd: \w+ Failed: Operation terminated/);
      assert.deepEqual(uidsOf(s.pods({ image: 'a' }).filter(isReady)), old);
      s.kubelet.recover(victim);
      await s.settled();
    });
  }

  scenario(
    'the floor breaks once the waves are removed',
    { argocd: { transform: withoutWave }, breaks: /^floor: .* leaving 1 decode serving of 2/ },
    async (s) => {
      const { victim } = await crashBeforeTheDrain(s, { type: DEPLOYMENT, replicas: 2 });
      await s.until('the drain', () => s.pods({ image: 'a' }).length < 2);
      s.kubelet.recover(victim);
      await s.settled();
    },
  );

  scenario('a fix lands though the pod never recovers', {}, async (s) => {
    await crashBeforeTheDrain(s, { type: DEPLOYMENT });
    await s.rollTo(decode('c', { replicas: 1 }));
  });
});
