import assert from 'node:assert/strict';
import { FetchSchedule, QUICK_TRIES } from '../../../plugin/controller/fetch-schedule.js';

describe('the fetch schedule', () => {
  const next = ({ dueAt, notBefore }: FetchSchedule) => [dueAt, notBefore];
  let schedule: FetchSchedule;
  beforeEach(() => (schedule = new FetchSchedule(15_000, 100)));

  it("waits out the interval, and is content with another loop's fetch", () => {
    assert.deepEqual(next(schedule), [15_100, 100]);
    schedule.noteFetch(16_000);
    assert.deepEqual(next(schedule), [31_000, 16_000]);
  });

  it('fetches at once for a new revision that it does not know, and only once for it', () => {
    const isKnown = (revision) => revision === 'ours';
    schedule.noteRevisions(['first'], isKnown);
    schedule.noteRevisions(['first', 'ours'], isKnown);
    assert.deepEqual(next(schedule), [15_100, 100]);
    schedule.noteRevisions(['theirs'], isKnown);
    assert.deepEqual(next(schedule), [0, Infinity]);
    schedule.noteFetch(200);
    schedule.noteRevisions(['theirs'], isKnown);
    assert.deepEqual(next(schedule), [15_200, 200]);
  });

  it('hurries after a cluster that is ahead for a few tries, and again once it has caught up', () => {
    const waits = Array.from({ length: QUICK_TRIES + 2 }, () => {
      schedule.noteClusterAhead(true, 100);
      const wait = schedule.dueAt - 100;
      schedule.noteFetch(100);
      return wait;
    });
    assert.deepEqual(waits, [...Array(QUICK_TRIES).fill(1000), 15_000, 15_000]);
    schedule.noteClusterAhead(false, 100);
    schedule.noteClusterAhead(true, 100);
    assert.deepEqual(next(schedule), [1100, Infinity]);
  });

  it('reads Git after any failure, but does not fetch for each try at a cluster that is down', () => {
    schedule.noteFailure(true);
    assert.deepEqual(next(schedule), [0, 100]);
    schedule.noteFailure(false);
    assert.deepEqual(next(schedule), [0, Infinity]);
  });
});
