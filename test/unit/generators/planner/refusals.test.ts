import assert from 'node:assert/strict';
import { checkBudgets } from '../../../../generators/planner/budget-check.js';
import { firstInstall } from '../../../../generators/planner/next-step.js';
import { playBack, spell, type Story } from '../../../support/simulation/playback.js';
import { budget, goalOf } from '../../../support/simulation/world.js';
import { situation, stepOf, waitOf } from './situation.js';

const ONE = { w: budget(1, 0, 1) };
const FOUR = { w: budget(4, 1, 1) };

/** Generation b needs two GPUs a replica, where a needs one. */
function heavier(from, to, gpuBudget: number, rest?: Partial<Story>): Story {
  return { from: goalOf('a', from), edits: [{ goal: goalOf('b', to, gpuBudget) }], gpus: { b: 2 }, ...rest };
}

describe('a rollout that cannot finish', () => {
  const stories: [string, Story, string[], string][] = [
    ['takes no step with one replica and no surge', heavier(ONE, ONE, 1), [], 'from 1 to 2'],
    ['takes no step under the default budgets', heavier(FOUR, FOUR, 4), [], 'from 4 to 8'],
    ['takes no step though it has room to begin', heavier(FOUR, FOUR, 7), [], 'from 7 to 8'],
    ['takes no step under Recreate', heavier(FOUR, { w: budget(4, 1, 1, true) }, 7), [], 'from 7 to 8'],
    ['leaves a broken generation alone', heavier(ONE, ONE, 1, { broken: ['a'] }), [], 'from 1 to 2'],
    ['still scales down', heavier(FOUR, { w: budget(2, 1, 1) }, 3), ['drain a=2'], 'from 3 to 4'],
  ];
  for (const [name, story, steps, remedy] of stories) {
    it(name, () => {
      const { states, end } = playBack(story);
      assert.deepEqual(states.map(spell), steps);
      const message = `The rollout is refused, since no rollout can keep these budgets: raise gpuBudget ${remedy}.`;
      assert.deepEqual(end, { kind: 'wait', reason: 'BudgetTooSmall', message });
    });
  }

  it('ends once the budget is raised, or the source is reverted', () => {
    const story = heavier(FOUR, FOUR, 4);
    for (const goal of [goalOf('b', FOUR, 8), goalOf('a', FOUR, 4)]) {
      assert.equal(playBack({ ...story, edits: [...story.edits, { goal }] }).end.kind, 'done');
    }
  });

  const TIGHT = goalOf('b', FOUR, 3);

  it('is reported while pods start, with the remedy that plan gives', () => {
    const input = situation(TIGHT, { 'a/w': 'KKK', 'b/w': 'ss' });
    assert.equal(waitOf(input).message, `The rollout is refused, since ${checkBudgets(input)}.`);
  });

  it('is not recorded, if it is a first install', () => {
    const input = { ...situation(TIGHT, {}), state: firstInstall(TIGHT), observation: { now: 0, roles: [] } };
    assert.match(waitOf(input).message, /need 4 GPUs, but gpuBudget is 3/);
  });

  const refused = { pods: '', entry: { replicas: 1, neverSeen: true }, live: null } as const;
  const steps: [string, Parameters<typeof situation>, string][] = [
    ['withdraws a refused workload', [TIGHT, { 'a/w': 'KKK', 'z/w': refused }], 'cleanup a=3 z=~'],
    ['cleans up an empty generation', [TIGHT, { 'a/w': 'KKK', 'z/w': '' }], 'cleanup a=3 z=0'],
    [
      'gives back what an earlier drain took',
      [TIGHT, { 'a/w': 'K', 'b/w': 'K' }, { state: { desired: { w: 4 } } }],
      'surge a=1 b=2',
    ],
  ];
  for (const [name, args, expected] of steps) {
    it(name, () => assert.equal(spell(stepOf(situation(...args)).state), expected));
  }

  it('is not brought about by giving decode the GPUs that prefill is about to need', () => {
    const goal = goalOf('b', { prefill: budget(2, 1, 0), decode: budget(3, 1, 1) }, 9);
    const input = situation(goal, { 'a/prefill': 'Kt', 'a/decode': 'K', 'b/prefill': 'K', 'b/decode': 'K' });
    const sized = (prefill, decode) => ({
      prefill: { ...input.shapes.a.prefill, gpus: prefill },
      decode: { ...input.shapes.a.decode, gpus: decode },
    });
    assert.equal(waitOf({ ...input, shapes: { a: sized(0, 1), b: sized(3, 1) } }).reason, 'PodsTerminating');
  });
});
