import assert from 'node:assert/strict';
import { checkBudgets } from '../../../../generators/planner/budget-check.js';
import { firstInstall } from '../../../../generators/planner/next-step.js';
import { projectRollout } from '../../../../generators/planner/projection.js';
import { playBack } from '../../../support/simulation/playback.js';
import { budget, goalOf } from '../../../support/simulation/world.js';

const PAIR = { prefill: budget(1, 1, 0), decode: budget(8, 2, 2) };
const SHAPE = { prefill: { gpus: 4, drops: 'highest-index' }, decode: { gpus: 2, drops: 'unready-first' } } as const;
const SHAPES = { a: SHAPE, b: SHAPE };

function upgrade(roles, gpuBudget?: number) {
  const state = { ...firstInstall(goalOf('a', roles)), sequence: 1 };
  return { state, goal: goalOf('b', roles, gpuBudget), shapes: SHAPES };
}

function install(gpuBudget?: number) {
  const goal = goalOf('a', PAIR, gpuBudget);
  return { state: firstInstall(goal), goal, shapes: SHAPES };
}

describe('projectRollout', () => {
  it('takes the steps that the planner takes in the simulation, and sums them up', () => {
    const { steps, ...totals } = projectRollout(upgrade(PAIR));
    const { states } = playBack({ from: goalOf('a', PAIR), edits: [{ goal: goalOf('b', PAIR) }] });
    assert.deepEqual(
      steps.map(({ state }) => state),
      states,
    );
    assert.deepEqual(
      steps.map(({ gpus }) => gpus),
      [28, 28, 28, 28, 28, 28, 20, 20],
    );
    assert.deepEqual(
      steps.map(({ serving }) => serving.decode),
      [8, 6, 6, 6, 6, 8, 8, 8],
    );
    const atRest = { serving: { prefill: 1, decode: 8 }, gpus: 20 };
    assert.deepEqual(totals, {
      start: atRest,
      end: atRest,
      lowestServing: { prefill: 1, decode: 6 },
      peakGpus: 28,
      rounds: 2,
      downtime: false,
      holdsAfter: [],
    });
  });

  it('ignores a pause', () => {
    const input = upgrade(PAIR);
    assert.equal(projectRollout({ ...input, state: { ...input.state, paused: true } }).steps.length, 8);
  });

  it('has no steps for a graph at its target, and one for a first install', () => {
    assert.deepEqual(projectRollout({ ...upgrade(PAIR), goal: goalOf('a', PAIR) }).steps, []);
    const { steps, rounds, downtime, peakGpus } = projectRollout(install());
    assert.deepEqual([steps.length, rounds, downtime, peakGpus], [1, 1, false, 20]);
  });

  const downtimes = [
    ['Recreate', true, upgrade({ decode: budget(4, 1, 1, true) })],
    ['a floor of 0', true, upgrade({ decode: budget(2, 1, 2) })],
    ['a prefill that stops before its successor starts', true, upgrade({ ...PAIR, prefill: budget(1, 0, 1) })],
    ['a removal', true, { ...upgrade(PAIR), goal: goalOf(null, {}) }],
    ['a prefill with a floor of 0 and a surge', false, upgrade({ ...PAIR, prefill: budget(1, 1, 1) })],
    ['a role at zero replicas', false, upgrade({ ...PAIR, prefill: budget(0, 1, 0) })],
    ['a rename', false, { ...upgrade({ prefill: budget(4, 1, 1) }), goal: goalOf('b', { decode: budget(4, 1, 1) }) }],
  ] as const;
  for (const [name, downtime, input] of downtimes) {
    it(`finds ${downtime ? '' : 'no '}downtime in ${name}`, () =>
      assert.equal(projectRollout(input).downtime, downtime));
  }

  it('says why a rollout cannot end', () => {
    assert.equal(projectRollout(upgrade(PAIR, 20)).blocked?.reason, 'BudgetTooSmall');
  });
});

describe('checkBudgets', () => {
  const KNOB = 'nvidia.com/deployment-rolling-update-max';

  it('accepts budgets that a plan can keep', () => {
    for (const input of [upgrade(PAIR), upgrade(PAIR, 22), install(20)]) assert.equal(checkBudgets(input), undefined);
  });

  it('names each smallest change that works', () => {
    assert.equal(
      checkBudgets(upgrade(PAIR, 20)),
      'no rollout can keep these budgets: raise gpuBudget from 20 to 22, ' +
        `or raise ${KNOB}-unavailable of prefill from 0 to 1 (which means downtime), ` +
        `or raise ${KNOB}-unavailable of decode from 2 to 3`,
    );
    assert.match(
      checkBudgets(upgrade({ decode: budget(2, 0, 0) }))!,
      /surge of decode from 0 to 1, or .*unavailable of decode from 0 to 1$/,
    );
  });

  it('names several changes where no one is enough', () => {
    assert.equal(
      checkBudgets(upgrade({ prefill: budget(1, 0, 0), decode: budget(2, 0, 0) }, 8)),
      `no rollout can keep these budgets: raise ${KNOB}-surge of prefill to 1, and raise ${KNOB}-surge of decode to 1, ` +
        'and raise gpuBudget from 8 to 14',
    );
  });

  it('refuses a first install above its gpuBudget', () => {
    assert.equal(checkBudgets(install(19)), 'the workers need 20 GPUs, but gpuBudget is 19: raise it to 20');
  });
});
