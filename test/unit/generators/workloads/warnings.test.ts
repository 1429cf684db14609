import assert from 'node:assert/strict';
import {
  alpha,
  assertOne,
  beta,
  compile,
  component,
  configMap,
  epp,
  frontend,
  render,
  service,
  SURGE,
  worker,
} from '../../../support/graphs.js';

const one = (fields?, spec?, metadata?) => beta([frontend(), worker(fields)], spec, metadata);
const oneAlpha = (fields) => alpha({ W: service('worker', fields) });
const named = (name, namespace = 'llm', fields?) => one(fields, {}, { name, namespace });
const OWN = { matchLabels: { 'nvidia.com/dynamo-component': 'Worker' } };
const spread = (fields) =>
  one({ pod: { topologySpreadConstraints: [{ maxSkew: 1, topologyKey: 'zone', ...fields }] } });
const scaler = (kind, scaleTargetRef) => ({
  apiVersion: 'example.com/v1',
  kind,
  metadata: { name: 's', namespace: 'llm' },
  spec: { scaleTargetRef },
});
const TOPOLOGY = { topologyConstraint: { clusterTopologyName: 'dc', packDomain: 'rack' } };
const POLICY = { experimental: { kvTransferPolicy: { domain: 'zone', labelKey: 'zone' } } };
const GATE = { gateTaints: [{ key: 'tuning', value: 'required', effect: 'NoSchedule' }] };
const shm = (sizeLimit) => ({
  main: { volumeMounts: [{ name: 'shm', mountPath: '/dev/shm' }] },
  pod: { volumes: [{ name: 'shm', emptyDir: { sizeLimit } }] },
});

describe('warnings at render time', () => {
  for (const [title, source, warning, config, options] of [
    ['a mistyped container field', one({ main: { arg: ['a'] } }), /containers\[0\].arg: is no field of a container/],
    ['a mistyped pod field', one({ pod: { toleration: [] } }), /spec.toleration: is no field of a pod/],
    [
      'a pod field on a sidecar',
      one({ pod: { initContainers: [{ name: 'fetch', image: 'a', nodeSelector: { a: 'b' } }] } }),
      /nodeSelector in fetch is no field of a container/,
    ],
    ['a mistyped budget', one({ annotations: { [`${SURGE}s`]: '0' } }), /max-surges sets nothing: write/],
    [
      'a mistyped target annotation',
      one({}, {}, { annotations: { 'wavegate.dev/targt': 'grove' } }),
      /targt sets nothing: write wavegate.dev\/target$/,
    ],
    [
      'a ConfigMap that Kustomize renamed',
      [one({ main: { envFrom: [{ configMapRef: { name: 'c' } }] } }), configMap('c-7g2b9fk5mh', { A: '1' })],
      /needs ConfigMap\/c, but Kustomize named it c-7g2b9fk5mh/,
    ],
    ['an unresolved version', one({ main: { image: '${IMAGE}' } }), /image: .*no runtime version.* on Worker$/],
    [
      'a spread over both generations',
      spread({ labelSelector: OWN }),
      /topologySpreadConstraints\[0\]: .*both generations/,
    ],
    [
      'a spread by a label that LWS pods lack',
      one(
        {
          multinode: {},
          main: { command: ['python3'] },
          pod: { topologySpreadConstraints: [{ labelSelector: {}, matchLabelKeys: ['pod-template-hash'] }] },
        },
        { backendFramework: 'sglang' },
      ),
      /both generations/,
    ],
    [
      'anti-affinity to both generations',
      one({
        pod: {
          affinity: {
            podAntiAffinity: {
              requiredDuringSchedulingIgnoredDuringExecution: [
                {
                  labelSelector: {
                    matchExpressions: [{ key: 'nvidia.com/dynamo-component', operator: 'In', values: ['Worker'] }],
                  },
                },
              ],
            },
          },
        },
      }),
      /podAntiAffinity.*both generations/,
    ],
    ['a shared prefix', [named('llm-v2'), named('llm')], /Frontend of llm would also discover the workers of llm-v2/],
    [
      'the global namespace',
      [named('a'), beta([frontend({ globalDynamoNamespace: true })])],
      /of chat would also discover the workers of a/,
    ],
    [
      'an HPA',
      [one(), scaler('HorizontalPodAutoscaler', { kind: 'Deployment', name: 'chat-worker-0a1b2c3d' })],
      /scaleTargetRef.name: .*Worker of chat/,
    ],
    ['a KEDA object', [one(), scaler('ScaledObject', { name: 'chat-worker' })], /this ScaledObject aims at/],
    [
      'a tolerated gate',
      one({ pod: { tolerations: [{ operator: 'Exists' }] } }),
      /tolerations: Worker tolerates the gate taint tuning=required:NoSchedule/,
      { target: 'operator' },
      GATE,
    ],
    [
      'a missing SSH Secret',
      one({ multinode: {} }, { backendFramework: 'trtllm' }),
      /needs the Secret mpi-run-ssh-secret/,
    ],
    ['nodes with no backend', one({ multinode: {} }), /multinode: .*backend is unknown/],
    [
      'nodes with nothing to share',
      one({ multinode: {} }, { backendFramework: 'vllm' }),
      /multinode: .*parallel sizes/,
    ],
    [
      'nodes that run a script',
      one({ multinode: {}, main: { args: ['./start.sh'] } }, { backendFramework: 'sglang' }),
      /multinode: .*no "python3 -m dynamo.sglang"/,
    ],
    [
      'claimed GPUs under a budget',
      one({ pod: { resourceClaims: [{ name: 'gpus' }] } }),
      /gpuBudget counts claimed GPUs only/,
      { gpuBudget: 8 },
    ],
    [
      'a missing key',
      [
        one({ main: { env: [{ name: 'A', valueFrom: { configMapKeyRef: { name: 'c', key: 'b' } } }] } }),
        configMap('c', { a: '1' }),
      ],
      /c has no key "b"/,
    ],
    [
      'a reference to a later variable',
      one({
        main: {
          env: [
            { name: 'Z', value: '1' },
            { name: 'A', value: '$(Z)' },
          ],
        },
      }),
      /\$\(Z\) in A is not expanded/,
    ],
    ['a displaced /dev/shm', one(shm('64Gi')), /8Gi of shared memory replaces shm/],
    ['arguments with no command', one({ main: { args: ['python3', '-m', 'app'] } }), /args: .*only the first/],
    ['ports that hide the default', one({ main: { ports: [{ containerPort: 80 }] } }), /ports: .*name: system/],
    [
      'a fixed suffix',
      one({ main: { env: [{ name: 'DYN_NAMESPACE_WORKER_SUFFIX', value: 'a' }] } }),
      /old and new workers pair/,
    ],
    [
      'a component that is not a worker',
      alpha({ W: service('main') }),
      /W has the type "main", so it is updated in place/,
    ],
    ['minAvailable', one({ minAvailable: 2, replicas: 2 }), /minAvailable: /],
    ['a topology off Grove', one({}, TOPOLOGY), /spec.topologyConstraint: .*only on the grove/],
    ['packing a whole graph', one({}, TOPOLOGY), /packDomain: packs each replica/, { target: 'grove' }],
    ['a restart strategy', one({}, { restart: { id: 'a', strategy: { type: 'Parallel' } } }), /restart.strategy: /],
    ['a KV transfer policy', one({}, POLICY), /kvTransferPolicy: works only where/],
    ['a model revision', one({ modelRef: { name: 'm', revision: 'r' } }), /modelRef.revision: /],
    [
      'a budget in the wrong place',
      one({}, {}, { annotations: { [SURGE]: '1' } }),
      /metadata.annotations.*move it to spec.annotations/,
    ],
    [
      'a target in the wrong place',
      one({}, { annotations: { 'wavegate.dev/target': 'dcd' } }),
      /move it to metadata.annotations/,
    ],
    [
      'a mistyped strategy',
      one({ annotations: { 'nvidia.com/deployment-strategy': 'recreate' } }),
      /read as RollingUpdate/,
    ],
    [
      'a queue off Grove',
      one({}, {}, { annotations: { 'nvidia.com/kai-scheduler-queue': 'q' } }),
      /kai-scheduler-queue/,
    ],
    ['a reserved label', one({ labels: { 'nvidia.com/selector': 'a' } }), /nvidia.com\/selector has no effect/],
    [
      'legacy configuration',
      one({ main: { env: [{ name: 'DYN_DEPLOYMENT_CONFIG', value: '{}' }] } }),
      /DYN_DEPLOYMENT_CONFIG/,
    ],
    [
      'an EPP configuration from 1.5.0 on',
      beta([epp({ runtimeVersionOverride: '1.5.0' })]),
      /eppConfig: is for the EPP of runtimes below/,
    ],
    ['an ingress on a worker', oneAlpha({ ingress: { enabled: true, host: 'a' } }), /ingress: /],
    ['dynamoNamespace', oneAlpha({ dynamoNamespace: 'a' }), /dynamoNamespace: /],
    ['autoscaling', oneAlpha({ autoscaling: { enabled: true } }), /autoscaling: /],
    ['serviceName', oneAlpha({ serviceName: 'Other' }), /serviceName: /],
    [
      'a change of target that replaces frontends',
      one(),
      /from native to dcd/,
      { target: 'dcd' },
      { recordedTarget: () => 'native' },
    ],
  ] as any) {
    it(`name ${title}`, () => assertOne(render(source, config, options).warnings, warning));
  }

  for (const [title, source, config, options] of [
    ['a plain graph', one({ minAvailable: 1 })],
    ['a spread within a generation', spread({ labelSelector: OWN, matchLabelKeys: ['nvidia.com/dynamo-worker-hash'] })],
    ['a spread over other pods', spread({ labelSelector: { matchLabels: { app: 'other' } } })],
    ['a prefix in another namespace', [named('b', 'a'), named('b-c', 'a-b'), named('c', 'a')]],
    [
      'an HPA on the frontend, with autoscaling set',
      [one(), scaler('HorizontalPodAutoscaler', { kind: 'Deployment', name: 'chat-frontend' })],
      { autoscaling: { max: 4 } },
    ],
    ['another toleration', one({ pod: { tolerations: [{ key: 'nvidia.com/gpu', operator: 'Exists' }] } }), {}, GATE],
    ['a /dev/shm of the same size', one(shm('8Gi'))],
    [
      'fields that the operator honours',
      one({ minAvailable: 2, replicas: 2 }, { ...TOPOLOGY, ...POLICY }),
      { target: 'operator' },
    ],
  ] as any) {
    it(`spare ${title}`, () => assert.deepEqual(render(source, config, options).warnings, []));
  }
});

describe('a graph that needs a live DGD', () => {
  for (const [field, source] of [
    ['components[1].type', beta([worker(), component('Planner', 'planner')])],
    ['components[1].scalingAdapter', one({ scalingAdapter: {} })],
    ['components[1].lpx', one({ lpx: { buildId: 'b' } })],
    ['experimental.checkpoint', one({ experimental: { checkpoint: { enabled: true } } })],
    ['experimental.failover', one({ experimental: { failover: {} } })],
    ['W.gpuMemoryService', oneAlpha({ gpuMemoryService: { enabled: true } })],
    [
      'kvTransferPolicy.clusterTopologyName',
      one({}, { experimental: { kvTransferPolicy: { domain: 'zone', clusterTopologyName: 'dc' } } }),
    ],
  ] as any) {
    it(`gets the operator target for ${field}, unless it is recorded on another`, () => {
      const { graph, warnings } = render(source);
      assert.equal(graph.target, 'operator');
      assertOne(warnings, /gets the operator target/);
      assert.ok(warnings[0].includes(`${field}: `), warnings[0]);
      const { errors } = compile(source, {}, { recordedTarget: () => 'grove' });
      assertOne(errors, /recorded on the grove target/);
      assert.ok(errors[0].includes(`${field}: `), errors[0]);
    });
  }

  it('is not one whose features are turned off', () => {
    const off = { enabled: false };
    assert.equal(render(oneAlpha({ scalingAdapter: off, failover: off, checkpoint: off })).graph.target, 'native');
  });

  it('gets no warning once it asks for the operator', () => {
    assert.deepEqual(
      render(one({ scalingAdapter: {} }, {}, { annotations: { 'wavegate.dev/target': 'operator' } })).warnings,
      [],
    );
  });
});
