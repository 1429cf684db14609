import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { resolveRuntimeVersion } from '../../../../generators/graph/runtime-version.js';
import { canonicalQuantity } from '../../../../generators/kube/quantity.js';
import { FINGERPRINT_SCHEME } from '../../../../generators/ledger/ledger.js';
import {
  alpha,
  beta,
  compile,
  component,
  configMap,
  epp,
  frontend,
  idOf,
  IMAGE,
  podsOf,
  render,
  service,
  SURGE,
  UNAVAILABLE,
  worker,
} from '../../../support/graphs.js';

const ARGS = ['--model', 'Qwen/Qwen3-8B'];
const COMMAND = ['python3', '-m', 'dynamo.vllm'];
const ENGINE = configMap('engine', { 'engine.yaml': 'max-model-len: 8192\n' });

const fullAlpha = () =>
  alpha(
    {
      Frontend: service('frontend'),
      Decode: {
        componentType: 'worker',
        subComponentType: 'decode',
        replicas: 4,
        labels: { team: 'search' },
        extraPodMetadata: { annotations: { note: 'hot' } },
        multinode: {},
        envs: [
          { name: 'B', value: 'lost' },
          { name: 'A', value: '1' },
        ],
        envFromSecret: 'token',
        resources: { limits: { gpu: 8, memory: '65536Mi', custom: { 'rdma/ib': '1' } }, requests: { cpu: '0.5' } },
        readinessProbe: { httpGet: { path: '/ready', port: 9090 } },
        sharedMemory: { size: '16Gi' },
        volumeMounts: [
          { name: 'models', mountPoint: '/models' },
          { name: 'compiled', useAsCompilationCache: true },
        ],
        frontendSidecar: { image: IMAGE, args: ['-m', 'dynamo.frontend'], envFromSecret: 'token' },
        extraPodSpec: {
          volumes: [{ name: 'engine', configMap: { name: 'engine' } }],
          mainContainer: {
            image: IMAGE,
            command: COMMAND,
            args: ARGS,
            env: [{ name: 'B', value: '2' }],
            volumeMounts: [{ name: 'engine', mountPath: '/etc/engine' }],
          },
        },
      },
    },
    { envs: [{ name: 'HF_HOME', value: '/models' }] },
  );

function fullBeta(labels = { team: 'search' }) {
  const envFrom = [{ secretRef: { name: 'token' } }];
  const decode = component('Decode', 'decode', {
    labels,
    annotations: { note: 'hot' },
    multinode: { nodeCount: 2 },
    sharedMemorySize: '16Gi',
    compilationCache: { pvcName: 'compiled' },
    frontendSidecar: 'sidecar-frontend',
    main: {
      command: COMMAND,
      args: ARGS,
      env: [
        { name: 'A', value: '1' },
        { name: 'B', value: '2' },
      ],
      envFrom,
      resources: { limits: { 'nvidia.com/gpu': '8', memory: '64Gi', 'rdma/ib': 1 }, requests: { cpu: '500m' } },
      readinessProbe: { httpGet: { path: '/ready', port: 9090 } },
      volumeMounts: [
        { name: 'models', mountPath: '/models' },
        { name: 'engine', mountPath: '/etc/engine' },
      ],
    },
    pod: {
      containers: [{ name: 'sidecar-frontend', image: IMAGE, args: ['-m', 'dynamo.frontend'], envFrom }],
      volumes: [
        { name: 'models', persistentVolumeClaim: { claimName: 'models' } },
        { name: 'engine', configMap: { name: 'engine' } },
      ],
    },
  });
  return beta([decode, frontend()], { backendFramework: 'vllm', env: [{ name: 'HF_HOME', value: '/models' }] });
}

function reversed(value) {
  if (Array.isArray(value)) return value.map(reversed);
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(
    Object.entries(value)
      .reverse()
      .map(([key, child]) => [key, reversed(child)]),
  );
}

const one = (fields?, spec?, metadata?) => beta([frontend(), worker(fields)], spec, metadata);

describe('the fingerprint', () => {
  // A failure here means that an upgrade would restart users' workers. Fix the code, never these values.
  describe('pinned vectors of scheme 1', () => {
    it('is the SHA-256 of the canonical JSON of the normalised source', () => {
      const preimage =
        '{"identity":"native","name":"chat","namespace":"llm","target":"native",' +
        '"workers":{"Worker":{"main":{"image":"registry.example.com/vllm:1.4.0"},"type":"worker"}}}';
      assert.equal(FINGERPRINT_SCHEME, 1);
      assert.equal(render(one()).graph.fingerprint, createHash('sha256').update(preimage).digest('hex'));
    });

    const settings = {
      target: 'grove',
      identity: 'legacy',
      env: { NATS_SERVER: 'nats://nats:4222' },
      imagePullSecrets: ['b', 'a'],
    };
    const policy = { experimental: { kvTransferPolicy: { domain: 'zone', labelKey: 'topology.kubernetes.io/zone' } } };
    const placed = {
      ...policy,
      priorityClassName: 'high',
      restart: { id: '1' },
      topologyConstraint: { clusterTopologyName: 'dc', packDomain: 'rack' },
    };
    for (const [title, id, source, config] of [
      ['no workers', '9498c974', beta([frontend()])],
      ['a full graph', '37ce9cd7', [fullAlpha(), ENGINE]],
      ['a full graph with every setting', '10d71b89', [fullBeta(), ENGINE], settings],
      ['a gated runtime', '37aa249e', one({ runtimeVersionOverride: '1.5.0' })],
      [
        'an EPP',
        'b9fbd21f',
        beta([epp(), worker({ modelRef: { name: 'm', revision: 'r' }, globalDynamoNamespace: true })]),
      ],
      [
        'graph-level placement',
        '0ef885a9',
        one({}, placed, { annotations: { 'nvidia.com/kai-scheduler-queue': 'q' } }),
        { target: 'grove' },
      ],
      [
        'numeric keys and other scripts',
        '2e65f985',
        one({ labels: { 10: 'a', 9: 'b' }, annotations: { a: '<é\u2028😀>' } }),
      ],
      ['the operator target', 'e42e4605', one({ experimental: { gpuMemoryService: {} } })],
    ] as any) {
      it(title, () => assert.equal(idOf(source, config), id));
    }
  });

  it('is one for v1alpha1 and v1beta1, as are the rendered bytes', () => {
    for (const target of ['native', 'grove', 'dcd']) {
      const [fromAlpha, fromBeta] = [fullAlpha(), fullBeta()].map((graph) => render([graph, ENGINE], { target }));
      assert.equal(JSON.stringify(fromAlpha.generation), JSON.stringify(fromBeta.generation));
      assert.equal(JSON.stringify(fromAlpha.shared), JSON.stringify(fromBeta.shared));
    }
  });

  it('does not depend on the order of keys, nor does the output', () => {
    for (const target of ['native', 'grove', 'dcd', 'operator']) {
      for (const source of [
        [fullAlpha(), ENGINE],
        [fullBeta(), ENGINE],
      ]) {
        const [before, after] = [source, reversed(source)].map((each) => render(each, { target }));
        assert.equal(
          JSON.stringify([after.generation, after.shared]),
          JSON.stringify([before.generation, before.shared]),
        );
      }
    }
  });

  it("changes on the operator target with all that the operator's own hash covers (dynamo 3.2)", () => {
    const env = ['A', 'B'].map((name) => ({ name, value: '1' }));
    const volumeMounts = ['a', 'b'].map((name) => ({ name, mountPath: `/${name}` }));
    const before = { main: { env, volumeMounts } };
    const changes = (after, target) => idOf(one(before), { target }) !== idOf(one(after), { target });
    for (const after of [
      { ...before, annotations: { [SURGE]: '2' } },
      { main: { env: env.toReversed(), volumeMounts } },
      { main: { env, volumeMounts: volumeMounts.toReversed() } },
    ]) {
      assert.deepEqual([changes(after, 'operator'), changes(after, 'native')], [true, false]);
    }
    assert.equal(changes({ ...before, replicas: 5 }, 'operator'), false);
  });

  it('is kept by an export from the cluster', () => {
    const exported = fullBeta({} as any);
    const kept = {
      version: 1,
      spec: { services: { Decode: { labels: { team: 'search' }, subComponentType: 'decode' } } },
    };
    exported.status = { state: 'successful' };
    exported.metadata.annotations = {
      'nvidia.com/current-worker-hash-v2': '0a1b2c3d',
      'nvidia.com/dynamo-operator-origin-version': '1.4.0',
      'nvidia.com/dgd-spec': JSON.stringify(kept),
    };
    for (const each of exported.spec.components) {
      Object.assign(each, { replicas: 1, minAvailable: 1 });
      for (const container of each.podTemplate.spec.containers) container.resources ??= {};
    }
    assert.equal(idOf([exported, ENGINE]), idOf([fullAlpha(), ENGINE]));
    const live = service('worker', {
      scalingAdapter: { enabled: false },
      extraPodSpec: { containers: null, mainContainer: { name: '', image: IMAGE, resources: {} } },
    });
    assert.equal(idOf(alpha({ Worker: live })), idOf(one()));
  });

  const withMain = (main) => one({ main });
  const withPod = (pod) => one({ pod });
  const valueFrom = (reference) => withMain({ env: [{ name: 'A', valueFrom: reference }] });
  const keyRef = valueFrom({ configMapKeyRef: { name: 'engine', key: 'a' } });

  for (const [title, before, after] of [
    [
      'reordered components',
      beta([worker(), frontend(), component('B', 'decode')]),
      beta([component('B', 'decode'), frontend(), worker()]),
    ],
    ['a rescale', one(), one({ replicas: 9 })],
    [
      'budgets',
      one(),
      one(
        { annotations: { [SURGE]: 2, 'nvidia.com/deployment-strategy': 'Recreate' } },
        { annotations: { [UNAVAILABLE]: '50%' } },
      ),
    ],
    [
      'frontend edits',
      one(),
      beta([frontend({ replicas: 3, main: { image: 'other:2.0.0', args: ['-m', 'x'] } }), worker()]),
    ],
    ["the DGD's own metadata", one(), one({}, {}, { labels: { a: 'b' }, annotations: { c: 'd' } })],
    [
      'an override equal to the tag',
      withMain({ image: 'r:1.5.0' }),
      one({ main: { image: 'r:1.5.0' }, runtimeVersionOverride: '1.5.0' }),
    ],
    [
      'an override from 1.3.0 to 1.4.0',
      one({ runtimeVersionOverride: '1.3.0' }),
      one({ runtimeVersionOverride: '1.4.0' }),
    ],
    [
      'declaring the backend that was detected',
      withMain({ command: COMMAND }),
      one({ main: { command: COMMAND } }, { backendFramework: 'vllm' }),
    ],
    [
      'moving a variable to the graph',
      withMain({ env: [{ name: 'A', value: '1' }] }),
      one({}, { env: [{ name: 'A', value: '1' }] }),
    ],
    ['the default shared memory', one(), one({ sharedMemorySize: '8192Mi' })],
    [
      'null and empty fields',
      one(),
      one({
        labels: {},
        main: { args: [], env: null, workingDir: '', resources: { limits: {} }, securityContext: {} },
        pod: { hostIPC: false, nodeSelector: {}, affinity: { nodeAffinity: {} }, tolerations: [] },
      }),
    ],
    ['an empty value', withMain({ env: [{ name: 'A' }] }), withMain({ env: [{ name: 'A', value: '' }] })],
    [
      'a default protocol',
      withMain({ ports: [{ containerPort: 1 }] }),
      withMain({ ports: [{ containerPort: 1, protocol: 'TCP' }] }),
    ],
    [
      'a default gRPC service',
      withMain({ livenessProbe: { grpc: { port: 1 }, initialDelaySeconds: 0 } }),
      withMain({ livenessProbe: { grpc: { port: 1, service: '' } } }),
    ],
    [
      'a default divisor',
      valueFrom({ resourceFieldRef: { resource: 'limits.cpu' } }),
      valueFrom({ resourceFieldRef: { resource: 'limits.cpu', divisor: '0' } }),
    ],
    [
      'a ConfigMap that only the frontend reads',
      one(),
      [beta([frontend({ main: { envFrom: [{ configMapRef: { name: 'engine' } }] } }), worker()]), ENGINE],
    ],
    [
      'a key that no worker reads',
      [keyRef, configMap('engine', { a: '1', b: '1' })],
      [keyRef, configMap('engine', { a: '1', b: '2' })],
    ],
  ] as any) {
    it(`is kept by ${title}`, () => assert.deepEqual(render(after).generation, render(before).generation));
  }

  for (const [title, before, after, config] of [
    [
      'an override from 1.5.0 to 1.5.1',
      one({ runtimeVersionOverride: '1.5.0' }),
      one({ runtimeVersionOverride: '1.5.1' }),
    ],
    ['an EPP', one(), beta([frontend(), worker(), epp()])],
    ['a key that a worker reads', [keyRef, configMap('engine', { a: '1' })], [keyRef, configMap('engine', { a: '2' })]],
    ['a restart', one(), one({}, { restart: { id: 'a' } })],
    ['the order of arguments', withMain({ args: ['a', 'b'] }), withMain({ args: ['b', 'a'] })],
    ["an empty pod securityContext, which drops Dynamo's", one(), withPod({ securityContext: {} })],
    ['running as root', one(), withMain({ securityContext: { runAsUser: 0 } })],
    ['turning off a default', one(), withPod({ automountServiceAccountToken: false })],
    ['an empty label', one(), one({ labels: { name: '' } })],
    ['an empty variable named like a field', one(), withMain({ env: [{ name: 'key', value: '' }] })],
    [
      'an empty selector, which matches all',
      withPod({ topologySpreadConstraints: [{ maxSkew: 1 }] }),
      withPod({ topologySpreadConstraints: [{ maxSkew: 1, labelSelector: {} }] }),
    ],
    ['the target', one(), one(), { target: 'grove' }],
    ['the identity', one(), one(), { identity: 'legacy' }],
    ['configured variables', one(), one(), { env: { A: '1' } }],
    ['configured pull secrets', one(), one(), { imagePullSecrets: ['a'] }],
  ] as any) {
    it(`changes with ${title}`, () => assert.notEqual(idOf(after, config), idOf(before)));
  }

  it("changes whenever a worker's pods do", () => {
    const pick = (...values) => fc.constantFrom(undefined, ...values);
    const map = (...keys) => pick({}, ...keys.flatMap(([key, ...values]) => values.map((value) => ({ [key]: value }))));
    const annotations = map(
      [SURGE, '1', '2'],
      ['a', '', 'b'],
      ['nvidia.com/enable-metrics', 'false'],
      ['nvidia.com/dynamo-discovery-backend', 'etcd'],
      ['nvidia.com/dynamo-kube-discovery-mode', 'container'],
      ['nvidia.com/vllm-distributed-executor-backend', 'ray'],
      ['nvidia.com/dynamo-operator-origin-version', '0.9.0'],
      ['nvidia.com/kai-scheduler-queue', 'q'],
    );
    const env = pick(
      [],
      [{ name: 'A' }],
      [{ name: 'A', value: '1' }],
      [{ name: 'A', valueFrom: { configMapKeyRef: { name: 'engine', key: 'a' } } }],
    );
    const choices = {
      type: fc.constantFrom('worker', 'prefill', 'decode'),
      image: fc.constantFrom('r:1.4.0', 'r:1.5.0', 'r:latest'),
      runtimeVersionOverride: pick('1.3.0', '1.5.0'),
      replicas: pick(0, 3),
      minAvailable: pick(2),
      multinode: pick({}, { nodeCount: 3 }),
      sharedMemorySize: pick(0, '8Gi', '1Gi'),
      modelRef: pick({ name: 'a' }, { name: 'b' }),
      globalDynamoNamespace: pick(true, false),
      compilationCache: pick({ pvcName: 'c', mountPath: '/c' }),
      labels: map(['a', 'b'], ['nvidia.com/dynamo-component-type', 'worker']),
      annotations,
      env,
      limits: map(['nvidia.com/gpu', 1, '2']),
      pod: map(['hostIPC', true, false], ['securityContext', {}], ['futureField', {}, 0], ['serviceAccount', 'a']),
      specAnnotations: annotations,
      graphAnnotations: annotations,
      graphEnv: env,
      backendFramework: pick('vllm', 'sglang', 'trtllm'),
      priorityClassName: pick('high'),
      restart: pick({ id: 'a' }),
      experimental: pick({ kvTransferPolicy: { domain: 'zone', labelKey: 'zone' } }),
      peer: fc.constantFrom(frontend(), epp(), frontend({ replicas: 2, main: { command: COMMAND } })),
      data: fc.constantFrom({ a: '1' }, { a: '2' }, { a: '1', b: '1' }),
      name: fc.constantFrom('chat', 'code'),
      namespace: fc.constantFrom('llm', 'lab'),
      target: fc.constantFrom('native', 'grove', 'dcd'),
      config: map(['identity', 'legacy'], ['env', { A: '2' }], ['imagePullSecrets', ['p']], ['deadlineSeconds', 60]),
    };
    function outcome({
      type,
      image,
      env,
      limits,
      specAnnotations,
      graphAnnotations,
      graphEnv,
      backendFramework,
      priorityClassName,
      restart,
      experimental,
      peer,
      data,
      name,
      namespace,
      target,
      config,
      ...fields
    }: any) {
      const main = { image, env, command: ['python3'], args: ['--tensor-parallel-size', '2'], resources: { limits } };
      const spec = {
        annotations: specAnnotations,
        env: graphEnv,
        backendFramework,
        priorityClassName,
        restart,
        experimental,
      };
      const graph = beta([peer, component('W', type, { ...fields, main })], spec, {
        name,
        namespace,
        annotations: graphAnnotations,
      });
      const [compiled] = compile([graph, configMap('engine', data)], { ...config, target }).graphs;
      const { roles, objects }: any = compiled.freeze('00000000');
      const { replicas, progressDeadlineSeconds, runtimeVersionOverride, ...template } = roles.W.workload.spec;
      assert.ok(podsOf(roles.W.workload).length > 0);
      return { fingerprint: compiled.fingerprint, rendered: JSON.stringify([template, objects]) };
    }
    const edit = fc.oneof(...Object.entries(choices).map(([key, choice]) => choice.map((value) => ({ [key]: value }))));
    let changes = 0;
    fc.assert(
      fc.property(fc.record(choices), edit, (source, change) => {
        const [before, after] = [outcome(source), outcome({ ...source, ...change })];
        if (before.rendered === after.rendered) return;
        changes += 1;
        assert.notEqual(before.fingerprint, after.fingerprint);
      }),
      { seed: 1, numRuns: 600 },
    );
    assert.ok(changes > 200, `only ${changes} edits changed a pod`);
  });
});

describe('quantities', () => {
  it('have one spelling for each amount', () => {
    for (const [canonical, ...others] of [
      ['1', 1, '1000m', '1.0', '+1', '1e0', '01'],
      ['500m', 0.5, '.5', '5e-1'],
      ['1Gi', '1024Mi', 1073741824, '1048576Ki'],
      ['1536Mi', '1.5Gi'],
      ['2G', '2000M', '2e9', '1953125Ki'],
      ['0', '0Gi', '0.0'],
      ['1n', '0.0000000001'],
      ['1k', 1000],
    ]) {
      for (const each of [canonical, ...others]) assert.equal(canonicalQuantity(each), canonical, String(each));
    }
  });

  it('refuse what Kubernetes would', () => {
    for (const text of ['', '.', 'Gi', '1GB', '1 Gi', '-1', '1K', '${GPUS}'])
      assert.equal(canonicalQuantity(text), undefined, text);
  });
});

describe('the runtime version (dynamo 3.3)', () => {
  it("comes from the image's tag", () => {
    for (const image of [
      'r:1.5.0',
      'r:v1.5.0',
      'r:V1.5.0',
      'r:1.5.0-rc.1',
      'r:1.5.0-cuda13',
      'r:1.5.0@sha256:ab',
      'host:5000/r:1.5.0',
    ]) {
      assert.equal(resolveRuntimeVersion(image), '1.5.0', image);
    }
  });

  it('is unresolved where the tag is not a version', () => {
    for (const image of [
      'r',
      '1.5.0',
      'host:5000/r',
      'r@sha256:ab',
      'r:latest',
      'r:1.5',
      'r:01.5.0',
      'r:1.5.0rc1',
      'r:1.5.0.post1',
      'r:1.5.0-a_b',
      '${IMAGE}',
    ]) {
      assert.equal(resolveRuntimeVersion(image), undefined, image);
    }
  });

  it('is the override where there is one', () => assert.equal(resolveRuntimeVersion('r:1.5.0', '1.4.0'), '1.4.0'));
});
