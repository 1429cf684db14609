import assert from 'node:assert/strict';
import { summariseProgress } from '../../../../generators/planner/progress.js';
import { spell } from '../../../support/simulation/playback.js';
import { budget, goalOf } from '../../../support/simulation/world.js';
import { NOW, situation, stepOf, waitOf } from './situation.js';

const TO_B = goalOf('b', { w: budget(4, 1, 1) });
const PAIR = { prefill: budget(1, 1, 0), decode: budget(4, 1, 1) };
const INDEXED = { drops: 'highest-index' } as const;

function next(...args: Parameters<typeof situation>): string {
  return spell(stepOf(situation(...args)).state);
}

describe('a drain', () => {
  it('gives its evidence', () => {
    const { summary, evidence } = stepOf(situation(TO_B, { 'a/w': 'KKK', 'b/w': 'KK' }));
    assert.equal(summary, 'w: a 3 -> 1');
    assert.deepEqual(evidence, ['step 7 is live', 'w: 5 serving, 3 after this step, floor 3']);
  });

  it('counts on a new replica only once it has soaked', () => {
    assert.equal(next(TO_B, { 'a/w': 'KKK', 'b/w': 'Kr' }), 'drain a=2 b=2');
  });

  it("with no soak, counts on a replica though its node's clock is ahead", () => {
    const input = situation(
      { ...TO_B, soakSeconds: 0 },
      { 'a/w': 'KKK', 'b/w': 'rr' },
      { observation: { now: NOW - 60_000 } },
    );
    assert.equal(spell(stepOf(input).state), 'drain a=1 b=2');
  });

  it('does not count on decode replicas whose prefill is not ready', () => {
    const workloads = { 'a/prefill': 'K', 'a/decode': 'KKK', 'b/prefill': 's', 'b/decode': 'KK' };
    assert.equal(waitOf(situation(goalOf('b', PAIR), workloads)).reason, 'PodsStarting');
  });

  it('spares a graph whose only prefill has a readiness blip', () => {
    const workloads = { 'a/prefill': 's', 'a/decode': 'KKK', 'b/prefill': 's', 'b/decode': 'ss' };
    assert.equal(waitOf(situation(goalOf('b', PAIR), workloads)).reason, 'PodsStarting');
  });

  it('takes the broken generation, not the one with a blip', () => {
    const old = { 'a/prefill': 's', 'a/decode': 'KKK', 'b/prefill': 'K', 'b/decode': 'ff' };
    assert.equal(next(goalOf('c', PAIR), { ...old, 'c/prefill': '', 'c/decode': '' }), 'drain a=1+3 b=0+0 c=0+0');
  });

  it('takes only what makes room when a blip meets a full gpuBudget', () => {
    const goal = goalOf('b', { prefill: budget(1, 1, 0), decode: budget(6, 1, 0) }, 7);
    const workloads = { 'a/prefill': 's', 'a/decode': 'KKKKKK', 'b/prefill': '', 'b/decode': '' };
    assert.equal(next(goal, workloads), 'drain a=1+4 b=0+0');
  });

  it('expects a Deployment to drop its unready pod, but maybe a soaked one before a ready one', () => {
    assert.equal(next(TO_B, { 'a/w': 'sKKK', 'b/w': 's' }), 'drain a=3 b=1');
    assert.equal(waitOf(situation(TO_B, { 'a/w': 'rKKK', 'b/w': 's' })).reason, 'PodsStarting');
  });

  it('keeps ready groups above an unready one at the lowest index', () => {
    assert.equal(waitOf(situation(TO_B, { 'a/w': 'sKKK', 'b/w': 's' }, INDEXED)).reason, 'PodsStarting');
    assert.equal(next(TO_B, { 'a/w': 'sKKK', 'b/w': 'K' }, INDEXED), 'drain a=3 b=1');
    assert.equal(next(TO_B, { 'a/w': 'KKKs', 'b/w': 's' }, INDEXED), 'drain a=3 b=1');
  });

  it('takes unready replicas before one that is about to serve', () => {
    assert.equal(next(goalOf('c', TO_B.roles), { 'a/w': 'KKff', 'b/w': 'r', 'c/w': '' }), 'drain a=2 b=1 c=0');
  });

  it('leaves old decode replicas a ready prefill, even one with a floor of 0', () => {
    const goal = goalOf('b', { ...PAIR, prefill: budget(2, 2, 2) });
    const others = { 'a/decode': 'KKK', 'b/prefill': 'ss', 'b/decode': 'ss' };
    assert.equal(next(goal, { 'a/prefill': 'KK', ...others }), 'drain a=1+3 b=2+2');
    assert.equal(waitOf(situation(goal, { 'a/prefill': 'sK', ...others }, INDEXED)).reason, 'PodsStarting');
  });

  const STRANDED = { 'a/prefill': 'K', 'a/decode': 'KKKK', 'b/prefill': 'f', 'b/decode': 'KKKKKKKK' };
  const fixes = {
    drops: [{}, { 'c/decode': '' }, 'drain a=1+4 b=0+0 c=0'],
    renames: [{ ctx: PAIR.prefill }, { 'c/ctx': '', 'c/decode': '' }, 'drain a=1+4 b=0+0 c=0+0'],
  } as const;
  for (const [name, [roles, fix, expected]] of Object.entries(fixes)) {
    it(`does not count on decode replicas that never had a prefill, when the fix ${name} that role`, () => {
      const goal = goalOf('c', { ...roles, decode: budget(8, 4, 4) });
      assert.equal(next(goal, { ...STRANDED, ...fix }, { state: { desired: { prefill: 1, decode: 8 } } }), expected);
    });
  }

  it('counts on decode replicas whose prefill was scaled to zero before it was dropped', () => {
    const workloads = { 'a/prefill': '', 'a/decode': 'KKKK', 'b/decode': 's' };
    const input = situation(goalOf('b', { decode: PAIR.decode }), workloads, { state: { desired: { prefill: 0 } } });
    assert.equal(stepOf(input).evidence[1], 'decode: 4 serving, 3 after this step, floor 3');
  });

  it('sizes a renamed role by what the source last asked of it', () => {
    const goal = goalOf('a', { w: budget(10, 0, 1) }, 10);
    const workloads = { 'a/w': 'KKKKK', 'b/renamed': 'KKKKK' };
    assert.equal(next(goal, workloads, { state: { desired: { w: 10, renamed: 10 } } }), 'drain a=5 b=4');
  });

  it('keeps a renamed role rather than make room in a gpuBudget', () => {
    const goal = goalOf('b', { renamed: budget(2, 1, 0) }, 2);
    assert.equal(waitOf(situation(goal, { 'a/w': 'KK', 'b/renamed': '' })).reason, 'BudgetTooSmall');
  });
});

describe('a surge', () => {
  it('gives its evidence', () => {
    assert.deepEqual(stepOf(situation({ ...TO_B, gpuBudget: 9 }, { 'a/w': 'KKK' })).evidence, [
      'step 7 is live',
      'w: 3 replicas held, 5 after this step, ceiling 5',
      '3 GPUs held, 5 after this step, budget 9',
    ]);
  });

  it('counts terminating pods, and pods that the controller has yet to remove', () => {
    assert.equal(next(TO_B, { 'a/w': 'Ktt', 'b/w': 'K' }), 'surge a=1 b=2');
    const lagging = { pods: 'KKK', entry: { replicas: 1 }, live: { replicas: 1 } };
    assert.equal(next(TO_B, { 'a/w': lagging, 'b/w': 'K' }), 'surge a=1 b=2');
  });

  it('waits under Recreate for the last old pod, under a new name too', () => {
    for (const old of ['a/w', 'a/former']) {
      const input = situation(goalOf('b', { w: budget(2, 1, 0, true) }), { [old]: 't', 'b/w': '' });
      assert.equal(waitOf(input).reason, 'PodsTerminating');
    }
  });

  it('gives the last GPU to the role that the generation cannot start without', () => {
    const goal = goalOf('b', { prefill: budget(1, 0, 1), decode: budget(1, 1, 0) }, 2);
    assert.equal(next(goal, { 'a/prefill': '', 'a/decode': 'K' }), 'surge a=0+1 b=0+1');
  });

  it('works for a component named like a property of every object', () => {
    assert.equal(next(goalOf('b', { valueOf: budget(1, 1, 0) }), { 'a/constructor': 'K' }), 'surge a=1 b=1');
  });
});

describe('summariseProgress', () => {
  it('counts each role by generation', () => {
    const workloads = { 'a/prefill': 'K', 'a/decode': 'KKrt', 'b/prefill': 's', 'b/decode': 'K' };
    assert.deepEqual(summariseProgress(situation(goalOf('b', PAIR), workloads))[1], {
      role: 'decode',
      desired: 4,
      floor: 3,
      ceiling: 5,
      serving: 2,
      generations: [
        { id: 'a', target: false, asked: 3, ready: 3, serving: 2, terminating: 1 },
        { id: 'b', target: true, asked: 1, ready: 1, serving: 0, terminating: 0 },
      ],
    });
  });
});
