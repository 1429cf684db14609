import assert from 'node:assert/strict';
import { decode } from './harness/graph-source.js';
import { uidsOf } from './harness/pods.js';
import { scenario } from './harness/scenario.js';
import { isDrain, newReplicas } from './harness/steps.js';

/** The model check reverts after every step. Here: once both generations serve, and once A has no replica left. */
const STEPS = [
  [2, 'drain 1,1'],
  [5, 'cleanup 0,2'],
] as const;

const describeStep = ({ phase, generations }) => `${phase} ${generations.map(({ roles }) => roles.decode.replicas)}`;

describe('a revert from B to A', () => {
  for (const [number, expected] of STEPS) {
    scenario(`ends clean after step ${number}, ${expected}`, {}, async (s) => {
      await s.deploy(decode('a', { replicas: 2 }));
      const { sequence } = await s.ledger();
      const step = await s.editAndStopAt(decode('b', { replicas: 2 }), (state) => state.sequence >= sequence + number);
      assert.equal(describeStep(step), expected);
      const survivors = uidsOf(s.pods({ image: 'a' }));
      await s.edit(decode('a', { replicas: 2 }));
      await s.advance.start();
      await s.settled();
      assert.deepEqual(
        uidsOf(s.pods()).filter((uid) => survivors.includes(uid)),
        survivors,
      );
    });
  }

  scenario('keeps B serving when B has most of the traffic', {}, async (s) => {
    await s.deploy(decode('a', { replicas: 4 }));
    await s.editAndStopAt(decode('b', { replicas: 4 }), (step) => isDrain(step) && newReplicas(step) === 3);
    assert.deepEqual([s.pods({ image: 'a' }).length, s.pods({ image: 'b' }).length], [1, 3]);
    await s.edit(decode('a', { replicas: 4 }));
    await s.advance.start();
    await s.settled();
  });

  for (const phase of ['surge', 'drain']) {
    scenario(`ends clean while a lagging syncer has yet to apply the first ${phase}`, {}, async (s) => {
      await s.deploy(decode('a', { replicas: 2 }));
      const { release } = await s.editAndHold(decode('b', { replicas: 2 }), (step) => step.phase === phase);
      await s.edit(decode('a', { replicas: 2 }));
      // A workload that was never seen live is withdrawn at once, and the syncer then applies the older commit.
      if (phase === 'surge') await s.until('B to be withdrawn', async () => (await s.ledger()).phase !== 'surge');
      release();
      await s.settled();
    });
  }
});
