import assert from 'node:assert/strict';
import { decide } from '../../generators/planner/decide.js';
import { decideInTrial } from '../../generators/policy/decide-in-trial.js';
import { nextScale } from '../../generators/policy/demand.js';
import { budget } from '../support/simulation/world.js';
import { inEveryTrial, onTrialWalks } from './checks.js';
import { exploreTrial, TIMED, type TrialPlan } from './trials.js';

const [ONE, TWO] = [{ worker: budget(1, 1, 0) }, { worker: budget(2, 1, 0) }];

const CANARY: TrialPlan = {
  roles: ONE,
  rollout: { steps: [TIMED], onFailure: 'rollback' },
  generations: ['a', 'b', 'f', 'n', 'x'],
  events: { edit: 2, order: 1, pause: 1 },
};
const HOLDS: TrialPlan = {
  roles: TWO,
  rollout: { steps: [TIMED, { percent: 100 }], onFailure: 'hold' },
  generations: ['b', 'f'],
  events: { order: 2, pause: 2 },
};
const TYPO: TrialPlan = {
  roles: TWO,
  rollout: { routable: true, onFailure: 'rollback' },
  generations: ['a', 'b', 't'],
  events: { edit: 2, order: 1 },
};
const SCALES: TrialPlan = {
  ...CANARY,
  autoscaling: { min: 0, max: 2 },
  generations: ['b', 'f', 'x'],
  events: { scale: 2, pause: 1 },
};

describe('with rollout settings and an autoscaler, the promises hold', () => {
  inEveryTrial('one replica whose canary may fail, go unheard or never start', 10_000, CANARY);
  inEveryTrial('two holds, through promotions, aborts, retries and pauses', 3000, HOLDS);
  inEveryTrial('a typo in the model name, with its fix, revert and promotion', 2000, TYPO);
  inEveryTrial('scales between 0 and 2, beside a hold, a rollback and a pause', 10_000, SCALES);
  onTrialWalks({ seed: 1, numRuns: 60 });
});

const withGoal = (change) => (input) => decide({ ...input, goal: { ...input.goal, ...change } });
const withEvidence = (distort) => (trial, input, evidence, planner) =>
  decideInTrial(trial, input, distort(evidence), planner);

function passingWithNoData({ measurement, ...evidence }) {
  const readings = measurement?.readings.map((each) => ({ ...each, queries: [{ value: each.queries[0].value ?? 0 }] }));
  return { ...evidence, measurement: measurement && { ...measurement, readings } };
}

function fallingAtAnyTime(demand) {
  const atRest = (counts) => {
    const { state, ...rollout } = demand.rolloutAt(counts);
    return { ...rollout, state: { ...state, generations: [] } };
  };
  return nextScale({ ...demand, rolloutAt: atRest });
}

describe('the exhaustive check of trials catches a policy that', () => {
  const faults: [string, TrialPlan, RegExp][] = [
    ['ignores the cap', { ...HOLDS, planner: withGoal({ holds: [] }) }, /^canary: (worker rose|last good)/],
    ['goes on after a failure', { ...HOLDS, planner: withGoal({ paused: false }) }, /^(canary|pause|target)/],
    ['takes no data for a pass', { ...CANARY, judge: withEvidence(passingWithNoData) }, /^canary: .*no good verdict/],
    ['counts unrouted replicas', { ...TYPO, judge: withEvidence((all) => ({ ...all, routing: undefined })) }, /^floor/],
    ['scales down in a rollout', { ...SCALES, scale: fallingAtAnyTime }, /^scale: .*fell/],
    ['starts no replica under a pause', { ...SCALES, planner: withGoal({ autoscaled: undefined }) }, /^scale: .*pods/],
  ];
  for (const [name, plan, message] of faults) it(name, () => assert.throws(() => exploreTrial(plan), { message }));
});
