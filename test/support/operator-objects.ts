import { createHash } from 'node:crypto';

// A stand-in for what Dynamo's operator makes of a v1beta1 DGD. It shares no code with Wavegate's renderer.

export const key = (name) => `nvidia.com/${name}`;
export const NATS = 'nats://nats.dynamo-system:4222';

export interface Operator {
  /** Which hash annotations the DGD has, and so what names its workers (dynamo 3.2). */
  naming?: 'v1' | 'v2' | 'both' | 'none';
  /** Variables from the operator's configuration (dynamo 6.1). */
  env?: Record<string, string>;
}

const isWorker = ({ type }) => ['worker', 'prefill', 'decode'].includes(type);
const plain = (value) => JSON.parse(JSON.stringify(value));

export const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }) => [
  { apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true },
];

function hashOf(dgd, version) {
  const workers = dgd.spec.components.filter(isWorker).map(({ replicas, ...worker }) => worker);
  return createHash('sha256')
    .update(JSON.stringify([version, workers]))
    .digest('hex')
    .slice(0, 8);
}

/** dynamo 3.2: a DGD that has both keeps the v1 name. */
export function hashAnnotations(dgd, { naming = 'v2' }: Operator) {
  return plain({
    [key('current-worker-hash')]: { v1: hashOf(dgd, 1), both: hashOf(dgd, 1) }[naming as string],
    [key('current-worker-hash-v2')]: { v2: hashOf(dgd, 2), both: hashOf(dgd, 2) }[naming as string],
  });
}

/** dynamo 2.1 and 2.4. Workers from before the v2 hash have the legacy identity (6.2). */
export function childrenOfDgd(dgd, operator: Operator) {
  const { name: graph, namespace } = dgd.metadata;
  const [hash] = Object.values(hashAnnotations(dgd, operator));
  const object = (apiVersion, kind, name, body, labels?) =>
    plain({ apiVersion, kind, metadata: { name, namespace, labels, ownerReferences: ownedBy(dgd) }, ...body });
  const dcds = dgd.spec.components.map((component) => {
    const own = isWorker(component) ? hash : undefined;
    const labels = {
      [key('dynamo-graph-deployment-name')]: graph,
      [key('dynamo-component')]: component.name,
      [key('dynamo-namespace')]: `${namespace}-${graph}`,
      [key('dynamo-worker-hash')]: own,
      [key('dynamo-component-type')]: isWorker(component) && (operator.naming ?? 'v2') !== 'v2' ? 'worker' : undefined,
    };
    const name = [graph, component.name.toLowerCase(), own].filter(Boolean).join('-');
    const spec = { replicas: 1, ...component, backendFramework: dgd.spec.backendFramework };
    return object(dgd.apiVersion, 'DynamoComponentDeployment', name, { spec }, labels);
  });
  const [account, rbac] = [`${graph}-k8s-service-discovery`, 'rbac.authorization.k8s.io'];
  const rules = [{ apiGroups: [''], resources: ['endpoints', 'pods'], verbs: ['get', 'list', 'watch'] }];
  const script = { data: { 'wait-for-leader.py': 'pass' } };
  return [
    object('v1', 'ServiceAccount', account, {}),
    object(`${rbac}/v1`, 'Role', `${account}-role`, { rules }),
    object(`${rbac}/v1`, 'RoleBinding', `${account}-binding`, {
      roleRef: { apiGroup: rbac, kind: 'Role', name: `${account}-role` },
      subjects: [{ kind: 'ServiceAccount', name: account, namespace }],
    }),
    ...(dcds.some(({ spec }) => spec.multinode)
      ? [object('v1', 'ConfigMap', `${graph}-wait-leader-script`, script)]
      : []),
    ...dcds,
  ];
}

/** dynamo 6.1. With no DGD as its owner, a DCD is taken for a graph of its own name (5, the catch). */
function podOf(dcd, graph, type, operator: Operator) {
  const { namespace, labels } = dcd.metadata;
  const { containers, ...pod } = dcd.spec.podTemplate.spec;
  const [main, ...sidecars] = containers;
  // In sidecar mode, all that is Dynamo's goes to this container, and main stays as written.
  const runtime = pod.initContainers?.find(({ name }) => name === 'runtime');
  const env = plain({
    DYN_COMPONENT: type,
    DYN_DISCOVERY_BACKEND: 'kubernetes',
    DYN_NAMESPACE: `${namespace}-${graph}`,
    DYN_NAMESPACE_PREFIX: isWorker(dcd.spec) ? undefined : `${namespace}-${graph}`,
    DYN_NAMESPACE_WORKER_SUFFIX: labels[key('dynamo-worker-hash')],
    DYN_PARENT_DGD_K8S_NAME: graph,
    ...operator.env,
    ...Object.fromEntries(((runtime ?? main).env ?? []).map(({ name, value }) => [name, value])),
  });
  const ports = [isWorker(dcd.spec) ? { name: 'system', containerPort: 9090 } : { name: 'http', containerPort: 8000 }];
  const variables = Object.keys(env)
    .sort()
    .map((name) => ({ name, value: env[name] }));
  return {
    serviceAccountName: `${graph}-k8s-service-discovery`,
    ...pod,
    ...(runtime
      ? { containers, initContainers: [{ ports, ...runtime, env: variables }] }
      : { containers: [{ ports, ...main, env: variables }, ...sidecars] }),
  };
}

/** dynamo 5 and 6.2: a Deployment or LeaderWorkerSet, and a Service whose selector has no hash. */
export function childrenOfDcd(dcd, operator: Operator) {
  const { name, namespace, labels: own, ownerReferences } = dcd.metadata;
  const { replicas, multinode, type: declared, podTemplate } = dcd.spec;
  const graph = ownerReferences?.[0]?.name ?? name;
  const type = own[key('dynamo-component-type')] ?? declared;
  const labels = plain({
    ...own,
    [key('dynamo-component-type')]: type,
    [key('dynamo-sub-component-type')]: ['prefill', 'decode'].includes(declared) ? declared : undefined,
  });
  const pod = podOf(dcd, graph, type, operator);
  const template = (more, spec = pod) => ({
    metadata: { labels: { ...labels, ...more }, annotations: podTemplate.metadata?.annotations },
    spec,
  });
  const object = (apiVersion, kind, suffix, spec) =>
    plain({
      apiVersion,
      kind,
      metadata: { name: name + suffix, namespace, labels, ownerReferences: ownedBy(dcd) },
      spec,
    });

  const selected = ['dynamo-component-type', 'dynamo-namespace', 'dynamo-component'].map(key);
  const [{ name: port, containerPort }] = pod.containers[0].ports ?? pod.initContainers[0].ports;
  const service = object('v1', 'Service', '', {
    selector: { ...Object.fromEntries(selected.map((label) => [label, labels[label]])), role: multinode && 'leader' },
    ports: [{ name: port, port: containerPort, targetPort: port }],
  });
  const matchLabels = { [key('selector')]: name };
  if (!multinode) {
    const spec = { replicas, selector: { matchLabels }, template: template(matchLabels) };
    return [object('apps/v1', 'Deployment', '', spec), service];
  }
  const script = { name: 'wait-leader-script', configMap: { name: `${graph}-wait-leader-script` } };
  const leaderWorkerTemplate = {
    size: multinode.nodeCount,
    leaderTemplate: template({ role: 'leader' }),
    workerTemplate: template({ role: 'worker' }, { ...pod, volumes: [...(pod.volumes ?? []), script] }),
  };
  return [object('leaderworkerset.x-k8s.io/v1', 'LeaderWorkerSet', '-0', { replicas, leaderWorkerTemplate }), service];
}
