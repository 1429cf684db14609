import assert from 'node:assert/strict';
import { decide } from '../../../../generators/planner/decide.js';
import { spell } from '../../../support/simulation/playback.js';
import { budget, goalOf } from '../../../support/simulation/world.js';
import { fieldOf, SEQUENCE, situation, stepOf, waitOf } from './situation.js';

const TO_B = goalOf('b', { w: budget(4, 1, 1) });
const SURGED = { pods: 'KK', entry: { wave: 'surge' } } as const;
const LIFTED = { pods: '', entry: { guarded: false }, live: { guarded: false } };

describe('waves', () => {
  const cases: [string, Record<string, string>, string[]][] = [
    ['a surge is all in wave 0', { 'a/w': 'K', 'b/w': 'KK' }, ['cleanup', 'cleanup']],
    ['a drain follows the ready target', { 'a/w': 'KKK', 'b/w': 'KK' }, ['drain', 'surge']],
    [
      'a target that is starting holds no wave, so the drain needs none',
      { 'a/w': 'KKK', 'b/w': 'Ks' },
      ['cleanup', 'cleanup'],
    ],
    ['nor does a drained workload with unready pods left', { 'a/w': 'sss', 'b/w': 'KK' }, ['cleanup', 'surge']],
    ['a cleanup needs no wave', { 'a/w': '', 'b/w': 'KKKK' }, ['cleanup', 'cleanup']],
  ];
  for (const [name, workloads, waves] of cases) {
    it(name, () => assert.deepEqual(Object.values(fieldOf(stepOf(situation(TO_B, workloads)), 'wave')), waves));
  }

  it('end with a settle once no step follows', () => {
    const step = stepOf(situation(TO_B, { 'a/w': { pods: 'KKK', entry: { wave: 'drain' } }, 'b/w': 'ss' }));
    assert.equal(spell(step.state), 'settle a=3 b=2');
    assert.deepEqual(fieldOf(step, 'wave'), { 'a/w': 'cleanup', 'b/w': 'cleanup' });
  });

  it('last while the drained pods terminate, unless one of them would hold a sync', () => {
    const drained = { pods: 'Ktt', entry: { wave: 'drain' } } as const;
    assert.equal(waitOf(situation(TO_B, { 'a/w': drained, 'b/w': SURGED })).reason, 'PodsTerminating');
    assert.equal(stepOf(situation(TO_B, { 'a/w': drained, 'b/w': { ...SURGED, pods: 'Ks' } })).state.phase, 'settle');
  });

  it('end during a pause too', () => {
    const { state } = stepOf(situation(TO_B, { 'a/w': 'K', 'b/w': SURGED }, { state: { paused: true } }));
    assert.deepEqual([spell(state), state.paused], ['settle a=1 b=2', true]);
  });
});

describe('a held sync that was ended', () => {
  const held = {
    'a/w': { pods: 'KKK', entry: { replicas: 1, wave: 'drain' }, live: { sequence: SEQUENCE - 1 } },
    'b/w': { ...SURGED, pods: 'Ks' },
  } as const;

  it('is followed by the live counts in wave 0, paused or not', () => {
    assert.equal(waitOf(situation(TO_B, held)).reason, 'WaitingForSync');
    for (const paused of [false, true]) {
      const step = stepOf(situation(TO_B, held, { observation: { syncEnded: true }, state: { paused } }));
      assert.equal(spell(step.state), 'settle a=3 b=2');
      assert.deepEqual(fieldOf(step, 'wave'), { 'a/w': 'cleanup', 'b/w': 'cleanup' });
    }
  });

  it('gets one such commit, however long it is reported', () => {
    const input = situation(TO_B, held, { observation: { syncEnded: true } });
    assert.equal(waitOf({ ...input, state: stepOf(input).state }).reason, 'WaitingForSync');
  });
});

describe('cleanup', () => {
  it('waits for the last pod', () => {
    assert.equal(waitOf(situation(TO_B, { 'a/w': 't', 'b/w': 'KKKK' })).reason, 'PodsTerminating');
  });

  it('lifts the guard, sees that live, then drops the generation', () => {
    assert.deepEqual(fieldOf(stepOf(situation(TO_B, { 'a/w': '', 'b/w': 'KKKK' })), 'guarded'), {
      'a/w': false,
      'b/w': true,
    });
    assert.match(
      waitOf(situation(TO_B, { 'a/w': { ...LIFTED, live: {} }, 'b/w': 'KKKK' })).message,
      /still has its prune guard/,
    );
    assert.equal(spell(stepOf(situation(TO_B, { 'a/w': LIFTED, 'b/w': 'KKKK' })).state), 'settle b=4');
  });

  it('is done only once the syncer has pruned, but that holds up no step', () => {
    const leftover = { 'a/w': { ...LIFTED, entry: null } };
    assert.match(waitOf(situation(TO_B, { ...leftover, 'b/w': 'KKKK' })).message, /yet to prune w of a/);
    assert.equal(spell(stepOf(situation(TO_B, { ...leftover, 'b/w': 'KK' })).state), 'surge b=4');
    assert.equal(decide(situation(TO_B, { 'b/w': 'KKKK' })).kind, 'done');
  });

  it('is undone for a generation that is the target again', () => {
    const step = stepOf(situation(goalOf('a', { w: budget(0, 1, 0) }), { 'a/w': LIFTED }));
    assert.deepEqual(fieldOf(step, 'guarded'), { 'a/w': true });
  });
});
