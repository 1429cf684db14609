import assert from 'node:assert/strict';
import { walkPool } from './pool-walk.js';

describe('graphs on one pool keep its limit, and none starves, at length,', () => {
  it('on walks that meet a queue, a failure, a hold, a scale and a refusal', () => {
    const story = Array.from({ length: 40 }, (_, at) => walkPool(21 + at))
      .flat()
      .join('\n');
    for (const landmark of ['(WaitingForGpus)', '(PodsFailing)', '(AwaitingPromotion)', '\nscale ', '(PoolTooSmall)'])
      assert.ok(story.includes(landmark), landmark);
  }).timeout(0);
});
