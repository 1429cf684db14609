import assert from 'node:assert/strict';
import { firstInstall } from '../../../../generators/planner/next-step.js';
import { spell } from '../../../support/simulation/playback.js';
import { budget, goalOf } from '../../../support/simulation/world.js';
import { SEQUENCE, situation, stepOf, waitOf } from './situation.js';

const ROLES = { w: budget(4, 1, 1) };
const [TO_A, TO_B, TO_C] = ['a', 'b', 'c'].map((id) => goalOf(id, ROLES));
const BEHIND = { observation: { liveSequence: SEQUENCE - 1 } };

describe('a step that is not live', () => {
  const gaps = {
    'w of a is at step 6': { sequence: SEQUENCE - 1 },
    'w of a was scaled to 9 outside Git': { replicas: 9 },
    'the controller of w of a has not seen the change': { reconciled: false },
    'w of a does not exist': null,
  };
  for (const [gap, live] of Object.entries(gaps)) {
    it(`holds the next while ${gap}`, () => {
      const { reason, message } = waitOf(situation(TO_B, { 'a/w': { pods: 'KKK', live }, 'b/w': 'KK' }));
      assert.equal(reason, 'WaitingForSync');
      assert.ok(message.includes(gap), message);
    });
  }

  it('holds the next while the anchor is behind', () => {
    assert.match(waitOf(situation(TO_B, { 'a/w': 'KKK', 'b/w': 'KK' }, BEHIND)).message, /the anchor is at step 6/);
  });

  it('does not include a workload with no pods that its controller never reports on', () => {
    const rejected = { pods: '', entry: { replicas: 1 }, live: { replicas: 1, reconciled: false } };
    assert.equal(spell(stepOf(situation(TO_C, { 'a/w': 'KKKK', 'b/w': rejected })).state), 'surge a=4 b=1 c=0');
  });

  it('gives back a rescale that was refused, once the source does', () => {
    const refused = { 'a/w': { pods: 'KKKK', entry: { replicas: 40 }, live: { sequence: SEQUENCE - 1 } } };
    assert.equal(waitOf(situation(goalOf('a', { w: budget(40, 1, 1) }), refused)).reason, 'WaitingForSync');
    assert.equal(spell(stepOf(situation(TO_A, refused)).state), 'settle a=4');
    assert.equal(spell(stepOf(situation(goalOf(null, {}), refused)).state), 'settle a=4');
    assert.equal(spell(stepOf(situation(goalOf('a', { w: budget(2, 1, 1) }), refused)).state), 'settle a=4');
  });
});

describe('withdrawal', () => {
  const absent = { pods: '', entry: { replicas: 1, neverSeen: true }, live: null } as const;
  const withdrawn = { ...absent.entry, withdrawnAt: SEQUENCE };

  it('spares the target', () => {
    assert.equal(waitOf(situation(TO_B, { 'a/w': 'KKKK', 'b/w': absent })).reason, 'WaitingForSync');
  });

  it('spares what was once seen, as when the kubeconfig names the wrong cluster', () => {
    const seen = stepOf(situation(TO_B, { 'a/w': { pods: 'KKKK', entry: { neverSeen: true } } }));
    const input = { ...situation(TO_B, { 'a/w': '' }), state: seen.state, observation: { now: 0, roles: [] } };
    assert.equal(waitOf(input).reason, 'WaitingForSync');
  });

  it('leaves the room taken until a later step is live', () => {
    const workloads = { 'a/w': 'KKKK', 'b/w': { ...absent, entry: withdrawn } };
    assert.equal(waitOf(situation(TO_C, workloads, BEHIND)).reason, 'WaitingForSync');
    assert.equal(spell(stepOf(situation(TO_C, workloads)).state), 'surge a=4 b=~ c=1');
    assert.equal(spell(stepOf(situation(TO_B, workloads)).state), 'surge a=4 b=1');
  });

  it('is undone for a workload that appears after all', () => {
    const late = { pods: 's', entry: withdrawn, live: { sequence: SEQUENCE - 1 } };
    assert.equal(spell(stepOf(situation(TO_C, { 'a/w': 'KKKK', 'b/w': late })).state), 'settle a=4 b=1');
  });
});

describe('a ledger that does not match the cluster', () => {
  const cases = [
    ['ClusterAhead', 'an anchor that is ahead', { 'a/w': 'KKKK' }, { observation: { liveSequence: 9 } }],
    ['ClusterAhead', 'a workload that is ahead', { 'a/w': { pods: 'KKKK', live: { sequence: 9 } } }, {}],
    ['UnknownGeneration', 'an unknown workload', { 'a/w': 'KKKK', 'q/w': { pods: '', entry: null } }, {}],
    ['UnknownGeneration', 'unknown pods', { 'a/w': 'KKKK', 'q/w': { pods: 'K', entry: null, live: null } }, {}],
    ['UnknownGeneration', 'a target that runs unrecorded', { 'a/w': 'KKKK', 'b/w': { pods: 'K', entry: null } }, {}],
  ] as const;
  for (const [reason, name, workloads, options] of cases) {
    it(`stops at ${name}, and names adopt`, () => {
      const wait = waitOf(situation(TO_B, workloads, options));
      assert.equal(wait.reason, reason);
      assert.match(wait.message, /wavegate adopt/);
    });
  }
});

describe('a first install', () => {
  const unrecorded = { state: firstInstall(TO_A), observation: { liveSequence: undefined } };

  it('is recorded at full replicas, whether or not it is live', () => {
    for (const live of [null, { sequence: 0 }]) {
      const { state } = stepOf(situation(TO_A, { 'a/w': { pods: '', live } }, unrecorded));
      assert.deepEqual([state.sequence, spell(state)], [1, 'settle a=4']);
    }
  });

  it('is not recorded over a lost ledger or another generation', () => {
    assert.equal(waitOf(situation(TO_A, { 'a/w': 'KKKK' }, unrecorded)).reason, 'ClusterAhead');
    const other = { 'q/w': { pods: 'K', live: { sequence: 0 } } };
    assert.equal(waitOf(situation(TO_A, other, unrecorded)).reason, 'UnknownGeneration');
  });
});
