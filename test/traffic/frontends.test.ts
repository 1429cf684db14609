import assert from 'node:assert/strict';
import { PREVIOUS } from './harness/dynamo.js';
import { graphOf, tagged, type Serving } from './harness/graphs.js';
import { writeModel } from './harness/model.js';
import { trafficSeries } from './harness/scenario.js';
import { losingNothing } from './harness/traffic.js';

/** So many take seconds to load, as a real tokenizer does on a busy node. Twice as many can outlast the gate's minute. */
const WORDS = 400_000;

describe('a frontend that is slow to load its model, with no initial delay on its probe', () => {
  const image = tagged('a', PREVIOUS);
  const first = { model: 'chat', modelPath: writeModel(WORDS), roles: { worker: 1 }, image, frontendImage: image };

  const replace = (s, change: Partial<Serving>) =>
    losingNothing(s, first.model, async () => {
      await s.rollTo(graphOf({ ...first, ...change }));
      await s.until('the old frontend to go', () => s.pods({ role: 'frontend' }).length === 1);
      const [main] = s.pods({ role: 'frontend' })[0].spec.containers;
      assert.equal(main.readinessProbe.initialDelaySeconds, undefined);
    });

  trafficSeries(
    first,
    { rollout: { routable: true } },
    {
      'is replaced with no loss': (s) => replace(s, { frontendImage: tagged('b') }),
      'is replaced with no loss when it has a startup probe of its own': (s) =>
        replace(s, { frontendImage: tagged('c'), hasOwnStartupProbe: true }),
    },
  );
});
