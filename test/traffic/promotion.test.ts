import assert from 'node:assert/strict';
import { uidsOf } from '../e2e/harness/pods.js';
import { order, statusAfter } from '../e2e/harness/user.js';
import { countsOf } from './harness/census.js';
import { graphOf, tagged } from './harness/graphs.js';
import { trafficSeries } from './harness/scenario.js';
import { losingNothing } from './harness/traffic.js';

describe('a hold with no time, and the frontend last', () => {
  const first = { model: 'org/chat', roles: { worker: 2 }, image: tagged('a') };
  const second = { ...first, image: tagged('b'), frontendImage: tagged('b') };
  const frontends = (s) => uidsOf(s.pods({ role: 'frontend' }));
  const workers = (s) => [countsOf(s, first.image), countsOf(s, second.image)];

  trafficSeries(
    first,
    { rollout: { routable: true, frontend: 'last', steps: [{ replicas: 1 }] } },
    {
      'waits, and loses its canary on abort': (s) =>
        losingNothing(s, first.model, async (clients) => {
          const old = frontends(s);
          await statusAfter(s, () => s.edit(graphOf(second)), 'AwaitingPromotion');
          await clients.served(20);
          assert.deepEqual([workers(s), frontends(s)], [[{ worker: 1 }, { worker: 1 }], old]);
          const { code } = await statusAfter(s, () => order(s, 'abort'), 'RolledBack');
          assert.deepEqual([code, workers(s), frontends(s)], [1, [first.roles, {}], old]);
        }),

      'holds again on retry, and on promote replaces the workers and then the frontend': (s) =>
        losingNothing(s, first.model, async () => {
          await statusAfter(s, () => order(s, 'retry'), 'AwaitingPromotion');
          await order(s, 'promote');
          await s.until('a new frontend', () => s.pods({ role: 'frontend', image: second.frontendImage }).length > 0);
          assert.deepEqual(workers(s), [{}, second.roles]);
          await s.settled();
        }),
    },
  );
});
