import assert from 'node:assert/strict';
import { assess, endedOperationsIn } from '../../../../generators/rollout/assess.js';
import { findOrphans } from '../../../../generators/rollout/orphans.js';
import { outcomeOf } from '../policy/canary.js';
import { ago, NOW, Scene, setReady } from './scene.js';

const last = (list) => list.at(-1);

describe('assess, of one graph', () => {
  /** By title: the state, the reason and what is committed, after a change to a graph at rest. */
  const CASES: Record<string, [string, (scene: Scene) => unknown]> = {
    'at rest': ['done', () => {}],
    'with a new image': ['rolling StepReady surge', (s) => s.edit({ tag: '1.4.0' })],
    'whose step is not live': ['rolling WaitingForSync', (s) => s.edit({ tag: '1.4.0' }).commit()],
    'whose new pod serves': ['rolling StepReady drain', (s) => s.surge()],
    'whose new pod starts': ['rolling PodsStarting', (s) => setReady(last(s.surge().pods), false)],
    'whose new pod is being created': [
      'rolling PodsStarting',
      (s) => setReady(last(s.surge().pods), false, 1, 'ContainerCreating'),
    ],
    'whose new pod crashes': [
      'rolling PodsFailing',
      (s) => setReady(last(s.surge().pods), false, 1, 'CrashLoopBackOff'),
    ],
    'whose new pod has no node': [
      'rolling PodsUnschedulable',
      (s) => (last(s.surge().pods).status.conditions = [{ type: 'PodScheduled', status: 'False' }]),
    ],
    'whose new pod may have been ready for under 30 s': [
      'rolling Soaking',
      (s) => setReady(last(s.surge().pods), true, 30),
    ],
    'whose new pod has been ready for 31 s': [
      'rolling StepReady drain',
      (s) => setReady(last(s.surge().pods), true, 31),
    ],
    'whose new pod is ready, but stopping': [
      'rolling PodsStarting',
      (s) => (last(s.surge().pods).metadata.deletionTimestamp = 'now'),
    ],
    'whose new pod has ended': ['rolling PodsStarting', (s) => (last(s.surge().pods).status.phase = 'Failed')],
    "whose workload's controller lags": [
      'rolling WaitingForSync',
      (s) => (s.surge().workloads[0].metadata.generation = 2),
    ],
    'that was scaled by hand': ['rolling WaitingForSync', (s) => (s.surge().workloads[0].spec.replicas = 9)],
    'whose cluster is ahead': [
      'stalled ClusterAhead',
      (s) => (s.anchor.metadata.annotations['wavegate.dev/sequence'] = '9'),
    ],
    'with an unreadable step': [
      'stalled Unreadable',
      (s) => (s.anchor.metadata.annotations['wavegate.dev/sequence'] = 'x'),
    ],
    'with a pod of no known generation': [
      'stalled UnknownGeneration',
      (s) => (s.pods[0].metadata.labels = { ...s.pods[0].metadata.labels, 'nvidia.com/dynamo-worker-hash': 'other' }),
    ],
    'that is due a step on an empty cluster': ['stalled WrongCluster', (s) => (s.edit({ tag: '1.4.0' }).objects = [])],
    'that is due a step on a cluster with namesakes': [
      'stalled WrongCluster',
      (s) => s.edit({ tag: '1.4.0' }).objects.forEach(({ metadata }) => (metadata.uid &&= 'other')),
    ],
    'that the source lacks, with no evidence': ['stalled SourceMissing', (s) => s.edit(undefined)],
  };
  for (const [title, [expected, change]] of Object.entries(CASES)) {
    it(`${title}: ${expected}`, () => {
      const scene = new Scene();
      change(scene);
      assert.equal(outcomeOf(scene.assess()).replace(/ settle$/, ''), expected);
    });
  }
});

describe('a wait, with a deadline of 60 s and a soak of 30 s', () => {
  const DAY = 86_400;
  /** Whether a rollout is under way, the pod, and how long ago the step was taken and the wait first seen. */
  const CASES: [string, string, boolean, [boolean, number], number, number?][] = [
    ['is not late just after its step', 'rolling', true, [false, 50], 59],
    ['is late after the deadline', 'stalled', true, [false, 50], 61],
    ['is allowed its soak as well', 'rolling', true, [true, 10], 89],
    ['is late for a flapping pod that has just failed', 'stalled', true, [false, 10], DAY],
    ['is late for a flapping pod that has just recovered', 'stalled', true, [true, 10], DAY],
    ['is not late for a pod that fails long after the last rollout', 'rolling', false, [false, 10], DAY],
    ['is late once that pod has been down for long', 'stalled', false, [false, 61], DAY],
    ['is late once that pod has flapped for long', 'stalled', false, [false, 10], DAY, 61],
  ];
  for (const [title, state, isRolling, [isReady, changed], stepped, firstSeen] of CASES) {
    it(title, () => {
      const scene = isRolling ? new Scene().surge() : new Scene();
      setReady(last(scene.pods), isReady, changed);
      const times = { steppedAt: ago(stepped), firstSeenAt: firstSeen && ago(firstSeen) };
      assert.equal(scene.assess({ waitTimes: new Map([['default/chat', times]]) }).statuses[0]!.state, state);
    });
  }
});

describe("Argo CD's sync", () => {
  /** At a drain the new workload is in an early wave, and the sync waits for it. */
  function awaiting(operation = {}, revision?) {
    const scene = new Scene().surge().commit().sync();
    const { kind, metadata } = scene.workloads.find(
      (one) => one.metadata.annotations['argocd.argoproj.io/sync-wave'] < 0,
    )!;
    const resources = [{ kind, name: metadata.name, namespace: 'default', hookPhase: 'Running' }];
    const own = scene.pods.filter((pod) => pod.metadata.name.startsWith(metadata.name));
    scene.syncing({ phase: 'Running', syncResult: { revision: 'one', resources }, ...operation }, revision);
    return { scene, pod: last(own) };
  }

  it('is left alone while the pods of its wave are ready', () => {
    assert.deepEqual(awaiting().scene.assess().syncsToEnd, []);
  });

  it('is ended when its wave waits for a pod, and nothing is committed meanwhile', () => {
    const { scene, pod } = awaiting();
    setReady(pod, false);
    const assessment = scene.edit({ tag: '1.5.0' }).assess();
    assert.match(assessment.syncsToEnd[0]!.reason, /its wave waits for chat-worker/);
    assert.equal(outcomeOf(assessment), 'rolling SyncHeld');
  });

  it('is ended when it retries a revision, but only if a newer one waits', () => {
    assert.deepEqual(awaiting({ retryCount: 1 }).scene.assess().syncsToEnd, []);
    assert.match(awaiting({ retryCount: 1 }, 'two').scene.assess().syncsToEnd[0]!.reason, /a newer one is waiting/);
  });

  it('holds every commit while it is being ended', () => {
    assert.deepEqual(awaiting({ phase: 'Terminating' }).scene.assess().changes, []);
  });

  it('is restarted by a step only on a read that was made after its end', () => {
    const { scene, pod } = awaiting({ phase: 'Failed' });
    // The sync ended before its drain was applied.
    const drained = scene.workloads.find(({ metadata }) => !pod.metadata.name.startsWith(metadata.name));
    drained.spec.replicas = 2;
    const first = scene.assess();
    assert.deepEqual([outcomeOf(first).replace(/ settle$/, ''), [...first.duePaths]], ['rolling SyncHeld', ['chat']]);
    const [change] = scene.assess({ endedOperations: endedOperationsIn(first) }).changes;
    assert.match(change!.summary, /return to the live counts in wave 0 \(worker: \w+ 1 -> 2\)/);
  });
});

describe('assess, of many graphs', () => {
  it('steps each on its own evidence, whatever is wrong with the others', () => {
    const scenes = ['a', 'b', 'c'].map((name) => new Scene(name).edit({ tag: '1.4.0' })) as [Scene, Scene, Scene];
    scenes[1].anchor.metadata.annotations['wavegate.dev/sequence'] = 'x';
    const { changes, statuses } = assess(
      scenes.map(({ project }) => project),
      scenes[0].view({}, scenes[1], scenes[2]),
      NOW,
    );
    assert.deepEqual(
      changes.map(({ path }) => path),
      ['a', 'c'],
    );
    assert.match(statuses[1]!.message, /ConfigMap\/b-wavegate.*not a step number/);
  });

  it('commits no output from a ledger that the cluster contradicts', () => {
    const scene = new Scene();
    scene.anchor.metadata.annotations['wavegate.dev/sequence'] = '9';
    assert.deepEqual([...assess([{ ...scene.project, outPath: 'out' }], scene.view(), NOW).stalePaths], ['chat']);
  });

  it('reuses an earlier assessment only until an object changes or a soak ends', () => {
    const scene = new Scene().surge();
    setReady(last(scene.pods), true, 10);
    const projects = [scene.project];
    const first = assess(projects, scene.view(), NOW);
    assert.equal(assess(projects, scene.view(), NOW + 1000, first).graphs[0], first.graphs[0]);
    assert.equal(assess(projects, scene.view(), NOW + 21_000, first).changes[0]!.action, 'drain');
    const gone = last(scene.pods);
    scene.objects = scene.objects.filter((object) => object !== gone);
    assert.equal(assess(projects, scene.view(), NOW, first).statuses[0]!.reason, 'PodsStarting');
  });

  it("finds orphans, but not another folder's graph", () => {
    const [ours, other] = [new Scene(), new Scene('other')];
    const orphans = () => findOrphans([ours.project], ours.view({}, other).live).map(({ name }) => name);
    assert.deepEqual(orphans(), []);
    other.objects = other.workloads;
    assert.deepEqual(orphans(), ['other']);
  });
});
