import assert from 'node:assert/strict';
import { walkPool } from './pool-walk.js';

describe('graphs on one pool keep its limit, and none starves,', () => {
  // On 20, a rollback that also grows competes with a rollout's way back.
  for (const seed of [1, 2, 3, 4, 5, 20]) it(`on walk ${seed}`, () => void walkPool(seed));

  it('which the walks would notice, if the pool were told of more GPUs than there are', () => {
    assert.throws(() => [1, 2, 3].forEach((seed) => walkPool(seed, 4)), /pods want \d+ GPUs of/);
  });
});
