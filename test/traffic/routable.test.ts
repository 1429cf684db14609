import assert from 'node:assert/strict';
import { uidsOf } from '../e2e/harness/pods.js';
import { order, saidAfter, statusAfter } from '../e2e/harness/user.js';
import { countsOf } from './harness/census.js';
import { graphOf, tagged } from './harness/graphs.js';
import { installAccount } from './harness/in-cluster.js';
import { trafficSeries } from './harness/scenario.js';
import { losingNothing } from './harness/traffic.js';

describe('routable workers', () => {
  const first = { model: 'org/chat', roles: { worker: 2 }, image: tagged('a') };
  const typo = { ...first, model: 'org/caht', image: tagged('typo') };
  const fixed = { ...first, image: tagged('fixed') };

  async function holdTypo(s, clients) {
    const old = uidsOf(s.pods());
    const status = await statusAfter(s, () => s.edit(graphOf(typo)), 'ModelsDropped');
    await clients.served(20);
    assert.equal(status.code, 1);
    assert.match(status.message, /"org\/chat".*"org\/caht"/);
    assert.deepEqual(countsOf(s, typo.image), { worker: 1 });
    assert.deepEqual(
      uidsOf(s.pods()).filter((uid) => old.includes(uid)),
      old,
    );
  }

  trafficSeries(
    first,
    { rollout: { routable: true } },
    {
      'drain nothing for a typo in the model name, and need no promotion for a revert': (s) =>
        losingNothing(s, first.model, async (clients) => {
          const old = uidsOf(s.pods());
          await holdTypo(s, clients);
          await s.rollTo(graphOf(first));
          assert.deepEqual(uidsOf(s.pods()), old);
        }),

      'need no promotion for a fix, and wait for an answer, which in the cluster needs no pod proxy': (s) =>
        losingNothing(s, first.model, async (clients) => {
          await holdTypo(s, clients);
          const { outside, inside } = await installAccount(s);
          await s.advance.stop();
          await s.edit(graphOf(fixed));
          await saidAfter(s, () => s.advance.start(outside), /\(NoAnswer\).*pods\/proxy/);
          assert.deepEqual(countsOf(s, first.image), first.roles);
          await s.advance.stop();
          await s.advance.start(inside);
          await s.settled();
        }),

      'take another model name once it is promoted': async (s) => {
        await losingNothing(s, first.model, (clients) => holdTypo(s, clients));
        await losingNothing(s, typo.model, async () => {
          await order(s, 'promote');
          await s.settled();
        });
      },
    },
  );
});

describe('a model that is known by its path', () => {
  const first = { model: '/models/chat/', roles: { worker: 1 }, image: tagged('a') };
  const second = { ...first, image: tagged('b') };

  trafficSeries(
    first,
    { rollout: { routable: true } },
    {
      'holds its rollout behind the pod proxy, which merges slashes, and rolls from inside the cluster': (s) =>
        losingNothing(s, first.model, async () => {
          await saidAfter(s, () => s.edit(graphOf(second)), /\(NoAnswer\).*would drop a slash/);
          assert.deepEqual(countsOf(s, first.image), first.roles);
          const { inside } = await installAccount(s);
          await s.advance.stop();
          await s.advance.start(inside);
          await s.settled();
        }),
    },
  );
});
