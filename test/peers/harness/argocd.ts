import { chmodSync, copyFileSync, mkdirSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { startWorld } from '../../e2e/harness/world.js';
import { PROJECT, run, tempFolder, WAVEGATE } from '../../support/cli.js';
import { freePorts } from '../../support/daemon.js';
import { installed } from '../../support/installed.js';
import { example, installFor, LOGIN, secret } from './as-installed.js';
import { createDaemons, manifestsOf, programOf, sourceOf } from './peers.js';

const PARTS = ['cmp-server', 'repo-server', 'server', 'application-controller', 'applicationset-controller'];
const EVERYTHING = {
  sourceRepos: ['*'],
  destinations: [{ server: '*', namespace: '*' }],
  clusterResourceWhitelist: [{ group: '*', kind: '*' }],
};

export const project = (name, spec = {}) => ({
  apiVersion: 'argoproj.io/v1alpha1',
  kind: 'AppProject',
  metadata: { name, namespace: 'argocd' },
  spec: { ...EVERYTHING, ...spec },
});

/** Argo CD is one program that acts by the name it is called by. */
function programsFolder() {
  const bin = tempFolder();
  for (const part of PARTS) symlinkSync(programOf('argocd'), join(bin, `argocd-${part}`));
  symlinkSync(programOf('argocd'), join(bin, 'argocd'));
  symlinkSync(WAVEGATE, join(bin, 'wavegate'));
  copyFileSync(sourceOf('argocd', 'hack/git-verify-wrapper.sh'), join(bin, 'git-verify-wrapper.sh'));
  chmodSync(join(bin, 'git-verify-wrapper.sh'), 0o755);
  return bin;
}

/** The real Argo CD, on its default timings and stock settings, with Wavegate's plugin and health patch. */
export async function startArgoCd() {
  const daemons = createDaemons();
  const world = await startWorld(manifestsOf('argocd', 'manifests/crds'));
  const { plane } = world;
  const settings = manifestsOf('argocd', 'manifests/base/config');
  await plane.apply(settings.map((object) => ({ ...object, metadata: { ...object.metadata, namespace: 'argocd' } })));
  await plane.apply([project('default')]);
  const [patch] = await installed('--patch', 'health');
  await plane.request('PATCH', '/api/v1/namespaces/argocd/configmaps/argocd-cm', patch);

  const [bin, sockets, config] = [programsFolder(), tempFolder(), tempFolder()];
  copyFileSync(join(PROJECT, 'plugin.yaml'), join(config, 'plugin.yaml'));
  const [redis, repo, server, unused, ...others] = await freePorts(10);
  function start(part, flags) {
    const home = tempFolder();
    const [tls, ssh, gpg] = ['tls', 'ssh', 'gpg'].map((name) => mkdirSync(join(home, name), { recursive: true }));
    daemons.start(part, join(bin, `argocd-${part}`), flags.split(' '), {
      PATH: bin + delimiter + process.env.PATH,
      HOME: home,
      TMPDIR: home,
      KUBECONFIG: plane.kubeconfigIn('argocd'),
      ARGOCD_FAKE_IN_CLUSTER: 'true',
      ARGOCD_PLUGINSOCKFILEPATH: sockets,
      ARGOCD_GPG_ENABLED: 'false',
      ARGOCD_ASK_PASS_SOCK: join(home, 'ask.sock'),
      ARGOCD_TLS_DATA_PATH: tls,
      ARGOCD_SSH_DATA_PATH: ssh,
      ARGOCD_GNUPGHOME: gpg,
    });
  }
  const at = (port) => `127.0.0.1:${port}`;
  const listening = (port, metrics) =>
    `--address=127.0.0.1 --port=${port} --metrics-address=127.0.0.1 --metrics-port=${metrics}`;
  const stores = `--repo-server=${at(repo)} --redis=${at(redis)}`;
  daemons.start('redis', 'redis-server', [
    '--bind',
    '127.0.0.1',
    '--port',
    `${redis}`,
    '--save',
    '',
    '--appendonly',
    'no',
  ]);
  start('cmp-server', `--config-dir-path=${config}`);
  start('repo-server', `${listening(repo, others[0])} --redis=${at(redis)}`);
  start(
    'server',
    `${listening(server, others[1])} --insecure --disable-auth ${stores} --dex-server=http://${at(unused)}`,
  );
  await daemons.untilReady(server, '/healthz');
  start('application-controller', `${stores} --metrics-port=${others[2]} --commit-server=${at(unused)}`);
  const addresses = `--metrics-addr=${at(others[3])} --probe-addr=${at(others[4])} --webhook-addr=${at(others[5])}`;
  start('applicationset-controller', `${addresses} --argocd-repo-server=${at(repo)}`);
  await daemons.untilReady(others[2], '/healthz');
  await daemons.untilReady(others[0], '/healthz');

  return {
    world,
    cli: (...args) =>
      run(programOf('argocd'), args, { env: { ARGOCD_SERVER: at(server), ARGOCD_OPTS: '--plaintext' } }),
    stop: () => Promise.all([daemons.stop(), world.stop()]),
  };
}

export const repositorySecret = (name, url) =>
  secret('argocd', name, { url, ...LOGIN }, { 'argocd.argoproj.io/secret-type': 'repository' });

/** For a stage: the manual's Application, with `edit` applied to its spec. */
export const realArgoCd =
  (edit = (_spec) => {}) =>
  async (context, { path }) => {
    const { world, namespace, log } = context;
    const { url, installed, objects } = await installFor(context, 'argocd');
    const [application] = example('argocd/application.yaml');
    application.metadata.name = application.spec.destination.namespace = namespace;
    Object.assign(application.spec.source, { repoURL: url, path });
    edit(application.spec);
    await world.plane.apply([repositorySecret(namespace, url), application]);
    const object = () => world.cached(application);
    let last;
    world.onChange('argocd', context.signal, () => {
      const { sync, health, operationState, conditions = [] } = object()?.status ?? {};
      const words = [
        sync?.revision?.slice(0, 7),
        sync?.status,
        health?.status,
        operationState?.phase,
        operationState?.message,
      ];
      const line = [...words, ...conditions.map(({ message }) => message)].join(' ');
      if (line !== last) log(`argocd: ${(last = line)}`);
    });
    return {
      url,
      installed,
      objects,
      object,
      synced() {
        const { operation, status: { sync, resources = [] } = {} as any } = object() ?? {};
        if (operation || sync?.status !== 'Synced') return undefined;
        const asObject = ({ group, version, kind, ...metadata }) => ({
          apiVersion: group ? `${group}/${version}` : version,
          kind,
          metadata,
        });
        return { revision: sync.revision, objects: resources.map(asObject) };
      },
      /** What Argo CD's webhook does. */
      notify() {
        const annotations = {
          'argocd.argoproj.io/refresh': 'normal',
          'argocd.argoproj.io/refresh-timestamp': new Date().toISOString(),
        };
        void world.patch(application, { metadata: { annotations } });
      },
    };
  };
