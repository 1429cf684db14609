import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { apiClient, ignoring } from './api-client.js';
import { eventually, tempFolder } from './cli.js';
import { freePorts, startDaemon } from './daemon.js';
import './programs.js';

export type ControlPlane = Awaited<ReturnType<typeof startControlPlane>>;

/** No node controller runs: nodes here send no heartbeat, so it would taint them and evict their pods. */
const CONTROLLERS =
  'deployment,replicaset,statefulset,daemonset,job,garbagecollector,namespace,resourcequota,serviceaccount,serviceaccount-token,clusterrole-aggregation,pvc-protection';

const flags = (values) => Object.entries(values).map(([name, value]) => `--${name}=${value}`);

/**
 * A real etcd and kube-apiserver on free loopback ports, with the controller manager and scheduler if asked. For pods
 * that really run, the API server listens on their `bridge` instead, and Services get their EndpointSlices.
 */
export async function startControlPlane({ controllers = false, crds = [] as any[], bridge = '' } = {}) {
  const token = randomBytes(16).toString('hex');
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const folder = tempFolder({
    'tokens.csv': `${token},admin,admin,system:masters\n`,
    'accounts.key': privateKey.export({ type: 'sec1', format: 'pem' }),
  });
  const [port, etcdPort, peerPort] = await freePorts(3);
  const address = bridge || '127.0.0.1';
  const server = `https://${address}:${port}`;
  const etcdUrl = `http://127.0.0.1:${etcdPort}`;
  const certificate = join(folder, 'apiserver.crt');
  const daemons: ReturnType<typeof startDaemon>[] = [];
  const killAll = () => daemons.forEach((daemon) => daemon.kill());
  // Before the folder is removed from under them.
  process.prependListener('exit', killAll);

  function launch(program, values) {
    const log = join(folder, `${program}.log`);
    // One thread each and fewer collections: on a small machine, idle threads spin at the tests' expense.
    daemons.push(startDaemon(program, flags(values), log, { env: { GOMAXPROCS: '1', GOGC: '300' } }));
    return daemons.at(-1)!;
  }

  const launchApiServer = () =>
    launch('kube-apiserver', {
      'etcd-servers': etcdUrl,
      'bind-address': address,
      'advertise-address': address,
      'secure-port': port,
      'cert-dir': folder,
      'endpoint-reconciler-type': 'none',
      'service-cluster-ip-range': '10.96.0.0/16',
      'token-auth-file': join(folder, 'tokens.csv'),
      'authorization-mode': 'RBAC',
      'service-account-issuer': server,
      'service-account-key-file': join(folder, 'accounts.key'),
      'service-account-signing-key-file': join(folder, 'accounts.key'),
      'etcd-count-metric-poll-period': 0,
      'feature-gates': 'SizeBasedListCostEstimate=false',
      'allow-privileged': true,
      'enable-priority-and-fairness': false,
      'enable-admission-plugins': 'PodNodeSelector',
      // Without a node controller, nothing would lift the not-ready taint from a new node.
      'disable-admission-plugins': `TaintNodesByCondition${controllers ? '' : ',ServiceAccount'}`,
    });

  const whenServing = (what, check) =>
    eventually(
      what,
      () => {
        etcd.assertRunning();
        apiServer.assertRunning();
        return check();
      },
      180,
    );
  const answers = (path) => api.request('GET', path).catch(() => false);

  function writeKubeconfig(name, user, namespace?) {
    const cluster = { server, 'certificate-authority': certificate };
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name: 'test', cluster }],
      users: [{ name: 'test', user }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test', namespace } }],
      'current-context': 'test',
    };
    writeFileSync(join(folder, name), JSON.stringify(config));
    return join(folder, name);
  }

  const etcd = launch('etcd', {
    'data-dir': join(folder, 'etcd'),
    'listen-client-urls': etcdUrl,
    'advertise-client-urls': etcdUrl,
    'listen-peer-urls': `http://127.0.0.1:${peerPort}`,
    'unsafe-no-fsync': true,
  });
  let apiServer = launchApiServer();
  // The server writes its key after its certificate.
  await whenServing('a serving certificate', () => existsSync(join(folder, 'apiserver.key')));
  const api = apiClient({ server, ca: readFileSync(certificate), token });
  const kubeconfig = writeKubeconfig('kubeconfig', { token });
  await whenServing('the API server', () => answers('/readyz'));
  await whenServing('the default namespace', () => answers('/api/v1/namespaces/default'));

  // The garbage collector looks for new kinds only every 30 seconds, so these come before it starts.
  await installCrds(crds);
  let running = launchControllers();

  function launchControllers() {
    if (!controllers) return [];
    const shared = {
      kubeconfig,
      'secure-port': 0,
      'leader-elect': false,
      'kube-api-qps': 1000,
      'kube-api-burst': 2000,
    };
    const manager = launch('kube-controller-manager', {
      ...shared,
      controllers: bridge ? `${CONTROLLERS},endpointslice` : CONTROLLERS,
      'service-account-private-key-file': join(folder, 'accounts.key'),
    });
    return [manager, launch('kube-scheduler', shared)];
  }

  async function ensureNamespace(name) {
    await api.request('POST', '/api/v1/namespaces', { metadata: { name } }).catch(ignoring(409));
    const account = { metadata: { name: 'default' } };
    await api.request('POST', `/api/v1/namespaces/${name}/serviceaccounts`, account).catch(ignoring(409));
    return name;
  }

  /** Applies the objects in order, server-side, and gives their live forms. */
  async function apply(objects) {
    const applied: any[] = [];
    for (const object of objects) applied.push(await api.applyOne(object));
    return applied;
  }

  /** A strict server-side dry run, which throws every refusal at once. It creates the namespaces that are named. */
  async function dryRun(objects) {
    for (const name of new Set(objects.map(({ metadata }) => metadata.namespace ?? 'default'))) {
      await ensureNamespace(name);
    }
    const accepted: any[] = [];
    const refusals: string[] = [];
    for (const object of objects) {
      try {
        const collection = await api.pathOf({ ...object, metadata: { namespace: object.metadata.namespace } });
        const created = api.request('POST', `${collection}?dryRun=All&fieldValidation=Strict`, object);
        accepted.push((await created.catch(ignoring(409))) ?? (await api.applyOne(object, { dryRun: true })));
      } catch (error: any) {
        refusals.push(`${object.kind} ${object.metadata.name}: ${error.body?.message ?? error.message}`);
      }
    }
    if (refusals.length > 0) throw new Error(`the API server refused:\n${refusals.join('\n')}`);
    return accepted;
  }

  /**
   * Installs CRDs, given as files or objects, and waits until they are served. A CRD whose conversion webhook has
   * no CA is taken to have none running, and stores `storageVersion` unconverted: other versions lose the fields that differ.
   */
  async function installCrds(entries, { storageVersion = 'v1beta1' } = {}) {
    for (const entry of entries) {
      const { status, ...crd } = typeof entry === 'string' ? parse(readFileSync(entry, 'utf8')) : entry;
      const { group, names, versions, conversion } = crd.spec;
      if (conversion?.strategy === 'Webhook' && !conversion.webhook.clientConfig.caBundle) {
        crd.spec.conversion = { strategy: 'None' };
        if (versions.some(({ name }) => name === storageVersion)) {
          for (const version of versions) version.storage = version.name === storageVersion;
        }
      }
      await api.applyOne(crd);
      for (const { name } of versions.filter(({ served }) => served)) {
        await eventually(`${names.kind} ${name}`, () => api.serves({ apiVersion: `${group}/${name}`, ...names }));
      }
    }
  }

  return {
    ...api,
    server,
    kubeconfig,
    apply,
    dryRun,
    installCrds,
    /** Creates a namespace with a name of its own, and gives the name. */
    createNamespace: (prefix) => ensureNamespace(`${prefix}-${randomBytes(3).toString('hex')}`),
    /** Gives the path of the administrator's kubeconfig, with another namespace as its default. */
    kubeconfigIn: (namespace) => writeKubeconfig(`kubeconfig-in-${namespace}`, { token }, namespace),
    /** Gives the path of a kubeconfig that acts as an existing service account. */
    async kubeconfigFor(namespace, serviceAccount) {
      const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${serviceAccount}/token`;
      const { status } = await api.request('POST', path, { spec: { expirationSeconds: 3600 } });
      // A file of its own, since a running program may be reading the last one.
      return writeKubeconfig(`kubeconfig-${randomBytes(6).toString('hex')}`, { token: status.token }, namespace);
    },
    /**
     * Kills the API server, runs `whileDown`, and starts it again on the same port. Use a private control plane.
     * The controllers restart with it, since after a long outage they would back off for over a minute.
     */
    async restartApiServer(whileDown = async () => {}) {
      await Promise.all([apiServer, ...running].map((daemon) => daemon.stop()));
      await whileDown();
      apiServer = launchApiServer();
      await whenServing('the API server', () => answers('/readyz'));
      running = launchControllers();
    },
    async stop() {
      api.disconnect();
      process.off('exit', killAll);
      await Promise.all(daemons.map((daemon) => daemon.stop()));
    },
  };
}

let shared: Promise<ControlPlane> | undefined;

/** The one control plane of this process, with controllers. It is stopped at exit. */
export const sharedControlPlane = () => (shared ??= startControlPlane({ controllers: true }));
