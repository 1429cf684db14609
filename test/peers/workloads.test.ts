import assert from 'node:assert/strict';
import type { Graph } from '../e2e/harness/graph-source.js';
import { startWorld } from '../e2e/harness/world.js';
import { grove, lws } from './harness/controllers.js';
import { createDaemons, describeWithPeers } from './harness/peers.js';
import { scenariosOn } from './harness/rollouts.js';

const multinode = (image): Graph => ({
  image,
  roles: {
    prefill: { replicas: 1, surge: 1, unavailable: 0, nodes: 2 },
    decode: { replicas: 2, surge: 1, unavailable: 0, nodes: 2 },
  },
});

for (const [name, peer, controller, target, label] of [
  ['LeaderWorkerSet', 'lws', lws, 'native', 'leaderworkerset.sigs.k8s.io/group-key'],
  ['Grove', 'grove', grove, 'grove', 'grove.io/podgang'],
] as const) {
  describeWithPeers(`on the real ${name} controller, Wavegate`, [peer], () => {
    let [world, daemons]: any[] = [];
    before(async () => {
      daemons = createDaemons();
      const { crds, start } = await controller();
      world = await startWorld(crds, (plane) => start(plane, daemons));
    });
    after(() => Promise.all([daemons?.stop(), world?.stop()]));
    const scenario = scenariosOn(() => world, { realControllers: true, config: { target } });

    scenario('upgrades a multinode graph within its budgets, past a broken image', {}, async (s) => {
      await s.deploy(multinode('a'));
      assert.ok(s.pods().every(({ metadata }) => metadata.labels[label]));
      await s.edit(multinode('broken'));
      await s.until('the report', () => s.advance.output().includes('PodsFailing'));
      await s.rollTo(multinode('b'));
      assert.doesNotMatch(s.advance.output(), /PodsUnschedulable/);
    });
  });
}
