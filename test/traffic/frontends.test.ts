import assert from 'node:assert/strict';
import { PREVIOUS } from './harness/dynamo.js';
import { graphOf, tagged } from './harness/graphs.js';
import { writeModel } from './harness/model.js';
import { trafficSeries } from './harness/scenario.js';
import { losingNothing, underTraffic } from './harness/traffic.js';

/** So many take seconds to load even on an idle machine, as a real tokenizer does on a busy one. */
const WORDS = 800_000;

describe('a frontend that is slow to load its model, with no initial delay on its probe', () => {
  const image = tagged('a', PREVIOUS);
  const first = { model: 'chat', modelPath: writeModel(WORDS), roles: { worker: 1 }, image, frontendImage: image };

  async function replace(s, name, hasOwnStartupProbe = false) {
    await s.rollTo(graphOf({ ...first, frontendImage: tagged(name), hasOwnStartupProbe }));
    await s.until('the old frontend to go', () => s.pods({ role: 'frontend' }).length === 1);
  }

  trafficSeries(
    first,
    { rollout: { routable: true } },
    {
      'is replaced with no loss': (s) => losingNothing(s, first.model, () => replace(s, 'b')),

      'is replaced with no loss when it has a startup probe of its own': (s) =>
        losingNothing(s, first.model, () => replace(s, 'c', true)),

      'refuses requests when it is replaced without `routable`': async (s) => {
        delete s.config.rollout;
        const { details } = await underTraffic(s, first.model, () => replace(s, 'd'));
        assert.match([...details].join('\n'), /^failed: 404 /m);
      },
    },
  );
});
