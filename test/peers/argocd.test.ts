import assert from 'node:assert/strict';
import { join } from 'node:path';
import { hpaFor, setLoad, startHpaController } from '../e2e/autoscaler.js';
import { podUids } from '../e2e/fault-steps.js';
import { decode } from '../e2e/harness/graph-source.js';
import { APPLICATION, DEPLOYMENT } from '../e2e/harness/kinds.js';
import { imageTagOf, isReady } from '../e2e/harness/pods.js';
import { helmStory } from '../e2e/helm-story.js';
import { eventually, tempFolder, WAVEGATE } from '../support/cli.js';
import { startDaemon } from '../support/daemon.js';
import { containerOf, find } from '../support/installed.js';
import { toYaml } from '../support/yaml.js';
import { project, realArgoCd, startArgoCd } from './harness/argocd.js';
import { example, LOGIN, secret } from './harness/as-installed.js';
import { describeWithPeers } from './harness/peers.js';
import { deploy, everydayRollouts, graph, scenariosOn, statusOf } from './harness/rollouts.js';

const small = (image) => decode(image, { replicas: 1 });
const untilHealth = (s, health) => s.until(health, () => s.syncer.object().status.health.status === health);
const allRun = (s, image) => s.pods().length > 0 && s.pods().every((pod) => isReady(pod) && imageTagOf(pod) === image);

describeWithPeers('on the real Argo CD, Wavegate', ['argocd'], () => {
  let argo;
  before(async () => (argo = await startArgoCd()));
  after(() => argo?.stop());
  const scenario = scenariosOn(() => argo.world, { syncer: realArgoCd(), kubelet: { startMs: 2000 } });

  everydayRollouts(scenario, 'main');

  scenario('installs, rolls, holds and retires a graph from a Helm chart', {}, helmStory);

  scenario('leaves a running frontend to its HPA, and never resets it to 1', {}, async (s) => {
    const three = { ...small('a'), frontend: { replicas: 3, image: '1.4.0' } };
    await deploy(s, three);
    const target = { ...DEPLOYMENT, name: 'llm-frontend' };
    const frontend = () => s.world.cached({ ...DEPLOYMENT, metadata: { namespace: s.namespace, name: target.name } });
    const counts = new Set();
    s.world.onChange(s.namespace, s.signal, () => counts.add(frontend().spec.replicas));
    await startHpaController(argo.world.plane);
    setLoad(s, 3);
    s.config.autoscaling = { max: 4 };
    await s.commit({ llm: three }, async () =>
      s.repository.write({ [`${s.path}/hpa.yaml`]: toYaml(hpaFor(s.namespace, target)) }),
    );
    const renderedCount = () => frontend().metadata.annotations['wavegate.dev/rendered-replicas'];
    await s.until('the sync', () => renderedCount() === '3');
    // A self-heal may undo one scale, and then the next hands the count over.
    for (const load of [5, 8, 12]) {
      setLoad(s, load);
      await s.until(`${load} frontends`, () => frontend().spec.replicas === load && renderedCount() !== '3');
      await s.until('the hand-over, or the same count in Git', () => [undefined, `${load}`].includes(renderedCount()));
    }
    await s.until(
      'the hand-over',
      () => renderedCount() === undefined && s.syncer.synced()?.revision === s.repository.head(),
    );
    assert.deepEqual([frontend().spec.replicas, counts.has(1)], [12, false]);
  });

  scenario('is green only at the end, and Suspended while paused', {}, async (s) => {
    await deploy(s, graph('a'));
    const before = s.repository.head();
    let early = 0;
    s.world.onChange('argocd', s.signal, () => {
      const { sync, health } = s.syncer.object().status;
      if (sync.revision !== before && sync.status === 'Synced' && health.status === 'Healthy' && !allRun(s, 'b'))
        early++;
    });
    await s.edit(graph('b'));
    await s.until('the commit to be seen', () => s.syncer.object().status.sync.revision !== before);
    const waited = argo
      .cli('app', 'wait', s.namespace, '--sync', '--health', '--timeout=600')
      .then(({ code }) => [code, allRun(s, 'b')]);
    await s.until('a new pod', () => s.pods({ image: 'b' }).length > 0);
    for (const command of ['pause', 'resume']) {
      assert.equal((await s.run([command, s.path, '--push'])).code, 0);
      s.syncer.notify();
      if (command === 'pause') await untilHealth(s, 'Suspended');
    }
    assert.deepEqual(await waited, [0, true]);
    await s.settled();
    assert.equal(early, 0);
  });

  scenario('is Degraded when stalled, and Healthy after a revert', { config: { deadlineSeconds: 10 } }, async (s) => {
    await deploy(s, small('a'));
    await s.edit(small('stuck'));
    // On a busy machine the deadline passes before the sync, so the note's reason varies.
    await s.until('the note', () => s.advance.output().includes('note that it has stalled'));
    await s.until('its sync', async () => (await s.objects()).some(({ data }) => data?.health === 'Degraded'));
    await untilHealth(s, 'Degraded');
    await s.rollTo(small('a'));
    await untilHealth(s, 'Healthy');
  });

  const pruneLast = realArgoCd((spec) => (spec.syncPolicy.syncOptions = ['PruneLast=true']));
  scenario('ends a sync that PruneLast has waiting for the rollout', { syncer: pruneLast }, async (s) => {
    await deploy(s, small('a'));
    await s.edit(small('broken'));
    await s.until('the report', () => s.advance.output().includes('PodsFailing'));
    await s.rollTo(small('c'));
    assert.match(s.advance.output(), /Ended the sync .* PruneLast/);
  });

  scenario('names a closed sync window and manual sync, and refuses a rollback', {}, async (s) => {
    await deploy(s, small('a'));
    const spec = (patch) => s.world.patch(s.syncer.object(), { spec: patch });
    const untilSaid = (said) => s.until(said, async () => (await statusOf(s)).next?.startsWith(said));
    const always = { kind: 'deny', schedule: '* * * * *', duration: '1h', applications: ['*'] };
    await s.world.plane.apply([project(s.namespace, { syncWindows: [always] })]);
    await spec({ project: s.namespace });
    await s.edit(small('b'));
    await untilSaid(`argocd proj windows list ${s.namespace}`);
    await spec({ project: 'default', syncPolicy: { automated: null } });
    await untilSaid(`argocd app sync argocd/${s.namespace}`);
    await spec({ syncPolicy: { automated: { prune: true, selfHeal: true } } });
    await s.settled();

    await spec({ syncPolicy: { automated: null } });
    const before = [podUids(s), (await s.objects()).length];
    const { stdout, stderr } = await argo.cli('app', 'rollback', s.namespace, '0', '--prune', '--timeout=120');
    assert.match(stdout + stderr, /but the cluster is at step/);
    assert.deepEqual([podUids(s), (await s.objects()).length], before);
  });

  scenario("makes an Application of each folder, by the manual's ApplicationSet", {}, async (s) => {
    await s.until('the Application', () => s.syncer.object());
    await s.world.patch(s.syncer.object(), { metadata: { finalizers: null } });
    await s.world.remove(s.syncer.object());
    await s.install({ llm: small('a') });
    const name = `${s.namespace}-generator`;
    const { args, env } = containerOf(s.syncer.objects, name, { ...LOGIN, token: 'a-bearer' });
    const generator = startDaemon(process.execPath, [WAVEGATE, ...args], join(tempFolder(), 'log'), { env });
    s.signal.addEventListener('abort', generator.kill);
    const [, baseUrl] = await eventually('the generator', () => / on (http\S+)/.exec(generator.output()));
    await s.world.patch(find(s.syncer.objects, 'ConfigMap', name), { data: { baseUrl } });
    const [set] = example('argocd/application-set.yaml');
    const { configMapRef, input } = set.spec.generators[0].plugin;
    configMapRef.name = name;
    Object.assign(input.parameters, { repoURL: s.syncer.url, path: 'apps' });
    await s.world.plane.apply([
      secret('argocd', name, { token: 'a-bearer' }, { 'app.kubernetes.io/part-of': 'argocd' }),
      set,
    ]);
    await s.until('its pods', () => allRun(s, 'a'));
    const { metadata, spec } = s.world.cached({ ...APPLICATION, metadata: { namespace: 'argocd', name: 'apps-llm' } });
    assert.deepEqual([metadata.labels['wavegate.dev/phase'], spec.destination.namespace], ['settle', s.namespace]);
  });
});
