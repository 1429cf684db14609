import assert from 'node:assert/strict';
import { setMaxListeners } from 'node:events';
import { FLEET_FILE } from '../../generators/config/fleet-config.js';
import { eventually, git, wavegate } from '../support/cli.js';
import { installExample, mergedKubeconfig, upgrade } from './fleet-story.js';
import { createAdvancer } from './harness/advancer.js';
import { startArgoCd } from './harness/argocd.js';
import { COMPONENT, POD } from './harness/kinds.js';
import { addNodes, startKubelet } from './harness/kubelet.js';
import { imageTagOf, isReady } from './harness/pods.js';
import { createRepository } from './harness/repository.js';
import { scenario } from './harness/scenario.js';
import { startWorld } from './harness/world.js';

describe('three graphs on a node of 32 GPUs, upgraded by one commit,', () => {
  const roles = { prefill: { replicas: 2, gpus: 2 }, decode: { replicas: 1, gpus: 4 } };
  const three = (image) => Object.fromEntries(['llm', 'two', 'three'].map((name) => [name, { image, roles }]));
  const addPool = (s) => s.repository.commit('Pool', { [FLEET_FILE]: 'groups: [{name: pool, path: apps, gpus: 32}]' });
  const NODE = { nodes: [{ gpus: 32 }] };

  scenario('all finish, with no pod ever unschedulable', NODE, async (s) => {
    const refused: string[] = [];
    s.world.onChange(s.namespace, s.signal, (object) => {
      if (object?.status?.conditions?.some(({ reason }) => reason === 'Unschedulable')) refused.push(object.metadata.name);
    });
    await addPool(s);
    await s.install(three('a'));
    await s.settled();
    await s.commit(three('b'));
    await s.settled();
    assert.deepEqual(refused, []);
    assert.match(s.advance.output(), /waits for GPUs: the 32 of pool are taken by \S+\/llm/);
  });

  scenario('deadlock with no pool, and are freed by one', NODE, async (s) => {
    await s.install(three('a'));
    await s.settled();
    // The prefills take 6 of the 8 spare GPUs before any decode is placed.
    const held = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'held', namespace: s.namespace } };
    const resources = { limits: { 'nvidia.com/gpu': '5' } };
    const holder = await s.world.create({ ...held, spec: { containers: [{ name: 'main', image: 'held:1', resources }] } });
    await s.until('the GPUs to be held', () => s.world.cached(held)?.spec.nodeName);
    await s.commit(three('b'));
    await s.until('the advice', () => /hold GPUs too: to make them take turns, add groups: /.test(s.advance.output()));
    await s.world.remove(holder);
    await addPool(s);
    await s.settled();
  });
});

describe('examples/fleet, on two control planes with one advance,', function () {
  this.timeout(0);
  const GRAPHS = ['chat', 'code'];
  const ending = new AbortController();
  setMaxListeners(0, ending.signal);
  let [staging, production, repository, advance, kubeconfig] = [] as any[];

  const workers = (world, graph?) => world.ofKind(POD, graph).filter(({ metadata }) => metadata.labels[COMPONENT] === 'worker');
  const runs = (world, graph, tag) =>
    workers(world, graph).length > 0 && workers(world, graph).every((pod) => isReady(pod) && imageTagOf(pod) === tag);
  const until = (what, check) => eventually(what, check, 120).catch((error) => assert.fail(`${error.message}\n${advance.output().slice(-4000)}`));

  async function run(...args) {
    await git(repository.clone, 'pull', '--ff-only');
    return wavegate(args, { cwd: repository.clone, env: { KUBECONFIG: kubeconfig } });
  }
  const reasons = async () =>
    JSON.parse((await run('status', 'envs', '--recursive', '-o', 'json')).stdout)
      .graphs.map(({ path, state, reason }) => `${path.slice(5)} ${reason ?? state}`)
      .sort();
  const untilSaid = (pattern, from) => until(`${pattern}`, () => pattern.test(advance.output().slice(from)));

  before(async () => {
    [staging, production, repository] = await Promise.all([startWorld(), startWorld(), createRepository()]);
    kubeconfig = mergedKubeconfig({ staging: staging.plane.kubeconfig, production: production.plane.kubeconfig });
    await installExample(repository, (text) => text.replace(/^ *(syncerContext|window):.*\n/gm, ''));
    for (const [environment, world] of Object.entries({ staging, production })) {
      for (const namespace of GRAPHS) {
        await world.plane.apply([{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } }]);
        const context = { world, namespace, repository, signal: ending.signal, log() {} };
        await addNodes(context, [{ gpus: 16 }]);
        startKubelet(context);
        await startArgoCd(context, { path: `envs/${environment}/${namespace}`, branch: 'main', beforeSync() {} }, { pollMs: 3000 });
      }
    }
    advance = createAdvancer({ world: staging, repository, signal: ending.signal }, ['envs', '--recursive']);
    await advance.start({ kubeconfig });
    await until('the installs', () => [staging, production].every((world) => GRAPHS.every((graph) => runs(world, graph, '1.3.0'))));
  });
  after(() => {
    ending.abort();
    return Promise.all([staging?.stop(), production?.stop()]);
  });

  it('never starts production while staging is broken', async () => {
    await upgrade(repository, ['chat'], 'broken');
    await untilSaid(/staging\/chat.*PodsFailing/, 0);
    assert.deepEqual(await reasons(), ['production/chat WaitingForGroup', 'production/code done', 'staging/chat PodsFailing', 'staging/code done']);
    assert.ok(runs(production, undefined, '1.3.0'));
  });

  it('starts production only after staging is done', async () => {
    await upgrade(repository, ['chat'], '1.3.1');
    await until("production's first new pod", () => !runs(production, 'chat', '1.3.0'));
    assert.ok(runs(staging, 'chat', '1.3.1'));
    await until('the end', async () => runs(production, 'chat', '1.3.1') && (await reasons()).every((line) => line.endsWith(' done')));
  });

  it('rolls staging while production is down', async () => {
    await production.plane.restartApiServer(async () => {
      await upgrade(repository, ['code'], '1.3.1');
      await until('staging', () => runs(staging, 'code', '1.3.1'));
      assert.deepEqual((await reasons()).slice(0, 2), ['production/chat Unreachable', 'production/code Unreachable']);
    });
    await until('production', () => runs(production, 'code', '1.3.1'));
  });

  it('holds production while staging is down, until it is promoted', async () => {
    await staging.plane.restartApiServer(async () => {
      const from = advance.output().length;
      await upgrade(repository, ['code'], '1.3.2');
      await untilSaid(/production\/code.*WaitingForGroup/, from);
      assert.ok(runs(production, 'code', '1.3.1'));
      assert.equal((await run('promote', 'envs/production/code', '--push')).code, 0);
      await until('production', () => runs(production, 'code', '1.3.2'));
    });
    advance.assertRunning();
  });
});
