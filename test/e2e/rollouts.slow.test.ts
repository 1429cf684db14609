import assert from 'node:assert/strict';
import { decode } from './harness/graph-source.js';
import { HASH } from './harness/kinds.js';
import { isCrashing, isReady, isTerminating } from './harness/pods.js';
import { scenario } from './harness/scenario.js';
import { isDrain, newReplicas } from './harness/steps.js';

const paired = (image, prefill, decodes) => ({
  image,
  roles: { prefill: { replicas: prefill }, decode: { replicas: decodes } },
});

/** The first drained pods keep stopping until `advance` has either said that it waits for them, or started B. */
async function rollPastSlowStop(s, graph) {
  s.kubelet.holdsStops = true;
  await s.edit(graph);
  await s.until('a pod to be drained', () => s.pods().some(isTerminating));
  await s.until('a verdict', () => s.advance.output().includes('PodsTerminating') || s.pods({ image: 'b' }).length > 0);
  s.kubelet.holdsStops = false;
  await s.settled();
}

describe('a rollout under Argo CD', () => {
  scenario('drains nothing for a replica that has not soaked', { config: { soakSeconds: 3600 } }, async (s) => {
    await s.deploy(decode('a', { replicas: 1 }));
    await s.kubelet.soak(s.pods()[0]);
    await s.edit(decode('b', { replicas: 1 }));
    const ready = await s.until('B to be ready', () => s.pods({ image: 'b' }).find(isReady));
    const soaking = new RegExp(`Soaking.*${ready.metadata.labels[HASH]}`);
    await s.until('a verdict', () => soaking.test(s.advance.output()) || !s.pods({ image: 'a' }).some(isReady));
    await s.kubelet.soak(ready);
    await s.settled();
  });

  scenario('keeps 1 prefill paired with 8 decode', {}, async (s) => {
    await s.deploy(paired('a', 1, 8));
    await s.rollTo(paired('b', 1, 8));
  });

  scenario('rolls with a surge of 0 and no spare GPU', { nodes: [{ gpus: 2 }, { gpus: 2 }] }, async (s) => {
    const role = { replicas: 2, gpus: 2, surge: 0, unavailable: 1 };
    await s.deploy(decode('a', role));
    await rollPastSlowStop(s, decode('b', role));
  });

  scenario('starts nothing under Recreate until the old pods are gone', {}, async (s) => {
    const recreated = (image) => ({ image, roles: { decode: { replicas: 3, recreate: true } } });
    await s.deploy(recreated('a'));
    await rollPastSlowStop(s, recreated('b'));
  });

  scenario('keeps to a gpuBudget that is tighter than the surge', { config: { gpuBudget: 8 } }, async (s) => {
    await s.deploy(decode('a', { replicas: 3, gpus: 2, surge: 3, unavailable: 1 }));
    await s.rollTo(decode('b', { replicas: 3, gpus: 2, surge: 3, unavailable: 1 }));
  });

  scenario('goes from A to B to C', {}, async (s) => {
    await s.deploy(decode('a', { replicas: 2 }));
    await s.editAndStopAt(decode('b', { replicas: 2 }), (step) => newReplicas(step) === 2);
    await s.edit(decode('c', { replicas: 2 }));
    await s.advance.start();
    await s.settled();
  });

  scenario('fixes a broken A with B, on a full cluster', { nodes: [{ gpus: 2 }] }, async (s) => {
    await s.install({ llm: decode('broken', { replicas: 2, surge: 0, unavailable: 1 }) });
    await s.until('A to crash', () => s.pods().filter(isCrashing).length === 2);
    await s.rollTo(decode('b', { replicas: 2, surge: 0, unavailable: 1 }));
  });

  for (const [direction, from, to] of [
    ['up', [1, 3], [2, 5]],
    ['down', [2, 5], [1, 2]],
  ] as const) {
    scenario(`rescales two roles ${direction} in mid-rollout`, {}, async (s) => {
      await s.deploy(paired('a', ...from));
      const { release } = await s.editAndHold(paired('b', ...from), isDrain);
      await s.edit(paired('b', ...to));
      release();
      await s.settled();
    });
  }

  scenario('drains a renamed worker only as its successor serves', {}, async (s) => {
    const role = { replicas: 3, surge: 1, unavailable: 0 };
    await s.deploy({ image: 'a', roles: { worker: role } });
    await s.rollTo({ image: 'a', roles: { engine: { ...role, was: 'worker' } } });
  });

  scenario('removes the last graph of a folder', {}, async (s) => {
    await s.deploy(decode('a', { replicas: 1 }));
    await s.rollTo(undefined);
    assert.deepEqual(
      (await s.objects()).map(({ metadata }) => metadata.name),
      ['llm-wavegate'],
    );
  });
});
