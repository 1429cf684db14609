import assert from 'node:assert/strict';
import { uidsOf } from '../e2e/harness/pods.js';
import { saidAfter, statusAfter, statusWith } from '../e2e/harness/user.js';
import { countsOf, peaksOf } from './harness/census.js';
import { assertPassed, commitsSince } from './harness/commits.js';
import { graphOf, tagged, type Serving } from './harness/graphs.js';
import { installAccount } from './harness/in-cluster.js';
import { trafficSeries } from './harness/scenario.js';
import { BRIEFLY_JUDGED } from './harness/settings.js';
import { assertOnlyRaces, losingNothing, underTraffic } from './harness/traffic.js';

const JUDGED = { ...BRIEFLY_JUDGED, routable: true };
const STRICTLY_JUDGED = {
  ...JUDGED,
  checks: [
    { compare: 'errors', maxIncrease: 0.01 },
    { compare: 'ttft', maxRatio: 1.5 },
    { compare: 'itl', maxRatio: 1.5 },
  ],
  minRequests: 100,
};

const ROLLOUTS = Number(process.env.WAVEGATE_EQUAL_ROLLOUTS ?? 0);

const oneOfEach = (roles) => Object.fromEntries(Object.keys(roles).map((role) => [role, 1]));

/** Rolls out a canary that must go back by itself, and gives the message of the commit that sent it back. */
async function rollBack(s, good: Serving, canary: Serving) {
  const start = s.repository.head();
  const status = await statusAfter(s, () => s.edit(graphOf(canary)), 'RolledBack');
  assert.equal(status.code, 1);
  assert.deepEqual(peaksOf(s, canary.image), oneOfEach(good.roles));
  assert.deepEqual([countsOf(s, good.image), countsOf(s, canary.image)], [good.roles, {}]);
  const [message, ...others] = await commitsSince(s, start, 'rollback');
  assert.deepEqual(others, []);
  s.log(message);
  return message;
}

function assertShowsSlowTokens(message) {
  const [, fresh, old] = /itl of \w+: ([\d.]+) ms over \d+ requests, against ([\d.]+) ms over \d+/.exec(message) ?? [];
  assert.ok(Number(fresh) > 2 * Number(old), message);
}

describe('a canary among three workers', () => {
  const good = { model: 'org/chat', roles: { worker: 3 }, image: tagged('a') };

  trafficSeries(
    good,
    { rollout: JUDGED },
    {
      'goes back with four times the token latency, and stays back when advance restarts': (s) =>
        losingNothing(s, good.model, async (clients) => {
          assertShowsSlowTokens(await rollBack(s, good, { ...good, image: tagged('slow'), slowdown: 4 }));
          const [head, pods] = [s.repository.head(), uidsOf(s.pods())];
          await s.advance.stop('SIGKILL');
          const { inside } = await installAccount(s);
          await statusAfter(s, () => s.advance.start(inside), 'RolledBack');
          await clients.served(20);
          assert.deepEqual([s.repository.head(), uidsOf(s.pods())], [head, pods]);
        }),

      'goes back when its requests fail, as seen from inside the cluster': async (s) => {
        const { failed, ...rest } = await underTraffic(s, good.model, async () => {
          const message = await rollBack(s, good, { ...good, image: tagged('failing'), failing: true });
          assert.match(message, /errors of worker: [1-9][\d.]+% over \d+ requests, against 0\.0% over \d+/);
        });
        assert.ok(failed > 0);
        assertOnlyRaces({ ...rest, failed: 0 });
      },
    },
  );
});

describe('a canary beside one prefill and one decode', () => {
  const good = { model: 'chat', roles: { prefill: 1, decode: 1 }, image: tagged('a') };

  /** With one replica every step holds the same canary, and each judges it afresh. */
  const TEN_HOLDS = Array.from({ length: 10 }, (_, at) => ({ percent: 10 * at + 10, holdSeconds: at ? 2 : 10 }));

  trafficSeries(
    good,
    { rollout: JUDGED },
    {
      'goes back with four times the token latency': (s) =>
        losingNothing(s, good.model, async () => {
          assertShowsSlowTokens(await rollBack(s, good, { ...good, image: tagged('slow'), slowdown: 4 }));
        }),

      'waits while there is no traffic': async (s) => {
        s.config.rollout = { ...JUDGED, steps: TEN_HOLDS };
        const start = s.repository.head();
        const equal = { ...good, image: tagged('equal') };
        await saidAfter(s, () => s.edit(graphOf(equal)), /no verdict yet/);
        const { canary } = await statusWith(s, 'NoVerdict');
        assert.deepEqual(new Set(canary.checks.map(({ verdict }) => verdict)), new Set(['none']));
        assert.deepEqual([countsOf(s, good.image), countsOf(s, equal.image)], [good.roles, good.roles]);
        assert.deepEqual(await commitsSince(s, start, 'promote'), []);
      },

      'passes 10 holds of 10 when it is equal': async (s) => {
        const start = s.repository.head();
        await losingNothing(s, good.model, () => s.settled());
        await assertPassed(s, start, 10);
      },

      ...(ROLLOUTS > 0 && {
        [`passes ${ROLLOUTS} whole rollouts of ${ROLLOUTS} when it is equal`]: async (s) => {
          s.config.rollout = STRICTLY_JUDGED;
          const start = s.repository.head();
          for (let run = 1; run <= ROLLOUTS; run++) {
            await losingNothing(s, good.model, () => s.rollTo(graphOf({ ...good, image: tagged(`equal-${run}`) })));
          }
          await assertPassed(s, start, ROLLOUTS);
        },
      }),
    },
  );
});
