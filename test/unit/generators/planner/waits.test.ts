import assert from 'node:assert/strict';
import { decide } from '../../../../generators/planner/decide.js';
import { budget, goalOf } from '../../../support/simulation/world.js';
import { NOW, situation, waitOf } from './situation.js';

const TO_B = goalOf('b', { w: budget(4, 1, 1) });
const TO_C = goalOf('c', { prefill: budget(1, 1, 0), decode: budget(2, 1, 0) });
const CROWDED = {
  'a/prefill': 'K',
  'a/decode': 'Kf',
  'b/prefill': 'K',
  'b/decode': 'K',
  'c/prefill': '',
  'c/decode': '',
};

describe('a wait', () => {
  const cases: [string, Parameters<typeof situation>, RegExp][] = [
    ['PodsStarting', [TO_B, { 'a/w': 'KKK', 'b/w': 'ss' }], /^Waiting for 2 replicas of w \(b\) to become ready\.$/],
    ['PodsFailing', [TO_B, { 'a/w': 'KKK', 'b/w': 'fu' }], /^1 replica of w \(b\) crashed .* fix or revert/],
    ['PodsUnschedulable', [TO_B, { 'a/w': 'KKK', 'b/w': 'su' }], /^No node has room for 1 replica .*max-unavailable/],
    ['Soaking', [TO_B, { 'a/w': 'KKK', 'b/w': 'rr' }], /2 replicas of w \(b\) to stay ready for 30 s/],
    ['PodsTerminating', [TO_B, { 'a/w': 'Ktt', 'b/w': 'KK' }], /2 replicas of w \(a\) to terminate/],
    ['Paused', [TO_B, { 'a/w': 'KKKK' }, { state: { paused: true } }], /wavegate resume/],
    ['BudgetTooSmall', [{ ...TO_B, gpuBudget: 3 }, { 'b/w': 'KKK' }], /raise gpuBudget from \d to 4\.$/],
    ['BudgetTooSmall', [goalOf('b', { w: budget(2, 0, 0) }), { 'a/w': 'KK', 'b/w': '' }], /surge of w from 0 to 1/],
    [
      'BudgetTooSmall',
      [
        { ...TO_B, gpuBudget: 0 },
        { 'a/w': 'fff', 'b/w': '' },
      ],
      /raise gpuBudget from \d to 4\.$/,
    ],
    ['PodsFailing', [TO_C, CROWDED], /merged into a first\. To skip that, raise .*max-surge of prefill to 2/],
    [
      'PodsFailing',
      [goalOf('b', { w: budget(3, 0, 1) }), { 'a/w': 'fKK', 'b/w': '' }, { drops: 'highest-index' }],
      /^1 replica of w \(a\) crashed .* To go on without waiting, raise .*max-surge of w to 1\.$/,
    ],
  ];
  for (const [reason, args, message] of cases) {
    it(`for ${reason} says ${message}`, () => {
      const wait = waitOf(situation(...args));
      assert.equal(wait.reason, reason);
      assert.match(wait.message, message);
    });
  }

  it('says when the next soak ends, whatever else it waits for', () => {
    assert.equal(waitOf(situation(TO_B, { 'a/w': 'KKK', 'b/w': 'rs' })).retryAt, NOW + 20_000);
    assert.equal(waitOf(situation(TO_B, { 'a/w': 'KKK', 'b/w': 'ss' })).retryAt, undefined);
  });

  it('is not reported for a paused graph with nothing to do', () => {
    assert.equal(decide(situation(TO_B, { 'b/w': 'KKKK' }, { state: { paused: true } })).kind, 'done');
  });
});
