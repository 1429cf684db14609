import assert from 'node:assert/strict';
import fc from 'fast-check';
import { explore, type Scenario } from './explorer.js';
import { EMPHASES, walk, walks } from './random-walk.js';
import { exploreTrial, trialWalks, walkTrial, type TrialPlan } from './trials.js';

// Each check says what it must have met, so that one which has shrunk to nothing fails.

const LANDMARKS: Record<keyof typeof EMPHASES, RegExp[]> = {
  'rescales of two roles': [/consolidating/, /return to the live counts/, /^skip/],
  withdrawals: [/withdraw /, /render .* again/, /take back/],
  'GPU budgets': [/edit to fix/],
  'dropped and renamed roles': [/drain: .*ctx: f/, /drain: .*decode: e/],
  'edits of every kind': [/drain: .*worker: d/, /edit to nothing/],
};

export function inEveryState(name: string, leastStates: number, scenarios: () => Scenario[]): void {
  it(`in every reachable state of ${name}`, () => {
    const states = scenarios().reduce((total, scenario) => total + explore(scenario).states, 0);
    assert.ok(states > leastStates, `only ${states} states`);
  }).timeout(600_000);
}

export function onWalks(runs: { seed: number; numRuns: number }): void {
  for (const [name, emphasis] of Object.entries(EMPHASES)) {
    it(`on seeded random walks through ${name}`, () => {
      const labels: string[] = [];
      fc.assert(
        fc.property(walks(emphasis), (plan) => void labels.push(...walk(plan))),
        runs,
      );
      const missed = LANDMARKS[name].filter((landmark) => !labels.some((label) => landmark.test(label)));
      assert.deepEqual(missed, []);
    }).timeout(600_000);
  }
}

export function inEveryTrial(name: string, leastStates: number, plan: TrialPlan): void {
  it(`in every reachable state of ${name}`, () => {
    const states = exploreTrial(plan);
    assert.ok(states > leastStates, `only ${states} states`);
  }).timeout(600_000);
}

export function onTrialWalks(runs: { seed: number; numRuns: number }): void {
  it('on seeded random walks through all of these', () => {
    const labels: string[] = [];
    fc.assert(
      fc.property(trialWalks, (plan) => void labels.push(...walkTrial(plan))),
      runs,
    );
    const landmarks = [/^promote: /, /^rollback: /, /^hold: .*failed/, /lacks a model/, /^abort/, /^retry/, /^scale/];
    assert.deepEqual(
      landmarks.filter((landmark) => !labels.some((label) => landmark.test(label))),
      [],
    );
  }).timeout(600_000);
}
