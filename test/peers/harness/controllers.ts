import { join } from 'node:path';
import { eventually, tempFolder } from '../../support/cli.js';
import { freePorts } from '../../support/daemon.js';
import { openCrd } from '../../support/open-crd.js';
import { secret } from './as-installed.js';
import { manifestsOf, printedBy, programOf, servingCertificate, sourceOf, webhooksAt } from './peers.js';

// Each gives its CRDs, which must be there before the control plane's garbage collector starts, and a `start`.

const HOST = '127.0.0.1';
const configFlag = (config) => `--config=${join(tempFolder({ 'config.yaml': JSON.stringify(config) }), 'config.yaml')}`;

/** A webhook server comes up after /readyz says so. */
const untilListening = (port) =>
  eventually(`the webhooks on port ${port}`, () =>
    fetch(`http://${HOST}:${port}`, { signal: AbortSignal.timeout(5000) }).then(
      () => true,
      () => false,
    ),
  );

export async function lws() {
  const [port, health] = await freePorts(2);
  const { folder, caBundle } = await servingCertificate();
  const config = {
    apiVersion: 'config.lws.x-k8s.io/v1alpha1',
    kind: 'Configuration',
    leaderElection: { leaderElect: false },
    internalCertManagement: { enable: false },
    webhook: { host: HOST, port, certDir: folder },
    metrics: { bindAddress: '0' },
    health: { healthProbeBindAddress: `${HOST}:${health}` },
  };
  return {
    crds: manifestsOf('lws', 'config/crd/bases'),
    async start(plane, daemons) {
      daemons.start('lws', programOf('lws'), [configFlag(config)], { KUBECONFIG: plane.kubeconfig });
      await daemons.untilReady(health);
      await untilListening(port);
      await plane.apply(
        webhooksAt(await printedBy('kustomize', 'build', sourceOf('lws', 'config/webhook')), port, caBundle),
      );
    },
  };
}

export async function grove() {
  const [port, health, metrics] = await freePorts(3);
  const { folder, caBundle } = await servingCertificate();
  const config = {
    apiVersion: 'operator.config.grove.io/v1alpha1',
    kind: 'OperatorConfiguration',
    leaderElection: { enabled: false },
    server: {
      webhooks: { bindAddress: HOST, port, serverCertDir: folder, certProvisionMode: 'manual' },
      healthProbes: { bindAddress: HOST, port: health },
      metrics: { bindAddress: HOST, port: metrics },
    },
    scheduler: { profiles: [{ name: 'default-scheduler' }] },
  };
  return {
    crds: ['operator', 'scheduler'].flatMap((part) => manifestsOf('grove', `${part}/api/core/v1alpha1/crds`)),
    async start(plane, daemons) {
      const env = { KUBECONFIG: plane.kubeconfig, GROVE_INIT_CONTAINER_IMAGE: 'registry.example.com/grove-init' };
      daemons.start('grove', programOf('grove'), [configFlag(config)], env);
      await daemons.untilReady(health);
      await untilListening(port);
      const chart = await printedBy('helm', 'template', 'grove', sourceOf('grove', 'operator/charts'));
      await plane.apply(webhooksAt(chart, port, caBundle));
    },
  };
}

const OPERATOR = 'dynamo-system';
/** The operator reads its namespace from a pod's files, which it gets in a mount namespace of its own. */
const AS_IN_A_POD = `mount -t tmpfs none /var/run && cd /var/run && mkdir -p secrets/kubernetes.io/serviceaccount &&
  printf ${OPERATOR} > secrets/kubernetes.io/serviceaccount/namespace && exec "$@"`;

/** Dynamo's operator, under its chart's RBAC and with its webhooks. Multinode graphs need the CRDs of `lws` too. */
export async function dynamoOperator() {
  const [port, health, metrics] = await freePorts(3);
  const service = { name: 'dynamo-operator-webhook-service', namespace: OPERATOR, path: '/convert', port };
  const { folder, caBundle } = await servingCertificate(`${service.name}.${OPERATOR}.svc`);
  const path = sourceOf('dynamo-operator', 'deploy/helm/charts/platform/components/operator');
  const chart = await printedBy(
    'helm',
    'template',
    'dynamo',
    path,
    '-n',
    OPERATOR,
    '--set=discoveryBackend=kubernetes',
  );
  const named = (suffix) => chart.find(({ metadata }) => metadata.name.endsWith(suffix)).metadata.name;
  const config = {
    apiVersion: 'operator.config.dynamo.nvidia.com/v1alpha1',
    kind: 'OperatorConfiguration',
    server: {
      metrics: { bindAddress: HOST, port: metrics },
      healthProbe: { bindAddress: HOST, port: health },
      webhook: { host: HOST, port, certDir: folder, certProvisionMode: 'manual' },
    },
    leaderElection: { enabled: false },
    orchestrators: { grove: { enabled: false }, lws: { enabled: true } },
    rbac: {
      plannerClusterRoleName: named('-planner'),
      dgdrProfilingClusterRoleName: named('-dgdr-profiling'),
      eppClusterRoleName: named('-epp'),
    },
    mpi: { sshSecretName: 'mpi-run-ssh-secret', sshSecretNamespace: OPERATOR },
  };
  const own = manifestsOf('dynamo-operator', 'deploy/operator/config/crd/bases');
  for (const { spec } of own)
    if (spec.conversion?.webhook) spec.conversion.webhook.clientConfig = { service, caBundle };
  const pools = manifestsOf(
    'dynamo-operator',
    'deploy/operator/internal/controller/testing/inference.networking.k8s.io',
  );
  return {
    crds: [...own, ...pools, openCrd('PodGroup', ['scheduling.volcano.sh', 'v1beta1', 'podgroups'], 'Namespaced')],
    async start(plane, daemons) {
      const access = chart.filter(({ kind }) => /Role|ServiceAccount/.test(kind));
      await plane.apply([
        { apiVersion: 'v1', kind: 'Namespace', metadata: { name: OPERATOR } },
        ...access.map((object) => ({ ...object, metadata: { namespace: OPERATOR, ...object.metadata } })),
        secret(OPERATOR, 'webhook-server-cert', { 'ca.crt': atob(caBundle) }),
        {
          apiVersion: 'v1',
          kind: 'Service',
          metadata: { name: service.name, namespace: OPERATOR },
          spec: { type: 'ExternalName', externalName: 'localhost' },
        },
      ]);
      const account = named('-controller-manager');
      const command = [programOf('dynamo-operator'), configFlag(config), '--operator-version=1.4.0'];
      daemons.start('operator', 'unshare', ['--mount', 'sh', '-c', AS_IN_A_POD, 'sh', ...command], {
        KUBECONFIG: await plane.kubeconfigFor(OPERATOR, account),
        POD_NAMESPACE: OPERATOR,
        POD_SERVICE_ACCOUNT: account,
      });
      await daemons.untilReady(health);
      await untilListening(port);
      await plane.apply(webhooksAt(chart, port, caBundle));
    },
  };
}
