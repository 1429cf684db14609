import assert from 'node:assert/strict';
import { assess } from '../../../../generators/rollout/assess.js';
import { writeLedger } from '../../../../plugin/folder/ledger-store.js';
import { ago, NOW, Scene } from './scene.js';

const SCALABLE = { component: { scalingAdapter: {} } };
const labels = { 'nvidia.com/dynamo-graph-deployment-name': 'chat' };
const autoscaled = (more = '') => new Scene('chat', SCALABLE, `autoscaling: {max: 8}\n${more}`);
const steppedAt = (time) => ({ waitTimes: new Map([['default/chat', { steppedAt: time }]]) });

function asking(scene, replicas, metadata = {}) {
  const kind = 'DynamoGraphDeploymentScalingAdapter';
  scene.objects = scene.objects.filter((object) => object.kind !== kind);
  scene.objects.push({
    kind,
    metadata: { name: 'chat-worker', namespace: 'default', labels, ...metadata },
    spec: { replicas },
  });
  return scene;
}

function outcomeOf({ statuses: [status], changes: [change] }: any) {
  const [{ replicas, limitedBy }] = status.autoscaling.roles;
  return [replicas, limitedBy, change?.action].filter((word) => word !== undefined).join(' ');
}

describe('assess, of an autoscaled graph of 2', () => {
  /** By title: N, what limits it, and what is committed. */
  const CASES: Record<string, [string, () => unknown]> = {
    'that is asked for 2': ['2', () => asking(autoscaled(), 2).assess()],
    'that is asked for 5 just after a step': ['5 scale', () => asking(autoscaled(), 5).assess(steppedAt(NOW))],
    'that is asked for a million': ['8 max scale', () => asking(autoscaled(), 1e6).assess()],
    'that is asked for 1 within the cooldown': ['2 cooldown', () => asking(autoscaled(), 1).assess(steppedAt(ago(30)))],
    'that is asked for 1 after it': ['1 scale', () => asking(autoscaled(), 1).assess(steppedAt(ago(31)))],
    'that is asked for 0': ['2 zero', () => asking(autoscaled(), 0).assess(steppedAt(0))],
    'whose adapter has no count': ['2', () => asking(autoscaled(), 'many').assess(steppedAt(0))],
    'whose adapter is missing': ['2', () => autoscaled().assess(steppedAt(0))],
    'in 3 GPUs, of which a rollout needs 1': ['2 gpuBudget', () => asking(autoscaled('gpuBudget: 3'), 8).assess()],
    'in 5 GPUs, where a rollout can drain first': [
      '5 gpuBudget scale',
      () => asking(autoscaled('gpuBudget: 5'), 8).assess(),
    ],
    'whose source now says 7': [
      '2',
      () =>
        autoscaled()
          .edit({ ...SCALABLE, replicas: 7 })
          .assess(),
    ],
  };
  for (const [title, [outcome, run]] of Object.entries(CASES))
    it(`${title}: ${outcome}`, () => assert.equal(outcomeOf(run()), outcome));

  it('notes the count and takes its step in one commit, and keeps the name of who asked as text', () => {
    const manager = {
      manager: 'hpa\nSigned-off-by: x',
      subresource: 'scale',
      fieldsV1: { 'f:spec': { 'f:replicas': {} } },
    };
    const [change] = asking(autoscaled(), 5, { managedFields: [manager] }).assess().changes;
    assert.deepEqual(
      [change.summary, change.evidence[0], change.ledger!.state.generations[0].roles.worker.replicas],
      ['worker: 2 -> 5', 'hpa_Signed-off-by__x asked chat-worker for 5', 5],
    );
  });

  it("makes a missing adapter at the ledger's count, but not one that cannot be read", () => {
    const scene = asking(autoscaled(), 6).commit().sync();
    const writesOf = (more?) => scene.assess(more).graphs[0].scaling!.writes;
    assert.deepEqual((writesOf()[0].create as any).spec, {
      replicas: 6,
      dgdRef: { name: 'chat', componentName: 'worker' },
    });
    assert.deepEqual(writesOf({ unreadable: new Map([['default/chat', 'forbidden']]) }), []);
    asking(scene, 6, { ownerReferences: [{ controller: true }] });
    assert.deepEqual(writesOf(), []);
  });

  it('takes no count from another cluster', () => {
    const scene = asking(autoscaled(), 5);
    for (const { metadata } of scene.objects) metadata.uid &&= `other-${metadata.uid}`;
    assert.deepEqual([scene.assess().changes, scene.assess().graphs[0].scaling], [[], undefined]);
  });

  it('commits twice in each cooldown for an adapter that flaps every second', () => {
    const scene = autoscaled();
    let [last, commits, { project }] = [0, 0, scene];
    for (let second = 0; second < 100; second++) {
      const now = NOW + second * 1000;
      const [change] = assess([project], asking(scene, second % 2 ? 2 : 5).view(steppedAt(last)), now).changes;
      if (!change) continue;
      writeLedger(project.ledgerDir, change.ledger!);
      [last, commits, project] = [now, commits + 1, scene.sync().project];
    }
    assert.equal(commits, 7);
  });
});

describe("the status of a graph that Dynamo's operator rolls", () => {
  const ready = (status, message?) => [{ type: 'Ready', status, message }];
  const CASES: Record<string, [string, object | undefined]> = {
    'with no DGD': ['rolling DgdMissing', undefined],
    'that the operator has not seen': ['rolling DgdPending', {}],
    'whose last edit it has not seen': ['rolling DgdPending', { state: 'successful', observedGeneration: 0 }],
    'that is not ready': ['rolling DgdPending', { state: 'pending', conditions: ready('False') }],
    'that is rolling': ['rolling DgdPending', { state: 'successful', rollingUpdate: { phase: 'InProgress' } }],
    'that has failed': ['stalled DgdFailed', { state: 'failed', conditions: ready('False', 'no such claim') }],
    'that is ready': ['done', { state: 'successful', observedGeneration: 1, conditions: ready('True') }],
  };
  const statusOf = (status, more?) => {
    const scene = new Scene('chat', { metadata: { labels } }, 'target: operator');
    const dgd = scene.objects.find(({ kind }) => kind === 'DynamoGraphDeployment');
    if (status) dgd.status = status;
    else scene.objects = [scene.anchor];
    const [{ state, reason }] = scene.assess(more).statuses;
    return [state, reason].join(' ').trim();
  };
  for (const [title, [outcome, status]] of Object.entries(CASES))
    it(`${title}: ${outcome}`, () => assert.equal(statusOf(status), outcome));

  it('is not done when its DGD cannot be read', () => {
    assert.equal(
      statusOf(undefined, { unreadable: new Map([['default/chat', 'forbidden']]) }),
      'stalled DgdUnreadable',
    );
  });
});
