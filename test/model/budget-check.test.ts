import assert from 'node:assert/strict';
import fc from 'fast-check';
import { checkBudgets } from '../../generators/planner/budget-check.js';
import { firstInstall } from '../../generators/planner/next-step.js';
import { projectRollout } from '../../generators/planner/projection.js';
import { budget, goalOf } from '../support/simulation/world.js';

const SHAPE = { prefill: { gpus: 4, drops: 'highest-index' }, decode: { gpus: 2, drops: 'unready-first' } } as const;
const SHAPES = { a: SHAPE, b: SHAPE };

function upgrade(roles) {
  const state = { ...firstInstall(goalOf('a', roles)), sequence: 1 };
  return { state, goal: goalOf('b', roles), shapes: SHAPES };
}

describe('checkBudgets', () => {
  it('refuses exactly the rollouts that the projection cannot finish, from any of their steps', () => {
    const role = fc
      .tuple(fc.nat(4), fc.nat(2), fc.nat(2), fc.nat(7))
      .map(([n, s, u, die]) => budget(n, s, u, die === 7));
    const roles = fc.record({ prefill: role, decode: role }, { requiredKeys: [] });
    const gpuBudget = fc.option(fc.nat(30), { nil: undefined, freq: 2 });
    const property = fc.property(roles, roles, roles, fc.nat(5), gpuBudget, (a, b, c, after, gpus) => {
      const input = { ...upgrade(a), goal: goalOf('b', b), shapes: { ...SHAPES, c: SHAPE } };
      const state = projectRollout(input).steps[after]?.state ?? input.state;
      const next = { ...input, state, goal: goalOf('c', c, gpus) };
      const refusal = checkBudgets(next);
      assert.equal(refusal === undefined, projectRollout(next).blocked === undefined);
      if (refusal) assert.match(refusal, /: raise .* to \d+/);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});
