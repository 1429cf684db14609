import { join } from 'node:path';
import { tempFolder } from '../support/cli.js';
import { startDaemon } from '../support/daemon.js';
import { installed } from '../support/installed.js';
import { entriesOf, startProxy } from '../support/proxy.js';
import { decode, type Role } from './harness/graph-source.js';
import { startWorld } from './harness/world.js';

export const ADAPTER = { apiVersion: 'nvidia.com/v1beta1', kind: 'DynamoGraphDeploymentScalingAdapter' };

/** One role with an adapter, whose source always says 2. */
export const scaled = (image, replicas, role: Partial<Role> = {}) => decode(image, { replicas, seed: 2, ...role });

/** By namespace, the load that the stand-in metrics API reports. One replica is meant to carry 1. */
const loads = new Map<string, number>();

/**
 * Kubernetes' own HPA controller, behind a proxy that stands in for the external metrics API. Its tolerance is wide
 * enough that it would take one surge replica in five for the count that the load needs.
 */
export async function startHpaController({ kubeconfig }) {
  const proxy = await startProxy(kubeconfig);
  const { token } = entriesOf(kubeconfig).user;
  proxy.intercept = ({ url, headers }, response) => {
    // Go's client sends no credentials over plain HTTP.
    headers.authorization = `Bearer ${token}`;
    proxy.requests.length = 0;
    const [, namespace] = /^\/apis\/external\.metrics\.k8s\.io\/v1beta1\/namespaces\/([^/]+)/.exec(url) ?? [];
    if (!namespace) return;
    const items = [{ metricName: 'load', timestamp: new Date().toISOString(), value: `${loads.get(namespace)}` }];
    response.writeHead(200, { 'content-type': 'application/json' });
    response.end(
      JSON.stringify({ apiVersion: 'external.metrics.k8s.io/v1beta1', kind: 'ExternalMetricValueList', items }),
    );
  };
  const flags = [
    `--kubeconfig=${proxy.kubeconfig}`,
    '--secure-port=0',
    '--leader-elect=false',
    '--controllers=horizontalpodautoscaling',
    '--horizontal-pod-autoscaler-sync-period=500ms',
    '--horizontal-pod-autoscaler-downscale-stabilization=0s',
    '--horizontal-pod-autoscaler-tolerance=0.21',
  ];
  return startDaemon('kube-controller-manager', flags, join(tempFolder(), 'log'), { env: { GOMAXPROCS: '1' } });
}

export const adapterCrds = async () =>
  (await installed('--crds')).map(({ metadata: { resourceVersion, ...metadata }, ...crd }) => ({ ...crd, metadata }));

/** A cluster with no Dynamo operator: the CRDs of `install --crds`, and the HPA controller. */
export async function startAutoscaledWorld() {
  const world = await startWorld(await adapterCrds(), startHpaController);
  await world.track(ADAPTER);
  return world;
}

export function hpaFor(namespace, scaleTargetRef: object = { ...ADAPTER, name: 'llm-decode' }) {
  const metric = { metric: { name: 'load' }, target: { type: 'AverageValue', averageValue: '1' } };
  return {
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    metadata: { name: 'llm', namespace },
    spec: { scaleTargetRef, maxReplicas: 50, metrics: [{ type: 'External', external: metric }] },
  };
}

export const setLoad = ({ namespace }, load) => void loads.set(namespace, load);

export const adapterOf = ({ world, namespace }) =>
  world.cached({ ...ADAPTER, metadata: { namespace, name: 'llm-decode' } });

export const untilAdapter = (s, replicas) =>
  s.until(`the adapter's status to be ${replicas}`, () => adapterOf(s)?.status?.replicas === replicas);

/** As KEDA does it, between 0 and 1. */
export const setAdapter = (s, replicas) =>
  s.world.patch(adapterOf(s), { spec: { replicas } }, '/scale?fieldManager=keda');

/** Starts an HPA on a graph that runs at `replicas`. */
export async function startHpa(s, replicas) {
  await untilAdapter(s, replicas);
  setLoad(s, replicas);
  const [hpa] = await s.world.plane.apply([hpaFor(s.namespace)]);
  // It would go on asking twice a second, for as long as the tests run.
  s.signal.addEventListener('abort', () => s.world.remove(hpa).catch(() => {}));
}

/** Changes the load, and waits for the clean end at the count that it should lead to. */
export async function scaleTo(s, graph, load = graph.roles.decode.replicas) {
  await s.expect(graph);
  setLoad(s, load);
  await s.settled();
  await untilAdapter(s, graph.roles.decode.replicas);
}
