import assert from 'node:assert/strict';
import { InputError } from '../../generators/base/diagnostics.js';
import { watchAndAdvance } from '../../plugin/controller/watch-loop.js';

/** The loop with no graph to watch, around a stand-in advancer. Each pass finds the next of `passes` as its states. */
function loopOver(passes: (string[] | Error)[], { untilDone = true, errors = [] as InputError[] } = {}) {
  const stop = new AbortController();
  const counts = { fetches: 0, errors: 0 };
  const advancer = {
    folders: [],
    errors,
    sync: async () => void counts.fetches++,
    due: () => new Set(),
  };
  async function statuses() {
    const states = passes.shift()!;
    if (passes.length === 0) stop.abort();
    if (states instanceof Error) throw states;
    return states.map((state) => ({ namespace: 'default', name: 'chat', state, message: '', details: [] }));
  }
  const metrics = { observe() {}, countError: () => counts.errors++ };
  const context: any = { advancer, clock: { statuses }, metrics, signal: stop.signal, fetchInterval: 0.001, untilDone };
  return { counts, advancer, run: () => watchAndAdvance(context) };
}

describe('the watch loop', () => {
  const { write } = process.stderr;
  beforeEach(() => void (process.stderr.write = () => true));
  afterEach(() => void (process.stderr.write = write));

  it('with --until-done, stops at the first pass in which every graph is done', async () => {
    const passes = [['done', 'rolling'], ['done', 'done'], ['rolling']];
    assert.equal(await loopOver(passes).run(), true);
    assert.equal(passes.length, 1);
  });

  it('with --until-done, stops at a stall, and is not done', async () => {
    const passes = [['stalled'], ['done']];
    assert.equal(await loopOver(passes).run(), false);
    assert.equal(passes.length, 1);
  });

  it('otherwise goes on until it is told to stop', async () => {
    const passes = [['done'], ['stalled'], ['rolling']];
    assert.equal(await loopOver(passes, { untilDone: false }).run(), false);
    assert.equal(passes.length, 0);
  });

  it('counts a failure, fetches and carries on once it has seen the cluster', async () => {
    const { run, counts } = loopOver([new Error('the remote is down'), ['done']]);
    assert.equal(await run(), true);
    assert.equal(counts.errors, 1);
    assert.ok(counts.fetches > 0);
  });

  it('gives up at a failure before it has seen the cluster', async () => {
    const { run, advancer } = loopOver([['done']]);
    Object.defineProperty(advancer, 'folders', { get: () => assert.fail('no permission') });
    await assert.rejects(run(), /no permission/);
  });

  it('with --until-done, fails for a broken folder', async () => {
    await assert.rejects(loopOver([['done']], { errors: [new InputError('broken')] }).run(), /broken/);
  });
});
