import assert from 'node:assert/strict';
import {
  alpha,
  assertOne,
  compile,
  configMap,
  envOf,
  idOf,
  podsOf,
  render,
  service,
  worker,
  workerPodOf,
} from '../../../support/graphs.js';
import {
  ENGINE,
  gpus,
  OWN_MP_FLAGS,
  recent,
  recentFrontend,
  recentWorker,
  SIDECAR,
  sidecarWorker,
  withRoles,
} from '../../../support/recent-graphs.js';

const probesOf = (container) => Object.keys(container).filter((key) => key.endsWith('Probe'));

describe('sidecar mode', () => {
  for (const target of ['native', 'grove']) {
    it(`gives Dynamo's defaults to the sidecar, and none to the engine, on ${target}`, () => {
      const { workloads, id, warnings } = render(recent([recentFrontend(), sidecarWorker()]), { target });
      const { containers, initContainers } = podsOf(workloads[0])[0].spec;
      const { env, ...sidecar } = initContainers[0];
      const probe = (path, periodSeconds, timeoutSeconds, failureThreshold) => ({
        httpGet: { path, port: 'system' },
        ...{ periodSeconds, timeoutSeconds, failureThreshold },
      });
      assert.deepEqual(warnings, []);
      assert.deepEqual(sidecar, {
        ...SIDECAR,
        ports: [{ name: 'system', containerPort: 9090, protocol: 'TCP' }],
        startupProbe: probe('/live', 2, 1, 30),
        livenessProbe: probe('/live', 5, 4, 3),
        readinessProbe: probe('/health', 5, 4, 3),
      });
      const { POD_NAME, POD_NAMESPACE, POD_UID, ...variables } = envOf({ env });
      assert.deepEqual(variables, {
        DYN_COMPONENT: 'worker',
        DYN_DISCOVERY_BACKEND: 'kubernetes',
        DYN_NAMESPACE: 'llm-chat',
        DYN_NAMESPACE_WORKER_SUFFIX: id,
        DYN_PARENT_DGD_K8S_NAME: 'chat',
        DYN_PARENT_DGD_K8S_NAMESPACE: 'llm',
        DYN_SYSTEM_ENABLED: 'true',
        DYN_SYSTEM_PORT: '9090',
      });
      const volumeMounts = [{ name: 'shared-memory', mountPath: '/dev/shm' }];
      assert.deepEqual(containers, [{ name: 'main', ...ENGINE, resources: gpus('1'), volumeMounts }]);
    });
  }

  it("gives the graph's variables to both, and each its own", () => {
    const env = [
      { name: 'BOTH', value: 'graph' },
      { name: 'KEY', valueFrom: { configMapKeyRef: { name: 'engine', key: 'a' } } },
    ];
    const own = sidecarWorker({ env: [{ name: 'S', value: '1' }] }, { env: [{ name: 'BOTH', value: 'main' }] });
    const { workloads, id } = render([recent(own, { env }), configMap('engine', { a: '1' })], { env: { ALL: '1' } });
    const { containers, initContainers } = podsOf(workloads[0])[0].spec;
    const KEY = { configMapKeyRef: { name: `chat-engine-${id}`, key: 'a' } };
    const inSidecar = envOf(initContainers[0]);
    assert.deepEqual(envOf(containers[0]), { ALL: '1', BOTH: 'main', KEY });
    assert.deepEqual([inSidecar.ALL, inSidecar.BOTH, inSidecar.KEY, inSidecar.S], ['1', 'graph', KEY, '1']);
  });

  it('tells the sidecar its graph on dcd, and its place under a KV transfer policy', () => {
    const { containers, initContainers } = workerPodOf(recent(sidecarWorker()), { target: 'dcd' });
    assert.equal(containers[0].env, undefined);
    assert.deepEqual(envOf(initContainers[0]), { DYN_NAMESPACE: 'llm-chat', DYN_PARENT_DGD_K8S_NAME: 'chat' });
    const experimental = { kvTransferPolicy: { domain: 'zone', labelKey: 'zone' } };
    const pod = workerPodOf(recent(sidecarWorker(), { experimental }));
    assert.deepEqual([envOf(pod.initContainers[0]).DYN_KV_TRANSFER_DOMAIN, pod.containers[0].env], ['zone', undefined]);
  });

  it('is read from v1alpha1 too', () => {
    const extraPodSpec = { mainContainer: ENGINE, initContainers: [SIDECAR] };
    const { initContainers } = workerPodOf(alpha({ W: service('worker', { extraPodSpec }) }));
    assert.equal(envOf(initContainers[0]).DYN_NAMESPACE, 'llm-chat');
  });

  it("takes the runtime version from the sidecar's image", () => {
    const source = (image) => recent(sidecarWorker({ image }, { image: 'engine:nightly' }));
    assert.deepEqual(render(source('s:1.7.0'), { target: 'operator' }).warnings, []);
    assertOne(render(source('s:latest'), { target: 'operator' }).warnings, /initContainers: the tag of s:latest/);
  });

  it('leaves alone, with a warning, another init container of that name', () => {
    for (const [fields, main] of [
      [{ restartPolicy: undefined }, { args: ['./start.sh'] }],
      [{}, { command: ['python3', '-m', 'dynamo.vllm'] }],
    ]) {
      const source = recent(sidecarWorker(fields, main));
      const { containers, initContainers } = workerPodOf(source);
      assert.deepEqual([envOf(containers[0]).DYN_NAMESPACE, initContainers[0].env], ['llm-chat', undefined]);
      assertOne(render(source).warnings, /initContainers: .*or rename it/);
    }
  });

  it('needs roles on several nodes', () =>
    assertOne(compile(recent(sidecarWorker({}, {}, { multinode: {} }))).errors, /in sidecar mode .*podTemplate each/));
});

describe('roles', () => {
  const named = (leader = {}, follower = {}) => [
    { name: 'leader', ...leader },
    { name: 'worker', ...follower },
  ];
  const multinode = (fields?) => recent(recentWorker({ args: ['-tp', '2'] }, { multinode: {}, ...fields }));
  const leader = recentWorker({ args: OWN_MP_FLAGS }, { labels: { part: 'head' } });
  const follower = recentWorker(
    { args: [...OWN_MP_FLAGS, '--headless'], resources: gpus(4), envFrom: [{ configMapRef: { name: 'engine' } }] },
    { labels: { part: 'tail' }, pod: { nodeSelector: { pool: 'b' } } },
  );

  it('change nothing where they are only named', () => {
    for (const target of ['native', 'grove', 'dcd', 'operator']) {
      assert.equal(idOf(multinode({ roles: named({ replicas: 1 }) }), { target }), idOf(multinode(), { target }));
    }
    const inAlpha = (roles?) => alpha({ W: service('worker', { multinode: {}, roles }) });
    assert.equal(idOf(inAlpha(named())), idOf(inAlpha()));
  });

  for (const target of ['native', 'grove']) {
    it(`each get their own pod, with no flag but vLLM's port, on ${target}`, () => {
      const source = [recent(withRoles(leader, follower)), configMap('engine', { A: '1' })];
      const { workloads, generation, id, warnings, ofKind } = render(source, { target });
      const [head, tail] = podsOf(workloads[0]);
      const [first, other] = [head.spec.containers[0], tail.spec.containers[0]];
      assert.deepEqual(warnings, []);
      assert.deepEqual([head.labels.part, tail.labels.part], ['head', 'tail']);
      assert.deepEqual([head.spec.nodeSelector, tail.spec.nodeSelector], [undefined, { pool: 'b' }]);
      assert.deepEqual(first.args, [...OWN_MP_FLAGS, '--master-port', '29500']);
      assert.deepEqual(other.args, [...OWN_MP_FLAGS, '--headless', '--master-port', '29500']);
      assert.deepEqual([envOf(first).DYNAMO_RANK, envOf(other).DYN_NAMESPACE_WORKER_SUFFIX], ['0', id]);
      assert.deepEqual([probesOf(first).length, probesOf(other).length], [3, 0]);
      assert.equal(other.envFrom[0].configMapRef.name, `chat-engine-${id}`);
      assert.ok(ofKind('ConfigMap').some(({ metadata }) => metadata.name === tail.spec.volumes.at(-1).configMap.name));
      assert.deepEqual([generation.roles.Worker.gpus, generation.roles.Worker.podsPerReplica], [9, 3]);
    });
  }

  it('start a generation with an edit to either template', () => {
    const edited = recentWorker({ args: ['--other'] });
    const sources = [withRoles(leader, follower), withRoles(edited, follower), withRoles(leader, edited)];
    for (const target of ['native', 'operator'])
      assert.equal(new Set(sources.map((each) => idOf(recent(each), { target }))).size, 3);
  });

  it("wait on a port of their own, and keep their commands beside TensorRT-LLM's key", () => {
    const ported = recentWorker({ args: [...OWN_MP_FLAGS, '--master-port=1234'] });
    const [, tail] = podsOf(render(recent(withRoles(ported, ported))).workloads[0]);
    assert.match(tail.spec.initContainers[0].args[0], /LEADER_PORT=1234\n/);
    assert.equal(tail.spec.containers[0].args.at(-1), '--master-port=1234');
    const own = (program) => recentWorker({ command: [program] });
    const { workloads } = render(recent(withRoles(own('mpirun'), own('sshd')), { backendFramework: 'trtllm' }));
    const mains = podsOf(workloads[0]).map(({ spec }) => spec.containers[0]);
    assert.deepEqual(
      mains.map(({ command, volumeMounts }) => `${command} ${volumeMounts.at(-1).mountPath}`),
      ['mpirun /ssh-pk', 'sshd /ssh-pk'],
    );
    assert.equal(mains[1].readinessProbe.tcpSocket.port, 2222);
  });

  it('may have a sidecar on the leader alone, or on every node, which the Service then selects', () => {
    const readinessProbe = { grpc: { port: 30001 } };
    const engine = worker({ main: { ...ENGINE, readinessProbe } });
    const alone = render(recent(withRoles(sidecarWorker(), engine)));
    const [, { spec }] = podsOf(alone.workloads[0]);
    assert.deepEqual(alone.warnings, []);
    assert.deepEqual(Object.keys(envOf(spec.containers[0])), ['DYNAMO_LEADER_ADDRESS', 'DYNAMO_RANK']);
    assert.deepEqual([spec.initContainers, spec.containers[0].command], [undefined, undefined]);
    assert.deepEqual(spec.containers[0].readinessProbe, readinessProbe);
    assert.equal(alone.ofKind('Service')[0].spec.selector.role, 'leader');
    const everywhere = render(recent(withRoles(sidecarWorker(), sidecarWorker())));
    assert.equal(envOf(podsOf(everywhere.workloads[0])[1].spec.initContainers[0]).DYN_NAMESPACE, 'llm-chat');
    assert.equal(everywhere.ofKind('Service')[0].spec.selector.role, undefined);
  });

  const templated = withRoles(leader, leader);
  for (const [title, source, error, config] of [
    ['on one node', recent(recentWorker({}, { roles: named() })), /roles: only a multinode component/],
    ['under other names', multinode({ roles: named({ name: 'head' }) }), /one named leader and one named worker/],
    ['with a wrong count', multinode({ roles: named({}, { replicas: 2 }) }), /roles\[1\].replicas: .*write 1/],
    ['with one template', recent(withRoles(leader, {})), /roles\[0\].podTemplate: missing/],
    [
      "beside the component's template",
      recent({ ...leader, ...templated, podTemplate: leader.podTemplate }),
      /podTemplate: cannot stand beside/,
    ],
    ['with no image', recent(withRoles(leader, recentWorker({ image: undefined }))), /roles\[0\].*image: missing/],
    ['with half a GPU', recent(withRoles(leader, recentWorker({ resources: gpus(0.5) }))), /whole number/],
    ['with templates on dcd', recent(templated), /roles: the dcd target/, { target: 'dcd' }],
  ] as any) {
    it(`are refused ${title}`, () => assertOne(compile(source, config).errors, error));
  }
});
