import assert from 'node:assert/strict';
import { isDrain } from '../e2e/harness/steps.js';
import { PREVIOUS } from './harness/dynamo.js';
import { graphOf, tagged } from './harness/graphs.js';
import { trafficSeries } from './harness/scenario.js';
import { BRIEFLY_JUDGED } from './harness/settings.js';
import { losingNothing } from './harness/traffic.js';
import { assertPassed } from './harness/commits.js';

describe('prefill and decode under traffic', () => {
  const first = { model: 'chat', roles: { prefill: 1, decode: 2 }, image: tagged('a', PREVIOUS) };
  const upgraded = { ...first, image: tagged('b') };

  trafficSeries(
    first,
    {},
    {
      'are upgraded from Dynamo 1.5 to 1.6, and reverted halfway': (s) =>
        losingNothing(s, first.model, async (clients) => {
          await s.editAndStopAt(graphOf(upgraded), isDrain);
          const decodes = [first, upgraded].map(({ image }) => s.pods({ image, role: 'decode' }).length);
          assert.deepEqual(decodes, [1, 1]);
          await clients.served(20);
          await s.edit(graphOf(first));
          await s.advance.start();
          await s.settled();
        }),

      "are upgraded again to the end, once 1.6's metrics have been set against 1.5's": async (s) => {
        s.config.rollout = BRIEFLY_JUDGED;
        const start = s.repository.head();
        await losingNothing(s, first.model, () => s.rollTo(graphOf(upgraded)));
        await assertPassed(s, start, 1);
      },
    },
  );
});
