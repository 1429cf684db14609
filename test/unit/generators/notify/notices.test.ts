import assert from 'node:assert/strict';
import { withNotices } from '../../../../generators/notify/notices.js';
import { writeLedger } from '../../../../plugin/folder/ledger-store.js';
import { edit, render } from '../../../support/folder.js';
import { ago, Scene, setReady } from '../rollout/scene.js';

const waited = (stepped, seen = stepped) => ({
  waitTimes: new Map([['default/chat', { steppedAt: ago(stepped), firstSeenAt: ago(seen) }]]),
});

/** Commits all that is due as an `advance` that notifies does, each pass from the files alone. Gives the events. */
function tell(scene, { more = {}, syncs = true, most = 40 } = {}) {
  const kinds: string[] = [];
  for (let change; most-- > 0 && ([change] = withNotices(scene.assess(more))).length > 0;) {
    if (change.ledger) writeLedger(scene.project.ledgerDir, change.ledger);
    if (change.notice) kinds.push(change.notice.kind);
    if (change.notice) (scene.ids ??= []).push(change.notice.id);
    if (syncs) scene.sync();
  }
  return kinds;
}

const upgraded = (settings = '') => {
  const scene = new Scene('chat', {}, settings);
  tell(scene);
  return scene.edit({ tag: '1.4.0' });
};

const editPolicy = (scene, change) =>
  edit(scene.folder, '.wavegate/default.chat/policy.json', (text) => {
    const policy = JSON.parse(text);
    change(policy.candidate);
    return JSON.stringify(policy);
  });
const rejection = (goesBack) => ({ cause: 'failed', evidence: [], goesBack, replicas: { worker: 2 } });
const TWO_STEPS = 'rollout: {steps: [{replicas: 1}, {replicas: 2}]}';

describe('the events of a rollout', () => {
  it('are its start and its end, each with an id of its own, and none for a rescale', () => {
    const scene: any = upgraded();
    assert.deepEqual(tell(scene), ['started', 'done']);
    assert.deepEqual(tell(scene.edit({ tag: '1.4.0', replicas: 3 })), []);
    assert.deepEqual(tell(scene.edit({ tag: '1.3.0' })), ['started', 'done']);
    assert.equal(new Set(scene.ids).size, 4);
  });

  it('end only once the last step is live and every replica serves', () => {
    const scene = upgraded();
    do tell(scene.sync(), { syncs: false, most: 1 });
    while (scene.project.graphs[0]!.ledger!.generations.length > 1);
    assert.deepEqual(tell(scene, { syncs: false }), []);
    setReady(scene.sync().pods[0], false);
    assert.deepEqual(tell(scene, { syncs: false }), []);
    assert.deepEqual(tell(scene.sync()), ['done']);
  });

  it('follow a revert, and a change that takes its place', () => {
    const scene = upgraded();
    assert.deepEqual(tell(scene, { most: 1 }), ['started']);
    assert.deepEqual(tell(scene.edit({ tag: '1.5.0' }), { most: 2 }), ['started']);
    assert.deepEqual(tell(scene.edit({})), ['going-back', 'went-back']);
  });

  it('follow each hold, each failure, an abort and a retry', () => {
    const scene = upgraded(TWO_STEPS);
    assert.deepEqual(tell(scene), ['started', 'awaiting-promotion']);
    editPolicy(scene, (candidate) => (candidate.rejection = rejection(false)));
    assert.deepEqual(tell(scene), ['stalled']);
    editPolicy(scene, (candidate) => Object.assign(candidate, { rejection: undefined, passed: 1 }));
    assert.deepEqual(tell(scene), ['awaiting-promotion']);
    editPolicy(scene, (candidate) => (candidate.rejection = rejection(false)));
    assert.deepEqual(tell(scene), ['stalled']);
    editPolicy(scene, (candidate) => (candidate.rejection = rejection(true)));
    assert.deepEqual(tell(scene), ['going-back', 'went-back']);
    editPolicy(scene, (candidate) => Object.assign(candidate, { rejection: undefined, passed: 0 }));
    assert.deepEqual(tell(scene), ['started', 'awaiting-promotion']);
  });

  it('hold one stall for a step, however its pod flaps, also with no progress ConfigMap as on Flux', () => {
    const scene = upgraded();
    tell(scene, { most: 1 });
    scene.objects = scene.objects.filter(({ metadata }) => !metadata.name.endsWith('-progress'));
    const flaps = [
      [false, 10],
      [true, 1],
      [false, 0, 'CrashLoopBackOff'],
      [true, 1],
    ] as const;
    const commits = flaps.map(([isReady, since, waiting]) => {
      setReady(scene.pods.at(-1), isReady, since, waiting);
      const { length } = withNotices(scene.assess(waited(70)));
      return [length, ...tell(scene, { more: waited(70), syncs: false })].join();
    });
    assert.deepEqual(commits, ['1,stalled', '0', '0', '0']);
  });

  it('hold a stall at rest only once the wait itself has lasted, and again after a recovery', () => {
    const scene = new Scene();
    for (const _twice of [1, 2]) {
      scene.objects.pop();
      assert.deepEqual(tell(scene, { more: waited(86_400, 1), syncs: false }), []);
      assert.deepEqual(tell(scene, { more: waited(86_400, 61), syncs: false }), ['stalled']);
      assert.deepEqual(tell(scene.sync()), []);
    }
  });

  it('hold a refusal at once, in a note that changes no manifest', () => {
    const scene = upgraded('gpuBudget: 2');
    const before = render(scene.folder);
    assert.deepEqual(tell(scene), ['stalled']);
    assert.deepEqual(render(scene.folder), before);
  });

  it('write nothing to a ledger that does not describe the cluster', () => {
    const scene = new Scene();
    scene.anchor.metadata.annotations['wavegate.dev/sequence'] = '99';
    assert.equal(scene.assess().statuses[0]!.reason, 'ClusterAhead');
    assert.deepEqual(withNotices(scene.assess()), []);
  });
});
