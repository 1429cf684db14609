import assert from 'node:assert/strict';
import { setMaxListeners } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { installExample, mergedKubeconfig, upgrade, workersRun } from '../e2e/fleet-story.js';
import { APPLICATION } from '../e2e/harness/kinds.js';
import { addNodes, startKubelet } from '../e2e/harness/kubelet.js';
import { createRepository } from '../e2e/harness/repository.js';
import { startWorld } from '../e2e/harness/world.js';
import { eventually, tempFolder, WAVEGATE, wavegate } from '../support/cli.js';
import { startDaemon } from '../support/daemon.js';
import { containerOf, find, IMAGE, serveGit } from '../support/installed.js';
import { parseAll } from '../support/yaml.js';
import { repositorySecret, startArgoCd } from './harness/argocd.js';
import { example, LOGIN, secret } from './harness/as-installed.js';
import { describeWithPeers } from './harness/peers.js';

const GRAPHS = ['chat', 'code'];

/** What `argocd cluster add` stores. */
function clusterSecret(name, { server, kubeconfig }) {
  const { clusters, users } = JSON.parse(readFileSync(kubeconfig, 'utf8'));
  const caData = readFileSync(clusters[0].cluster['certificate-authority'], 'base64');
  const config = JSON.stringify({ bearerToken: users[0].user.token, tlsClientConfig: { caData } });
  return secret('argocd', name, { name, server, config }, { 'argocd.argoproj.io/secret-type': 'cluster' });
}

describeWithPeers('the real Argo CD on a hub', ['argocd'], () => {
  const ending = new AbortController();
  setMaxListeners(0, ending.signal);
  let [argo, staging, production] = [] as any[];
  before(async () => ([argo, staging, production] = await Promise.all([startArgoCd(), startWorld(), startWorld()])));
  after(() => {
    ending.abort();
    return Promise.all([argo?.stop(), staging?.stop(), production?.stop()]);
  });

  it('syncs examples/fleet to two other clusters, where one advance with the least permissions rolls it in order', async () => {
    const [hub, repository] = [argo.world, await createRepository()];
    await installExample(repository, (text) => text.replace(/^ *window:.*\n/m, ''));
    const remote = await serveGit(repository.remote, LOGIN);
    ending.signal.addEventListener('abort', remote.close);
    async function install({ plane }, ...flags) {
      const objects = parseAll((await wavegate(['install', ...flags], { cwd: repository.clone })).stdout);
      await plane.apply(objects.filter(({ kind }) => kind !== 'Deployment'));
      return objects;
    }

    const objects = await install(hub, '--image', IMAGE, '--repo', remote.url, '--path', 'envs');
    const accounts = { hub: await hub.plane.kubeconfigFor('argocd', 'wavegate-advance') };
    for (const [name, world] of Object.entries({ staging, production })) {
      for (const namespace of GRAPHS) {
        await world.plane.apply([{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } }]);
        await addNodes({ world, namespace }, [{ gpus: 16 }]);
        startKubelet({ world, namespace, signal: ending.signal, log() {} });
      }
      await install(world, '--cluster', name, ...GRAPHS.flatMap((namespace) => ['--graph-namespace', namespace]));
      accounts[name] = await world.plane.kubeconfigFor('kube-system', 'wavegate-advance');
      await hub.plane.apply([clusterSecret(name, world.plane)]);
    }

    function start(name, more = {}) {
      const { args, env } = containerOf(objects, name, { ...LOGIN, token: 'a-bearer' });
      const daemon = startDaemon(process.execPath, [WAVEGATE, ...args], join(tempFolder(), 'log'), {
        env: { ...env, ...more },
      });
      ending.signal.addEventListener('abort', daemon.kill);
      return daemon;
    }
    const generator = start('wavegate-generator');
    const advance = start('wavegate-advance', { KUBECONFIG: mergedKubeconfig(accounts) });
    const [, baseUrl] = await eventually('the generator', () => / on (http\S+)/.exec(generator.output()));
    await hub.patch(find(objects, 'ConfigMap', 'wavegate-generator'), { data: { baseUrl } });
    const [set] = example('argocd/hub.yaml');
    set.spec.generators[0].plugin.input.parameters.repoURL = remote.url;
    const token = secret(
      'argocd',
      'wavegate-generator',
      { token: 'a-bearer' },
      { 'app.kubernetes.io/part-of': 'argocd' },
    );
    await hub.plane.apply([token, repositorySecret('models', remote.url), set]);

    const until = (check) => eventually(() => `${check}\n${advance.output().slice(-4000)}`, check, 180);
    await until(() =>
      [staging, production].every((world) => GRAPHS.every((graph) => workersRun(world, graph, '1.3.0'))),
    );
    await upgrade(repository, ['chat'], '1.3.1');
    await until(() => !workersRun(production, 'chat', '1.3.0'));
    assert.ok(workersRun(staging, 'chat', '1.3.1'));
    // Argo CD polls every three minutes, so only refreshes on the hub can bring each step in time.
    await until(() => workersRun(production, 'chat', '1.3.1'));
    await until(
      () => hub.ofKind(APPLICATION).filter(({ status }) => status?.health?.status === 'Healthy').length === 4,
    );
    assert.doesNotMatch(advance.output(), /forbidden|^error/im);
  }).timeout(0);
});
