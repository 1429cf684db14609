import assert from 'node:assert/strict';
import { setMaxListeners } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import { FLEET_FILE } from '../../generators/config/fleet-config.js';
import { eventually, git, startWavegate, wavegate } from '../support/cli.js';
import { installExample, mergedKubeconfig, upgrade, workersRun } from './fleet-story.js';
import { createAdvancer } from './harness/advancer.js';
import { startArgoCd } from './harness/argocd.js';
import { POD } from './harness/kinds.js';
import { addNodes, startKubelet } from './harness/kubelet.js';
import { imageTagOf } from './harness/pods.js';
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
      if (object?.status?.conditions?.some(({ reason }) => reason === 'Unschedulable'))
        refused.push(object.metadata.name);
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
    // Other pods free the 8 spare GPUs two at a time, so that each prefill is placed before any decode.
    const containers = [{ name: 'main', image: 'other:1', resources: { limits: { 'nvidia.com/gpu': '2' } } }];
    const others = await Promise.all(
      [1, 2, 3].map((at) =>
        s.world.create({ ...POD, metadata: { name: `other-${at}`, namespace: s.namespace }, spec: { containers } }),
      ),
    );
    const placed = (image) =>
      s.world.ofKind(POD, s.namespace).filter((pod) => pod.spec.nodeName && imageTagOf(pod) === image).length;
    await s.until('the other pods', () => placed('1') === 3);
    await s.commit(three('b'));
    for (const [at, other] of others.entries()) {
      await s.until('a prefill', () => placed('b') > at);
      await s.world.remove(other, { gracePeriodSeconds: 0 });
    }
    await s.until('the deadlock', async () => {
      const { graphs } = JSON.parse((await s.run(['status', s.path, '-o', 'json'], { pull: true })).stdout);
      return graphs.every(
        ({ reason, details }) =>
          reason === 'PodsUnschedulable' && /to make them take turns, add groups: /.test(details[0]),
      );
    });
    assert.deepEqual([placed('a'), placed('b')], [9, 3]);
    await addPool(s);
    await s.settled();
  });
});

describe('examples/fleet, on two control planes with one advance,', function () {
  this.timeout(0);
  const GRAPHS = ['chat', 'code'];
  const ending = new AbortController();
  setMaxListeners(0, ending.signal);
  let [staging, production, repository, advance, kubeconfig, dashboard] = [] as any[];

  /** One wait here may span two whole rollouts. */
  const until = (what, check) =>
    eventually(what, check, 300).catch((error) => assert.fail(`${error.message}\n${advance.output().slice(-4000)}`));

  async function run(...args) {
    await git(repository.clone, 'pull', '--ff-only');
    return wavegate(args, { cwd: repository.clone, env: { KUBECONFIG: kubeconfig } });
  }
  const reasons = async () =>
    JSON.parse((await run('status', 'envs', '--recursive', '-o', 'json')).stdout)
      .graphs.map(({ path, state, reason }) => `${path.slice(5)} ${reason ?? state}`)
      .sort();
  const fromDashboard = (path) => fetch(`${dashboard}${path}`, { signal: AbortSignal.timeout(30_000) });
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
        await startArgoCd(
          context,
          { path: `envs/${environment}/${namespace}`, branch: 'main', beforeSync() {} },
          { pollMs: 3000 },
        );
      }
    }
    advance = createAdvancer({ world: staging, repository, signal: ending.signal }, ['envs', '--recursive']);
    await advance.start({ kubeconfig });
    const args = ['dashboard', 'envs', '--recursive', '--remote', '--fetch-interval', '1', '--listen', '127.0.0.1:0'];
    const { child, output } = startWavegate(args, { cwd: repository.clone, env: { KUBECONFIG: kubeconfig } });
    ending.signal.addEventListener('abort', () => child.kill());
    dashboard = await until('the dashboard', () => /on (http\S+)\n/.exec(output.stderr)?.[1]);
    await until('the installs', () =>
      [staging, production].every((world) => GRAPHS.every((graph) => workersRun(world, graph, '1.3.0'))),
    );
  });
  after(() => {
    ending.abort();
    return Promise.all([staging?.stop(), production?.stop()]);
  });

  it('never starts production while staging is broken', async () => {
    await upgrade(repository, ['chat'], 'broken');
    await untilSaid(/chat of staging.*PodsFailing/, 0);
    assert.deepEqual(await reasons(), [
      'production/chat WaitingForGroup',
      'production/code done',
      'staging/chat PodsFailing',
      'staging/code done',
    ]);
    assert.ok(workersRun(production, undefined, '1.3.0'));
  });

  it('shows both clusters on one dashboard, with a page for each graph of one name', async () => {
    // A watcher may have seen a wait begin, which a single look can only tell from the pods.
    const untimed = (text) => JSON.parse(text, (key, value) => (key === 'since' ? undefined : value));
    await until('the dashboard to agree with status', async () => {
      const { stdout } = await run('status', 'envs', '--recursive', '--remote', '-o', 'json');
      const answer = await (await fromDashboard('/api/graphs')).text();
      return isDeepStrictEqual(untimed(answer), untimed(stdout));
    });
    const pages = await Promise.all(
      ['production', 'staging'].map(async (environment) =>
        (await fromDashboard(`/graph?name=chat/chat&folder=envs/${environment}/chat`)).text(),
      ),
    );
    assert.deepEqual(
      pages.map((page) => /WaitingForGroup|PodsFailing/.exec(page)?.[0]),
      ['WaitingForGroup', 'PodsFailing'],
    );
  });

  it('starts production only after staging is done', async () => {
    await upgrade(repository, ['chat'], '1.3.1');
    await until("production's first new pod", () => !workersRun(production, 'chat', '1.3.0'));
    assert.ok(workersRun(staging, 'chat', '1.3.1'));
    await until(
      'the end',
      async () => workersRun(production, 'chat', '1.3.1') && (await reasons()).every((line) => line.endsWith(' done')),
    );
  });

  it('rolls staging while production is down', async () => {
    await production.plane.restartApiServer(async () => {
      await upgrade(repository, ['code'], '1.3.1');
      await until('staging', () => workersRun(staging, 'code', '1.3.1'));
      assert.deepEqual((await reasons()).slice(0, 2), ['production/chat Unreachable', 'production/code Unreachable']);
      await until('the dashboard to tell the clusters apart', async () => {
        const { graphs } = await (await fromDashboard('/api/graphs')).json();
        const lost = graphs.filter(({ reason }) => reason === 'Unreachable').map(({ path }) => path);
        return graphs.length === 4 && lost.sort().join() === 'envs/production/chat,envs/production/code';
      });
    });
    await until('production', () => workersRun(production, 'code', '1.3.1'));
  });

  it('holds production while staging is down, until it is promoted', async () => {
    await staging.plane.restartApiServer(async () => {
      const from = advance.output().length;
      await upgrade(repository, ['code'], '1.3.2');
      await untilSaid(/code of production.*WaitingForGroup/, from);
      assert.ok(workersRun(production, 'code', '1.3.1'));
      assert.equal((await run('promote', 'envs/production/code', '--push')).code, 0);
      await until('production', () => workersRun(production, 'code', '1.3.2'));
    });
    advance.assertRunning();
  });
});
