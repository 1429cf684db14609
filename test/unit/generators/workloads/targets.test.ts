import assert from 'node:assert/strict';
import { Generation } from '../../../../generators/ledger/ledger.js';
import { dropOrderOf } from '../../../../generators/project/rollout.js';
import {
  alpha,
  beta,
  component,
  configMap,
  envOf,
  epp,
  frontend,
  IMAGE,
  podsOf,
  render,
  service,
  SURGE,
  worker,
  workerPodOf,
} from '../../../support/graphs.js';

const TARGETS = ['native', 'grove', 'dcd'];
const label = (name) => `nvidia.com/dynamo-${name}`;
const matches = (selector, labels) => Object.entries(selector).every(([key, value]) => labels[key] === value);
const nameOf = ({ kind, metadata }) => `${kind}/${metadata.name}`;

function disaggregated({ name = 'chat', image = IMAGE, global = false, peers = [] as any[] } = {}) {
  const main = {
    image,
    command: ['python3', '-m', 'dynamo.vllm'],
    args: ['--tensor-parallel-size', '16'],
    envFrom: [{ configMapRef: { name: 'engine' } }],
    resources: { limits: { 'nvidia.com/gpu': 8 } },
  };
  const fields = { main, globalDynamoNamespace: global };
  const components = [
    frontend({ globalDynamoNamespace: global }),
    component('Prefill', 'prefill', fields),
    component('Decode', 'decode', { ...fields, multinode: { nodeCount: 2 } }),
    ...peers,
  ];
  return [beta(components, {}, { name }), configMap('engine', { A: '1' })];
}

describe('Services', () => {
  for (const identity of ['native', 'legacy']) {
    for (const target of ['native', 'grove']) {
      it(`select exactly their own pods on ${target} with the ${identity} identity`, () => {
        // Two generations, the same graph on another target, and two more graphs in the global Dynamo namespace.
        const renders = [
          render(disaggregated({ peers: [epp()] }), { target, identity }),
          render(disaggregated({ image: 'r:1.4.1' }), { target, identity }),
          render(disaggregated(), { target: 'dcd', identity }),
          render(disaggregated({ name: 'a', global: true }), { target, identity }),
          render(disaggregated({ name: 'b', global: true }), { target, identity }),
        ];
        const objects = [
          ...new Map(
            [
              ...renders.flatMap(({ generation, workloads }) => [...generation.objects, ...workloads]),
              ...[0, 3, 4].flatMap((at) => renders[at].shared),
            ].map((object) => [nameOf(object), object]),
          ).values(),
        ];
        const pods = objects.flatMap((owner) => podsOf(owner).map(({ labels }, at) => ({ labels, owner, at })));
        const services = objects.filter(({ kind }) => kind === 'Service');
        assert.equal(services.length, 12);
        for (const { metadata, spec } of services) {
          const isOwn = ({ owner }) =>
            ['graph-deployment-name', 'component', 'worker-hash'].every(
              (key) => owner.metadata.labels[label(key)] === metadata.labels[label(key)],
            );
          const expected = pods.filter((pod) => isOwn(pod) && (pod.owner.kind !== 'LeaderWorkerSet' || pod.at === 0));
          assert.equal(new Set(expected.map(({ owner }) => owner)).size, 1, metadata.name);
          assert.deepEqual(
            pods.filter(({ labels }) => matches(spec.selector, labels)),
            expected,
            metadata.name,
          );
          for (const { owner, at } of expected)
            assert.ok(podsOf(owner)[at].spec.containers[0].ports.some(({ name }) => name === spec.ports[0].targetPort));
        }
      });
    }

    it(`that the DCD controller makes select their component with the ${identity} identity (dynamo 6.2)`, () => {
      const { ofKind } = render(disaggregated(), { target: 'dcd', identity });
      const dcds = ofKind('DynamoComponentDeployment');
      assert.deepEqual(ofKind('Service'), []);
      for (const dcd of dcds) {
        const type = identity === 'legacy' && dcd.spec.type !== 'frontend' ? 'worker' : dcd.spec.type;
        const selector = {
          [label('component-type')]: type,
          [label('namespace')]: 'llm-chat',
          [label('component')]: dcd.spec.name,
        };
        assert.deepEqual(
          dcds.filter((each) => matches(selector, podsOf(each)[0].labels)),
          [dcd],
        );
      }
    });
  }

  it('are left out for workers under etcd discovery, as is the account', () => {
    const { objects, workloads } = render(
      beta([frontend(), worker()], {}, { annotations: { [label('discovery-backend')]: 'etcd' } }),
    );
    assert.deepEqual(
      objects.map(({ kind }) => kind),
      ['Service', 'Deployment', 'Deployment'],
    );
    const [{ spec, labels }] = podsOf(workloads[0]);
    assert.deepEqual(
      [spec.serviceAccountName, labels[label('discovery-enabled')], envOf(spec.containers[0]).DYN_DISCOVERY_BACKEND],
      [undefined, undefined, undefined],
    );
  });

  it('for a model are the same from every graph, and select its workers', () => {
    const [first, second] = ['a', 'b'].map((name) =>
      render(beta([worker({ modelRef: { name: 'Qwen/Qwen3-8B' } })], {}, { name })),
    );
    const [model, same] = [first, second].map(({ shared }) => shared.find(({ kind }) => kind === 'Service'));
    assert.deepEqual(model, same);
    assert.equal(model.spec.clusterIP, 'None');
    assert.ok(matches(model.spec.selector, podsOf(second.workloads[0])[0].labels));
    assert.ok(first.generation.needs.includes(nameOf(model)));
  });
});

describe('worker identity (dynamo 6.2)', () => {
  const identities = (source, config) =>
    render(source, config)
      .workloads.flatMap(podsOf)
      .map(({ labels }) =>
        ['component-type', 'sub-component-type', 'component-class'].map((key) => labels[label(key)]).join(),
      );

  for (const target of TARGETS) {
    it(`is the same on every pod of a generation on ${target}`, () => {
      const distinct = (source, identity) => [...new Set(identities(source, { target, identity }))];
      assert.deepEqual(distinct(disaggregated(), 'native'), ['decode,decode,', 'prefill,prefill,']);
      assert.deepEqual(distinct(disaggregated(), 'legacy'), ['worker,decode,', 'worker,prefill,']);
      assert.deepEqual(distinct(disaggregated({ peers: [epp()] }), 'legacy'), [
        'worker,decode,worker',
        'worker,prefill,worker',
      ]);
    });
  }

  it('reaches DYN_COMPONENT', () => {
    const source = beta([component('D', 'decode')]);
    assert.equal(envOf(workerPodOf(source).containers[0]).DYN_COMPONENT, 'decode');
    assert.equal(envOf(workerPodOf(source, { identity: 'legacy' }).containers[0]).DYN_COMPONENT, 'worker');
  });

  it('is legacy for a whole graph in which a worker is labelled so', () => {
    const source = beta([
      component('D', 'decode', { labels: { [label('component-type')]: 'worker' } }),
      component('P', 'prefill'),
    ]);
    assert.deepEqual(identities(source, {}), ['worker,decode,', 'worker,prefill,']);
  });

  it('is passed to the operator as a label', () => {
    const config = { target: 'operator', identity: 'legacy' };
    const labels = { [label('component-type')]: 'worker' };
    const { services } = render(
      alpha({ D: service('worker', { subComponentType: 'decode' }), F: service('frontend') }),
      config,
    ).shared[0].spec;
    assert.deepEqual([services.D.extraPodMetadata, services.F.extraPodMetadata], [{ labels }, undefined]);
    assert.deepEqual(
      render(beta([component('D', 'decode')]), config).shared[0].spec.components[0].podTemplate.metadata,
      { labels },
    );
  });
});

describe('a generation', () => {
  it('shares no object with another generation, graph or target, however long its names', () => {
    const long = 'a'.repeat(44);
    const names = TARGETS.flatMap((target) =>
      [{}, { image: 'r:1.4.1' }, { name: `${long}1` }, { name: `${long}2` }].flatMap((fields) => {
        const { generation, workloads } = render(disaggregated(fields), { target });
        return [...generation.objects, ...workloads].map(nameOf);
      }),
    );
    assert.equal(new Set(names).size, names.length);
  });

  it('fits the name limits of LWS and Grove (dynamo 1.3)', () => {
    const source = disaggregated({ name: `${'a'.repeat(30)}.${'b'.repeat(15)}` });
    assert.match(render(source).ofKind('LeaderWorkerSet')[0].metadata.name, /^[-a-z0-9]{1,45}-0$/);
    assert.match(render(source, { target: 'dcd' }).generation.roles.Decode.workload.metadata.name, /^[-a-z0-9]{1,45}$/);
    for (const { metadata, spec } of render(source, { target: 'grove' }).workloads) {
      const { cliques, podCliqueScalingGroups: [group] = [{ name: '' }] } = spec.template;
      assert.match(metadata.name + group.name + cliques[0].name, /^[-a-z0-9]{1,45}$/);
    }
  });

  for (const target of TARGETS) {
    it(`survives the ledger, and can be observed and costed, on ${target}`, () => {
      const { generation, id, workloads } = render(disaggregated(), { target });
      assert.deepEqual(Generation.parse(JSON.parse(JSON.stringify(generation))), generation);
      const shapes = Object.values<any>(generation.roles).map((role) => [
        role.gpus,
        role.podsPerReplica,
        dropOrderOf(role),
      ]);
      assert.deepEqual(shapes, [
        [16, 2, 'highest-index'],
        [8, 1, target === 'grove' ? 'highest-index' : 'unready-first'],
      ]);
      for (const labels of workloads.flatMap((workload) => [
        workload.metadata.labels,
        ...podsOf(workload).map((pod) => pod.labels),
      ])) {
        assert.ok(matches({ [label('graph-deployment-name')]: 'chat', [label('worker-hash')]: id }, labels));
      }
    });

    it(`reads its own copies of ConfigMaps wherever it names them, on ${target}`, () => {
      const uses = (name) => ({
        envFrom: [{ configMapRef: { name } }],
        env: [{ name: 'A', valueFrom: { configMapKeyRef: { name, key: 'a' } } }],
      });
      const volumes = [
        { name: 'a', configMap: { name: 'engine' } },
        {
          name: 'b',
          projected: {
            sources: [
              { configMap: { name: 'engine' } },
              { configMap: { name: 'outside' } },
              { secret: { name: 'engine' } },
            ],
          },
        },
      ];
      const others = ['router', 'logs'].map((name) => ({ name, image: IMAGE, ...uses('engine') }));
      const pod = { volumes, containers: others, initContainers: [{ name: 'init', image: IMAGE, ...uses('engine') }] };
      const main = { ...uses('engine'), volumeMounts: [{ name: 'models', mountPath: '/models' }] };
      const graph = beta([frontend({ main: uses('engine') }), worker({ main, pod, frontendSidecar: 'router' })]);
      const { id, generation, workloads, shared } = render(
        [graph, { ...configMap('engine', { a: '1' }), binaryData: { b: 'AA==' } }],
        { target },
      );
      const copy = generation.objects.find(({ kind }) => kind === 'ConfigMap');
      assert.deepEqual(
        [copy.metadata.name, copy.data, copy.binaryData],
        [`chat-engine-${id}`, { a: '1' }, { b: 'AA==' }],
      );
      assert.equal(JSON.stringify(workloads).split(`"chat-engine-${id}"`).length - 1, 10);
      assert.ok(!JSON.stringify(shared).includes(id));
      const account = 'chat-k8s-service-discovery';
      assert.deepEqual(generation.needs, [
        'ConfigMap/outside',
        'PersistentVolumeClaim/models',
        `Role/${account}-role`,
        `RoleBinding/${account}-binding`,
        'Secret/engine',
        `ServiceAccount/${account}`,
      ]);
    });
  }

  it('counts GPUs as the scheduler does', () => {
    const holding = (name, resource, amount, fields?) => ({
      name,
      image: IMAGE,
      resources: { limits: { [resource]: amount } },
      ...fields,
    });
    const gpusWith = (pod) =>
      render(beta([worker({ main: holding('main', 'nvidia.com/mig-1g.10gb', 2), pod })])).generation.roles.Worker.gpus;
    assert.equal(
      gpusWith({ containers: [holding('a', 'amd.com/gpu', 1), holding('b', 'nvidia.com/gpumem', 4000)] }),
      3,
    );
    assert.equal(gpusWith({ initContainers: [holding('a', 'nvidia.com/gpu', 1)] }), 2);
    assert.equal(gpusWith({ initContainers: [holding('a', 'nvidia.com/gpu', 1, { restartPolicy: 'Always' })] }), 3);
  });
});

describe('a pod (dynamo 6.1)', () => {
  it("takes the user's values over the configuration's, and those over the defaults", () => {
    const livenessProbe = { exec: { command: ['true'] } };
    const main = { image: '${IMAGE}', livenessProbe, env: [{ name: 'A', value: 'own' }] };
    const pod = { futureField: { a: 0 }, securityContext: { runAsUser: 0 }, imagePullSecrets: [{ name: 'own' }] };
    const config = { env: { A: 'configured', DYN_SYSTEM_PORT: '1' }, imagePullSecrets: ['own', 'added'] };
    const {
      containers: [container],
      ...rest
    } = workerPodOf(beta([worker({ main, pod })], { priorityClassName: 'high' }), config);
    const { A, DYN_SYSTEM_PORT } = envOf(container);
    assert.deepEqual(
      [container.image, container.livenessProbe, A, DYN_SYSTEM_PORT],
      ['${IMAGE}', livenessProbe, 'own', '1'],
    );
    assert.deepEqual(
      [rest.futureField, rest.securityContext, rest.priorityClassName],
      [{ a: 0 }, { runAsUser: 0 }, 'high'],
    );
    assert.deepEqual(rest.imagePullSecrets, [{ name: 'own' }, { name: 'added' }]);
  });

  it('adjusts the default probe where its own has no handler', () => {
    for (const target of TARGETS) {
      const [main] = workerPodOf(beta([worker({ main: { startupProbe: { periodSeconds: 60 } } })]), {
        target,
      }).containers;
      assert.deepEqual(main.startupProbe, {
        httpGet: { path: '/live', port: 'system' },
        periodSeconds: 60,
        timeoutSeconds: 5,
        failureThreshold: 720,
      });
    }
  });

  it('mounts claims, the compilation cache and shared memory', () => {
    const volumeMounts = [
      { name: 'models', mountPoint: '/models' },
      { name: 'cache', useAsCompilationCache: true },
    ];
    const pvcs = [
      { name: 'models' },
      { name: 'cache', create: true, size: '1Ti', storageClass: 'fast', volumeAccessMode: 'ReadWriteMany' },
    ];
    const source = (sharedMemory) =>
      alpha({ W: service('worker', { volumeMounts, sharedMemory }) }, { pvcs, backendFramework: 'vllm' });
    const {
      volumes,
      containers: [main],
    } = workerPodOf(source({ size: '2Gi' }));
    assert.deepEqual(
      main.volumeMounts.map(({ mountPath }) => mountPath),
      ['/models', '/root/.cache/vllm', '/dev/shm'],
    );
    assert.deepEqual(
      volumes.map((volume) => volume.persistentVolumeClaim?.claimName ?? volume.emptyDir.sizeLimit),
      ['models', 'cache', '2Gi'],
    );
    assert.equal(envOf(main).VLLM_CACHE_ROOT, '/root/.cache/vllm');
    assert.equal(workerPodOf(source({ disabled: true })).volumes.length, 2);
    assert.deepEqual(
      render(source({}))
        .ofKind('PersistentVolumeClaim')
        .map(({ spec }) => spec),
      [{ accessModes: ['ReadWriteMany'], resources: { requests: { storage: '1Ti' } }, storageClassName: 'fast' }],
    );
  });

  it("gives a frontend sidecar the frontend's defaults and main's mounts, but not the graph's variables", () => {
    const fields = { frontendSidecar: { image: IMAGE }, volumeMounts: [{ name: 'models', mountPoint: '/models' }] };
    const [, sidecar] = workerPodOf(
      alpha({ W: service('worker', fields) }, { envs: [{ name: 'A', value: '1' }] }),
    ).containers;
    const { A, DYN_COMPONENT, DYN_NAMESPACE_PREFIX } = envOf(sidecar);
    assert.deepEqual(
      [sidecar.name, sidecar.args, sidecar.ports[0].containerPort],
      ['sidecar-frontend', ['-m', 'dynamo.frontend'], 8000],
    );
    assert.deepEqual([A, DYN_COMPONENT, DYN_NAMESPACE_PREFIX], [undefined, 'frontend', 'llm-chat']);
    assert.deepEqual(sidecar.volumeMounts, [{ name: 'models', mountPath: '/models' }]);
  });

  it('learns its place in the topology under a KV transfer policy', () => {
    const source = beta([worker()], { experimental: { kvTransferPolicy: { domain: 'zone', labelKey: 'a/zone' } } });
    const { volumes, containers } = workerPodOf(source);
    assert.equal(envOf(containers[0]).DYN_KV_TRANSFER_ENFORCEMENT, 'required');
    assert.deepEqual(volumes[0].downwardAPI.items, [
      { path: 'zone', fieldRef: { fieldPath: "metadata.labels['a/zone']" } },
    ]);
    assert.equal(
      render(source, { target: 'dcd' }).workloads[0].metadata.annotations['nvidia.com/topology-label-key'],
      'a/zone',
    );
  });
});

describe('shared objects', () => {
  it('update a frontend within its own budgets, and wait as long as a step may', () => {
    const [{ spec }] = render(beta([frontend({ replicas: 3, annotations: { [SURGE]: '2' } })]), {
      deadlineSeconds: 9000,
    }).ofKind('Deployment');
    assert.deepEqual(
      [spec.replicas, spec.progressDeadlineSeconds, spec.strategy.rollingUpdate],
      [3, 9000, { maxSurge: 2, maxUnavailable: '25%' }],
    );
  });

  it('route an ingress to the frontend', () => {
    const route = (ingress, kind) =>
      render(alpha({ F: service('frontend', { ingress: { enabled: true, ...ingress } }) })).ofKind(kind)[0].spec;
    const { rules, tls } = route(
      { host: 'chat', hostPrefix: 'eu-', hostSuffix: 'example.com', tls: { secretName: 'tls' } },
      'Ingress',
    );
    assert.deepEqual(tls, [{ hosts: ['eu-chat.example.com'], secretName: 'tls' }]);
    assert.deepEqual(rules[0].http.paths[0].backend.service, { name: 'chat-f', port: { number: 8000 } });
    assert.equal(route({ host: 'chat.example.com' }, 'Ingress').rules[0].host, 'chat.example.com');
    const { hosts, gateways } = route(
      { host: 'chat', useVirtualService: true, virtualServiceGateway: 'edge' },
      'VirtualService',
    );
    assert.deepEqual([hosts, gateways], [['chat.local'], ['edge']]);
  });

  for (const target of TARGETS) {
    it(`give an EPP its pool, configuration and account on ${target}`, () => {
      const { ofKind, shared, workloads } = render(disaggregated({ peers: [epp()] }), { target });
      const [pool] = ofKind('InferencePool');
      const picker = shared.find(
        (object) => object.metadata.name === pool.spec.endpointPickerRef.name && podsOf(object).length > 0,
      );
      const [{ spec: pod, labels }] = podsOf(picker);
      assert.ok(workloads.flatMap(podsOf).every((each) => matches(pool.spec.selector.matchLabels, each.labels)));
      assert.ok(!matches(pool.spec.selector.matchLabels, labels));
      assert.deepEqual(pod.containers[0].args.slice(0, 4), [
        '--pool-name',
        pool.metadata.name,
        '--pool-namespace',
        'llm',
      ]);
      const { name, items } = pod.volumes[0].configMap;
      const config = JSON.parse(shared.find(({ metadata }) => metadata.name === name).data[items[0].key]);
      assert.deepEqual([config.kind, config.plugins], ['EndpointPickerConfig', [{ type: 'kv' }]]);
      assert.ok(ofKind('RoleBinding').some(({ subjects }) => subjects[0].name === pod.serviceAccountName));
    });
  }

  it('start the native EPP with no flags', () => {
    const [deployment] = render(beta([epp({ eppConfig: undefined, runtimeVersionOverride: '1.5.0' })])).ofKind(
      'Deployment',
    );
    assert.equal(podsOf(deployment)[0].spec.containers[0].args, undefined);
  });
});

describe('the dcd target (dynamo 5)', () => {
  it('supplies what the controller would take from a parent DGD', () => {
    const sidecar = { frontendSidecar: 'router', pod: { containers: [{ name: 'router', image: IMAGE }] } };
    const source = beta([frontend(), worker({ ...sidecar, multinode: {} })], { backendFramework: 'vllm' });
    const {
      workloads: [{ metadata, spec }],
      generation,
      ofKind,
    } = render(source, { target: 'dcd' });
    const identity = { DYN_NAMESPACE: 'llm-chat', DYN_PARENT_DGD_K8S_NAME: 'chat' };
    const routing = { ...identity, DYN_NAMESPACE_PREFIX: 'llm-chat' };
    assert.deepEqual(spec.podTemplate.spec.containers.map(envOf), [identity, routing]);
    assert.deepEqual(ofKind('DynamoComponentDeployment')[0].spec.podTemplate.spec.containers.map(envOf), [routing]);
    assert.equal(spec.podTemplate.spec.serviceAccountName, ofKind('ServiceAccount')[0].metadata.name);
    assert.deepEqual(spec.podTemplate.metadata.annotations, { 'nvidia.com/vllm-distributed-executor-backend': 'mp' });
    assert.deepEqual(generation.objects.map(nameOf), [`ConfigMap/${metadata.name}-wait-leader-script`]);
  });
});

describe('the grove target', () => {
  it('passes on the queue, priority and topology', () => {
    const spec = { priorityClassName: 'high', topologyConstraint: { clusterTopologyName: 'dc' } };
    const source = beta([worker({ topologyConstraint: { packDomain: 'rack' } })], spec, {
      annotations: { 'nvidia.com/kai-scheduler-queue': 'q' },
    });
    const [workload] = render(source, { target: 'grove' }).workloads;
    const [pod] = podsOf(workload);
    assert.deepEqual(workload.spec.template.topologyConstraint, { topologyName: 'dc', pack: { required: 'rack' } });
    assert.deepEqual(
      [workload.spec.template.priorityClassName, pod.spec.schedulerName, pod.labels['kai.scheduler/queue']],
      ['high', 'kai-scheduler', 'q'],
    );
  });
});

describe('the operator target', () => {
  it('emits the DGD alone, less what the cluster wrote, with amounts as text', () => {
    const written = (gpu) =>
      alpha(
        { W: service('worker', { resources: { limits: { gpu } }, scalingAdapter: {} }) },
        {},
        { annotations: { a: 'b' } },
      );
    const live = { ...written(1), status: { state: 'successful' } };
    Object.assign(live.metadata, { uid: 'u', finalizers: ['nvidia.com/finalizer'] });
    live.metadata.annotations['nvidia.com/current-worker-hash-v2'] = '0a1b2c3d';
    assert.deepEqual(render(live, { target: 'operator' }).objects, [written('1')]);
  });
});
