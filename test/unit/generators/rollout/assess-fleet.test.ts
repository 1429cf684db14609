import assert from 'node:assert/strict';
import { abandonment } from '../../../../generators/policy/orders.js';
import { NOW, SimulatedFleet, SimulatedGraph } from '../../../support/simulation/fleet-world.js';

const HOUR = 3600_000;
const worker = (replicas = 2, gpus = 1) => ({ worker: { replicas, gpus, surge: 1, unavailable: 0 } }) as never;
const group = (name, more = {}) => ({ name, path: name, after: [], ...more });
const graph = (name, own, config = {}) => new SimulatedGraph(name, { tag: 'a', roles: worker(), config }, own);
const tags = ({ pods }) =>
  pods.map(({ workload }) => workload.spec.template.spec.containers[0].image.split(':')[1]).join('');

function settled(graphs, gpus?) {
  const fleet = new SimulatedFleet(graphs, gpus);
  fleet.settle();
  return fleet;
}

function edited(fleet, change, graphs = fleet.graphs) {
  for (const each of graphs) each.edit(change);
  fleet.settle();
  return [...fleet.outcomes, ...fleet.graphs.map(tags)].join(' ');
}

/** Plays until the first graph runs both tags. */
function beginRollout(fleet, tag) {
  fleet.graphs[0].edit({ tag });
  while (!tags(fleet.graphs[0]).includes(tag)) fleet.events()[0].happen();
}

describe('a window', () => {
  // NOW is noon.
  const nightly = (config?) =>
    settled([graph('g', group('g', { window: { cron: '0 2 * * *', seconds: 3600, timeZone: 'UTC' } }), config)]);
  const [OPEN, CLOSED] = [NOW + 14 * HOUR, NOW + 15 * HOUR];

  it('holds a start, says until when, and lets a rescale through meanwhile', () => {
    const fleet = nightly();
    assert.equal(edited(fleet, { tag: 'b' }), 'OutsideWindow aa');
    assert.match(fleet.assess().statuses[0].message, /opens at 2026-03-03T02:00:00/);
    assert.equal(edited(fleet, { roles: worker(3) }), 'OutsideWindow aaa');
    fleet.now = OPEN;
    assert.equal(edited(fleet, {}), 'done bbb');
  });

  it('shows the count and the floor in force, and not those of the rollout that waits', () => {
    const fleet = nightly();
    assert.equal(edited(fleet, { tag: 'b', roles: worker(4, 2) }), 'OutsideWindow aa');
    const [{ desired, floor, serving }] = fleet.assess().statuses[0].roles;
    assert.deepEqual([desired, floor, serving], [2, 2, 2]);
  });

  it('shows a pause, which would outlast it', () => {
    const fleet = nightly();
    const [own] = fleet.graphs;
    own.ledger = { ...own.ledger, state: { ...own.ledger.state, paused: true } };
    assert.equal(edited(fleet, { tag: 'b' }), 'Paused aa');
  });

  it('lets a rollout that has begun end, and its revert through, but no other change', () => {
    const fleet = Object.assign(nightly(), { now: OPEN });
    beginRollout(fleet, 'b');
    fleet.now = CLOSED;
    assert.equal(edited(fleet, {}), 'done bb');
    assert.equal(edited(fleet, { tag: 'c' }), 'OutsideWindow bb');
    assert.equal(edited(fleet, { tag: 'a' }), 'done aa');
  });

  it('lets a revert through from mid-rollout', () => {
    const fleet = Object.assign(nightly(), { now: OPEN });
    assert.equal(edited(fleet, { tag: 'x' }), 'PodsFailing aax');
    fleet.now = CLOSED;
    assert.equal(edited(fleet, { tag: 'a' }), 'done aa');
  });

  it('is not opened by a pod that was just evicted, or by those that a rescale adds', () => {
    const fleet = nightly();
    const [own] = fleet.graphs;
    own.set(own.pods[0], 'starting');
    for (const replicas of [2, 8, 6]) {
      own.edit({ tag: 'b', roles: worker(replicas) });
      for (let count = 0; count < 6; count++)
        fleet
          .events()
          .find(({ kind }) => kind !== 'pod')
          ?.happen();
    }
    assert.equal(edited(fleet, {}), 'OutsideWindow aaaaaa');
  });

  it('is opened by a pod that has been unready past the deadline', () => {
    const fleet = Object.assign(nightly(), { now: CLOSED });
    fleet.graphs[0].set(fleet.graphs[0].pods[0], 'starting');
    fleet.graphs[0].edit({ tag: 'b' });
    assert.equal(fleet.assess().changes[0]?.action, 'surge');
  });

  it('keeps the old count when it undoes a rollout to fewer, larger replicas', () => {
    const fleet = Object.assign(nightly({ deadlineSeconds: 100_000 }), { now: OPEN });
    assert.equal(edited(fleet, { tag: 'x', roles: worker(1, 4) }), 'PodsFailing ax');
    fleet.now = CLOSED;
    assert.equal(edited(fleet, { tag: 'c' }), 'OutsideWindow aa');
  });

  it('lets the fix through for a graph that does not serve', () => {
    const fleet = nightly();
    for (const pod of fleet.graphs[0].pods) fleet.graphs[0].set(pod, 'crashed');
    assert.equal(edited(fleet, { tag: 'b' }), 'done bb');
  });
});

describe('after', () => {
  const environments = () =>
    settled([graph('production', group('production', { after: ['staging'] })), graph('staging', group('staging'))]);

  it('starts a group only once the one before it has ended', () => {
    const fleet = environments();
    const [production, staging] = fleet.graphs;
    for (const each of fleet.graphs) each.edit({ tag: 'b' });
    while (!tags(production).includes('b')) fleet.events()[0].happen();
    assert.deepEqual([tags(staging), staging.ledger!.generations.length], ['bb', 1]);
  });

  it('holds it while that one is broken, and names it', () => {
    const fleet = environments();
    assert.equal(edited(fleet, { tag: 'x' }), 'WaitingForGroup PodsFailing aa aax');
    assert.deepEqual(fleet.assess().statuses[0].waitsFor, ['llm/staging of staging']);
    assert.equal(edited(fleet, { tag: 'b' }), 'done done bb bb');
  });

  it('never takes workers that failed there for the fix of a graph that is down', () => {
    const fleet = environments();
    const [production, staging] = fleet.graphs;
    edited(fleet, { tag: 'x' });
    staging.order(abandonment);
    production.set(production.pods[0], 'crashed');
    assert.match(edited(fleet, {}), / aa aa$/);
  });

  it('holds it while that one has ended, but its pods crash', () => {
    const fleet = environments();
    const [production, staging] = fleet.graphs;
    for (const pod of staging.pods) staging.set(pod, 'crashed');
    assert.match(edited(fleet, { tag: 'b' }, [production]), /^WaitingForGroup \w+ aa/);
  });
});

describe('a broken fleet file', () => {
  const BROKEN = { faults: [{ message: 'bad' }] };

  it('starts no rollout, and lets a revert through', () => {
    const fleet = settled([graph('g', group('g'))]);
    assert.equal(edited(fleet, { tag: 'b' }), 'done bb');
    fleet.view = BROKEN;
    assert.equal(edited(fleet, { tag: 'c' }), 'FleetBroken bb');
    assert.equal(edited(fleet, { tag: 'a' }), 'done aa');
  });

  it('lets a rollback through', () => {
    const fleet = settled([graph('g', group('g'), { rollout: { onFailure: 'rollback' } })]);
    beginRollout(fleet, 'x');
    Object.assign(fleet, { view: BROKEN, now: NOW + 3 * HOUR, keepsTime: true });
    assert.equal(edited(fleet, {}), 'RolledBack aa');
  });
});

describe('a pool', () => {
  const roles = { prefill: { replicas: 2, gpus: 2 }, decode: { replicas: 1, gpus: 4 } };
  const three = (own) =>
    settled(
      ['one', 'two', 'three'].map((name) => new SimulatedGraph(name, { tag: 'a', roles }, own)),
      32,
    );

  it('rolls graphs in turn, and tells those that wait for whom', () => {
    const fleet = three(group('pool', { gpus: 32 }));
    for (const each of fleet.graphs) each.edit({ tag: 'b' });
    fleet.events()[0].happen();
    const { statuses, pools } = fleet.assess();
    assert.deepEqual([statuses[1].reason, statuses[1].waitsFor], ['WaitingForGpus', ['llm/one']]);
    assert.deepEqual(pools[0].queue, ['llm/two', 'llm/three']);
    assert.deepEqual([fleet.settle() <= 32, ...fleet.outcomes], [true, 'done', 'done', 'done']);
  });

  it('refuses a rollout that could not fit even alone, and says how many GPUs would do', () => {
    const fleet = three(group('pool', { gpus: 26 }));
    assert.equal(edited(fleet, { tag: 'b' }, [fleet.graphs[0]]), 'PoolTooSmall done done aaa aaa aaa');
    assert.match(fleet.assess().statuses[0].message, /raise gpus to 30/);
  });

  it('lets a graph that is down replace its dead pods, with no GPU to spare', () => {
    const fleet = settled([graph('one', group('pool', { gpus: 2 }))], 2);
    for (const pod of fleet.graphs[0].pods) fleet.graphs[0].set(pod, 'crashed');
    assert.equal(edited(fleet, { tag: 'b' }), 'done bb');
  });

  it('lets a rollback through that needs no GPU, though it is over-committed', () => {
    const own = group('pool', { gpus: 5 });
    const fleet = settled([graph('one', own), graph('two', own)]);
    beginRollout(fleet, 'b');
    Object.assign(own, { gpus: 3 });
    assert.equal(edited(fleet, { tag: 'a' }), 'done done aa aa');
  });

  it('puts a revert before an upgrade', () => {
    const own = group('pool', { gpus: 5 });
    const fleet = settled([graph('one', own), graph('two', own)]);
    edited(fleet, { tag: 'b' });
    fleet.graphs.forEach((each, at) => each.edit({ tag: ['c', 'a'][at] }));
    assert.deepEqual(fleet.assess().pools[0].queue, ['llm/one']);
  });

  it('lets others pass a rollout whose pods crash', () => {
    const own = group('pool', { gpus: 6 });
    const fleet = settled([graph('one', own), graph('two', own)], 6);
    fleet.graphs[0].edit({ tag: 'x' });
    assert.equal(edited(fleet, { tag: 'b' }, [fleet.graphs[1]]), 'PodsFailing done aax bb');
  });
});

describe('abort, with no rollout settings,', () => {
  it("returns to the old generation's own count", () => {
    const fleet = settled([new SimulatedGraph('g', { tag: 'a', roles: worker(4) }, group('g'))]);
    edited(fleet, { tag: 'x', roles: worker(1, 4) });
    fleet.graphs[0].order(abandonment);
    assert.equal(edited(fleet, {}), 'RolledBack aaaa');
  });
});
