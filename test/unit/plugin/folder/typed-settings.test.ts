import assert from 'node:assert/strict';
import { read } from '../../../support/samples.js';

const COMMA = 'a comma cuts a number in two: write it without, as in 1.5 or 1000';
const NOT_A_NUMBER = 'expected a number, but found text: write it with no quotes, unit or comma';
const withStep = (step) => `rollout:\n  steps:\n    - ${step}\n`;
const withCheck = (check) => `${withStep('{percent: 50}')}  checks:\n    - ${check}\n`;

describe('settings as people type them', () => {
  for (const [slip, settings, fault] of [
    ['0,01 in braces', withCheck('{compare: errors, maxIncrease: 0,01}'), `5: rollout.checks[0]: ${COMMA}`],
    ['1,5 in braces', withCheck('{compare: ttft, maxRatio: 1,5}'), `5: rollout.checks[0]: ${COMMA}`],
    ['3,600 in braces', withStep('{replicas: 1, holdSeconds: 3,600}'), `3: rollout.steps[0]: ${COMMA}`],
    ['1,000 in braces', 'autoscaling: {max: 1,000}', `1: autoscaling: ${COMMA}`],
    [
      'no space after a colon',
      withStep('{replicas: 1, holdSeconds:600}'),
      '3: rollout.steps[0]: "holdSeconds:600" is read as one word: put a space after the colon',
    ],
    ['50%', withStep('percent: 50%'), `3: rollout.steps[0].percent: ${NOT_A_NUMBER}`],
    ['10m', withStep('{replicas: 1, holdSeconds: 10m}'), `3: rollout.steps[0].holdSeconds: ${NOT_A_NUMBER}`],
    ['a number in quotes', 'autoscaling: {max: "8"}', `1: autoscaling.max: ${NOT_A_NUMBER}`],
    [
      'one file in place of a list',
      'helm: {chart: chart, values: values.yaml}',
      '1: helm.values: expected a list, but found text: put it in brackets, or after a dash',
    ],
  ]) {
    it(`names the cause of ${slip}`, () => {
      assert.deepEqual(read({ 'wavegate.yaml': settings }).faults, [`wavegate.yaml:${fault}`]);
    });
  }

  it('only warns of such a field in a section that has always let it pass', () => {
    const { faults, warnings } = read({ 'wavegate.yaml': 'env: {A:b}' });
    assert.deepEqual(faults, []);
    assert.match(warnings.join('\n'), /A:b.*has no value/);
  });
});
