import assert from 'node:assert/strict';
import { FluxObject } from '../../../../generators/syncer/flux.js';
import { PROGRESS_CHECK } from '../../../../generators/syncer/progress.js';
import { writeFiles } from '../../../support/cli.js';
import { edit, render, waveOf } from '../../../support/folder.js';
import { runLua } from '../../../support/health-evaluators.js';
import { ago, Scene, setReady } from './scene.js';

const progressOf = (objects) => objects.find(({ metadata }) => metadata.name === 'chat-wavegate-progress');
const healthOf = async ({ folder }) => (await runLua(PROGRESS_CHECK.lua, progressOf(render(folder)))).status;
const pause = ({ folder }) =>
  edit(folder, '.wavegate/default.chat/state.json', (text) => text.replace('"paused": false', '"paused": true'));
const waitedFor = (seconds) => ({ waitTimes: new Map([['default/chat', { steppedAt: ago(seconds) }]]) });

describe('the health of a whole rollout', () => {
  it("is Progressing from the source's commit to the last step, always in the last wave", async () => {
    const scene = new Scene();
    const seen = [await healthOf(scene), await healthOf(scene.edit({ tag: '1.4.0' }))];
    for (const _step of scene.steps()) {
      seen.push(await healthOf(scene));
      const objects = render(scene.folder);
      assert.equal(waveOf(progressOf(objects)), Math.max(...objects.map(waveOf)));
    }
    assert.match(seen.join(), /^Healthy(,Progressing){6,},Healthy$/);
  });

  const CASES: Record<string, [string, (scene: Scene) => unknown]> = {
    'a rescale that is pending': ['Progressing', (s) => s.edit({ replicas: 3 })],
    'an edit of the frontend': ['Healthy', (s) => s.edit({ frontendTag: '1.4.0' })],
    'a paused rollout': ['Suspended', (s) => pause(s.surge())],
    'a pause with nothing to hold': ['Healthy', pause],
    'a held graph': ['Suspended', (s) => s.edit(undefined)],
    'budgets that are refused': [
      'Degraded',
      (s) => edit(s.edit({ tag: '1.4.0' }).folder, 'wavegate.yaml', (text) => `${text}gpuBudget: 2\n`),
    ],
  };
  for (const [title, [expected, change]] of Object.entries(CASES)) {
    it(`is ${expected} for ${title}`, async () => {
      const scene = new Scene();
      change(scene);
      assert.equal(await healthOf(scene), expected);
    });
  }

  it('is Degraded, by one commit, from a stall until the next step or a fix', async () => {
    const scene = new Scene().surge();
    setReady(scene.pods.at(-1), false);
    assert.deepEqual(scene.assess(waitedFor(59)).changes, []);
    assert.equal(await healthOf(scene.commit(waitedFor(61))), 'Degraded');
    assert.deepEqual([scene.assess(waitedFor(99)).changes, scene.assess().changes], [[], []]);
    assert.equal(await healthOf(scene.edit({ tag: '1.5.0' })), 'Progressing');
    assert.equal(await healthOf(scene.edit({ tag: '1.4.0' }).sync().commit()), 'Progressing');
  });

  it('is Degraded at rest only once the wait itself has lasted, however old the last step', () => {
    const scene = new Scene();
    scene.objects.pop();
    const after = (seconds) =>
      scene.assess({ waitTimes: new Map([['default/chat', { steppedAt: ago(86_400), firstSeenAt: ago(seconds) }]]) });
    assert.deepEqual([after(1).changes.length, after(61).changes.length], [0, 1]);
  });

  it('leaves other ConfigMaps healthy, and is not rendered for Flux', async () => {
    const other = { metadata: { name: 'other' }, data: { health: 'Degraded' } };
    assert.equal((await runLua(PROGRESS_CHECK.lua, other)).status, 'Healthy');
    assert.equal(progressOf(render(new Scene().folder, { syncer: 'flux' })), undefined);
  });

  it('never keeps a sync waiting', () => {
    const resources = [
      { kind: 'ConfigMap', name: 'chat-wavegate-progress', namespace: 'default', hookPhase: 'Running' },
    ];
    const endedIn = (scene) =>
      scene.syncing({ phase: 'Running', syncResult: { resources } }).assess().syncsToEnd.length;
    assert.deepEqual([endedIn(new Scene()), endedIn(new Scene().surge())], [0, 1]);
  });
});

describe('the steps of a rollout', () => {
  const wavesIn = ({ folder }) => [...new Set(render(folder).map(waveOf))].join();

  it('use no wave but for their workloads, and the anchor has its own only at rest', () => {
    const scene = new Scene('chat', { replicas: 4 }).edit({ tag: '1.4.0', replicas: 4 });
    const seen = Array.from(scene.steps(), ({ action }) => `${action} ${wavesIn(scene)}`);
    const moves = ['surge 0', 'drain -20,-10', 'surge 0', 'drain -20,-10', 'surge 0'];
    assert.deepEqual(
      seen.filter((line, at) => at > 0 || !line.startsWith('settle')),
      [...moves, 'cleanup 0', 'settle -40,0'],
    );
  });

  it("guard a running generation's Service as long as its workload", () => {
    const scene = new Scene().edit({ tag: '1.4.0' });
    const [old] = scene.workloads.map(({ metadata }) => metadata.name);
    for (const _step of scene.steps()) {
      const guards = render(scene.folder)
        .filter(({ metadata }) => metadata.name === old)
        .map(({ metadata }) => metadata.annotations['argocd.argoproj.io/sync-options']);
      assert.ok(guards.length === 0 || (guards.length === 2 && guards[0] === guards[1]), guards.join(' '));
    }
  });

  it("leave a hook of the user's in the drain's wave ahead of the frontend", () => {
    const scene = new Scene().surge().commit();
    const annotations = { 'argocd.argoproj.io/hook': 'Sync', 'argocd.argoproj.io/sync-wave': '-10' };
    const hook = { apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'download', annotations } };
    assert.equal(wavesIn(scene), '-20,-10');
    writeFiles(scene.folder, { 'hook.json': JSON.stringify(hook) });
    assert.equal(waveOf(render(scene.folder).findLast(({ metadata }) => metadata.name === 'chat-frontend')), 0);
  });

  it('use no wave on Flux', () => {
    const scene = new Scene().surge();
    delete scene.anchor.metadata.annotations['argocd.argoproj.io/sync-wave'];
    const { generations } = scene.assess().changes[0]!.ledger!.state;
    assert.deepEqual(
      generations.map(({ roles }) => roles.worker!.wave),
      ['cleanup', 'cleanup'],
    );
  });

  it('use no wave for a drain that has no new workers to check', () => {
    const scene = new Scene('chat', { replicas: 4 }).edit({ tag: '1.4.0', replicas: 4 }).commit().sync();
    setReady(scene.pods.at(-1), false);
    assert.deepEqual([scene.assess().changes[0]!.action, wavesIn(scene.commit())], ['drain', '0']);
  });

  for (const [secondsAgo, expected] of [
    [2, 'PodsTerminating'],
    [16, 'StepReady'],
  ] as const) {
    it(`a surge is ${expected} while another drained pod has been stopping for ${secondsAgo} s`, () => {
      const scene = new Scene('chat', { replicas: 4 }).edit({ tag: '1.4.0', replicas: 4 }).commit().sync();
      const drained = scene.pods[3];
      scene.commit().sync().objects.push(drained);
      const deletionTimestamp = new Date(ago(secondsAgo - 60)).toISOString();
      Object.assign(drained.metadata, { deletionTimestamp, deletionGracePeriodSeconds: 60 });
      assert.equal(scene.assess().statuses[0]!.reason, expected);
    });
  }

  for (const [title, secondsAgo, waiting, expected] of [
    ['waits for a replica that is about to serve too', 28, undefined, 'PodsStarting'],
    ['does not wait for one that has long to soak', 2, undefined, 'StepReady'],
    ['does not wait for one that fails', 28, 'CrashLoopBackOff', 'StepReady'],
  ] as const) {
    it(`a drain ${title}`, () => {
      const scene = new Scene('chat', { replicas: 8 }).edit({ tag: '1.4.0', replicas: 8 }).commit().sync();
      const [first, second] = scene.pods.slice(-2);
      setReady(first, true, 32);
      setReady(second, !waiting, secondsAgo, waiting);
      assert.equal(scene.assess().statuses[0]!.reason, expected);
    });
  }
});

describe('a step that is not live', () => {
  const pending = () => new Scene().edit({ tag: '1.4.0' }).commit();
  const said = (scene, more = {}) => {
    const [{ message, details, next }] = scene.assess(more).statuses;
    return [message, ...details, next].join('\n');
  };

  it('raises no alarm until it has lasted', () => {
    const scene = pending().syncing({ phase: 'Running', message: 'waiting for healthy state' });
    assert.doesNotMatch(said(scene, waitedFor(5)), /admission|error|Running/);
    assert.match(said(scene, waitedFor(61)), /admission may have refused it/);
  });

  for (const [title, syncPolicy, expected] of [
    ['manual sync', undefined, /manual sync[^]*\nargocd app sync argocd\/app$/],
    ['a sync window', { automated: {} }, /sync window of project default[^]*\nargocd proj windows list default$/],
  ] as const) {
    it(`names ${title}`, () => {
      const scene = pending().syncing({ phase: 'Succeeded', syncResult: { revision: 'one' } }, 'two');
      Object.assign(scene.application!.spec, { syncPolicy });
      scene.application!.status.sync!.status = 'OutOfSync';
      assert.match(said(scene), expected);
    });
  }

  const conditions = (type, status, message) => ({ status: { conditions: [{ type, status, message }] } });
  for (const [title, repository, kustomization, expected] of [
    [
      'a suspended GitRepository',
      { spec: { suspend: true } },
      {},
      /GitRepository flux\/git: it is suspended\nflux resume source git git -n flux/,
    ],
    [
      'a failing one',
      conditions('Ready', 'False', 'authentication required'),
      {},
      /flux\/git: authentication required/,
    ],
    [
      'a health check',
      {},
      conditions('Reconciling', 'True', 'Running health checks'),
      /CancelHealthCheckOnNewRevision/,
    ],
  ] as const) {
    it(`names ${title}`, () => {
      const scene = pending();
      Object.assign(scene.anchor.metadata.labels, {
        'kustomize.toolkit.fluxcd.io/name': 'ks',
        'kustomize.toolkit.fluxcd.io/namespace': 'flux',
      });
      const named = (name, object) =>
        new Map([[`flux/${name}`, FluxObject.parse({ metadata: { name, namespace: 'flux' }, spec: {}, ...object })]]);
      const spec = { sourceRef: { kind: 'GitRepository', name: 'git' } };
      assert.match(
        said(scene, {
          gitRepositories: named('git', repository),
          kustomizations: named('ks', { spec, ...kustomization }),
        }),
        expected,
      );
    });
  }
});

describe('a new pod', () => {
  it('behind a scheduling gate lacks no GPU', () => {
    const scene = new Scene().surge();
    scene.pods.at(-1).status.conditions = [{ type: 'PodScheduled', status: 'False', reason: 'SchedulingGated' }];
    const [{ reason, details }] = scene.assess().statuses as any;
    assert.deepEqual([reason, /a scheduling gate holds it/.test(details)], ['PodsStarting', true]);
  });

  it('that no controller makes is reported as that', () => {
    const scene = new Scene().surge();
    const fresh = scene.pods.at(-1);
    scene.objects = scene.objects.filter((object) => object !== fresh);
    delete scene.workloads.at(-1).status;
    assert.match(scene.assess(waitedFor(61)).statuses[0]!.details.join(), /its controller has not seen it/);
  });
});
