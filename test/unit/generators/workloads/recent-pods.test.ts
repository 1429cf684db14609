import assert from 'node:assert/strict';
import { declaredModels } from '../../../../generators/graph/launch-flags.js';
import { assertOne, compile, envOf, epp, podsOf, render, workerPodOf } from '../../../support/graphs.js';
import {
  claimingWorker,
  claimTemplate,
  ELASTIC,
  gpus,
  POD_INDEX,
  RECENT,
  recent,
  recentFrontend,
  recentWorker,
  rustEpp,
  VLLM,
} from '../../../support/recent-graphs.js';

const mainBeside = (component, peer = recentWorker(), config?) =>
  podsOf(render(recent([component, peer]), config).shared.find(({ kind }) => kind === 'Deployment'))[0].spec
    .containers[0];
const leaderLineOf = (source) => {
  const { command, args = [] } = workerPodOf(source).containers[0];
  return [...command, ...args].join(' ');
};

describe('a frontend', () => {
  for (const [command, tag, keeps] of [
    [['python3', '-m', 'dynamo.frontend'], '1.3.0', false],
    [['python3', '-m', 'dynamo.frontend', '--router-mode', 'kv'], '1.7.0', false],
    [['/start.sh'], '1.6.0', false],
    [['/start.sh'], '1.5.0', true],
    [['/opt/venv/bin/python', '-u'], '1.7.0', true],
  ] as const) {
    it(`of ${tag} that runs ${command.join(' ')} gets ${keeps ? 'the' : 'no'} default arguments, as a sidecar too`, () => {
      const own = { image: `r:${tag}`, command };
      const sidecar = { frontendSidecar: 'router', pod: { containers: [{ name: 'router', ...own }] } };
      const expected = keeps ? ['-m', 'dynamo.frontend'] : undefined;
      assert.deepEqual(mainBeside(recentFrontend(own)).args, expected);
      assert.deepEqual(workerPodOf(recent(recentWorker({}, sidecar))).containers[1].args, expected);
    });
  }

  const isStrict = (container) => envOf(container).DYN_NAMESPACE_PREFIX_STRICT === 'true';

  it('matches its own generations strictly, and has a startup probe, from 1.6 on', () => {
    const [old, fresh] = ['r:1.5.9', 'r:1.6.0'].map((image) => mainBeside(recentFrontend({ image })));
    assert.deepEqual([isStrict(old), old.startupProbe, isStrict(fresh)], [false, undefined, true]);
    assert.deepEqual(fresh.startupProbe, {
      httpGet: { path: '/live', port: 'http' },
      ...{ periodSeconds: 10, timeoutSeconds: 1, failureThreshold: 30 },
    });
  });

  it("as a sidecar goes by its own image's version", () => {
    const sidecarOf = (image) =>
      workerPodOf(recent(recentWorker({}, { frontendSidecar: 'r', pod: { containers: [{ name: 'r', image }] } })))
        .containers[1];
    assert.deepEqual(['r:1.5.0', 'r:latest', RECENT].map(sidecarOf).map(isStrict), [false, false, true]);
  });

  it('keeps the workers that it finds through scopes that the source chooses', () => {
    const set = (name) => ({ env: [{ name, value: 'llm' }] });
    for (const main of [
      mainBeside(recentFrontend(set('DYN_NAMESPACE_PREFIX'))),
      mainBeside(recentFrontend({ args: ['-m', 'dynamo.frontend', '--namespace-prefix', 'llm'] })),
      mainBeside(recentFrontend(), recentWorker(set('DYN_NAMESPACE_WORKER_SUFFIX'))),
      mainBeside(recentFrontend(), recentWorker(), { env: { DYN_NAMESPACE_PREFIX: 'llm' } }),
    ])
      assert.equal(isStrict(main), false);
  });

  it('is joined by a Rust EPP with a home, of which there may be several', () => {
    const main = mainBeside(rustEpp({ replicas: 2 }));
    assert.deepEqual([envOf(main).HOME, isStrict(main)], ['/home/dynamo', true]);
    assert.equal(envOf(mainBeside(epp())).HOME, undefined);
    assertOne(compile(recent(epp({ replicas: 2 }))).errors, /replicas: .*write 1/);
  });
});

describe('the rank variables', () => {
  const ranksOf = (main, target) =>
    podsOf(render(recent(recentWorker(main, { multinode: {} })), { target }).workloads[0]).map(
      ({ spec }) => envOf(spec.containers[0]).DYNAMO_RANK,
    );

  it('are set from 1.6 on, and before that where they are used', () => {
    assert.deepEqual(ranksOf({}, 'native'), ['0', '$(LWS_WORKER_INDEX)']);
    assert.deepEqual(ranksOf({}, 'grove'), ['0', '$(GROVE_PCSG_POD_INDEX)']);
    assert.deepEqual(ranksOf({}, 'dcd'), ['$(LWS_WORKER_INDEX)']);
    assert.deepEqual(ranksOf({ image: 'r:1.5.0' }, 'native'), [undefined, undefined]);
    assert.equal(ranksOf({ image: 'r:1.3.0', args: ['$(DYNAMO_RANK)'] }, 'native')[0], '0');
  });

  it("give way to the source's own, and are not set on one node", () => {
    assert.deepEqual(ranksOf({ env: [{ name: 'DYNAMO_RANK', value: '7' }] }, 'native'), ['7', '7']);
    assert.equal(envOf(workerPodOf(recent(recentWorker())).containers[0]).DYNAMO_RANK, undefined);
  });
});

describe("vLLM's sizes", () => {
  const onTwoNodes = (main) => recent(recentWorker({ resources: gpus(8), ...main }, { multinode: {} }));
  const inScript = (script, fields?) => onTwoNodes({ command: ['sh', '-c'], args: [script], ...fields });
  const RUN = VLLM.join(' ');
  const SIXTEEN = { env: [{ name: 'TP', value: '16' }] };

  for (const [title, source] of [
    ...[
      '--tensor-parallel-size=16',
      '--tensor_parallel_size 16',
      '--tensor-parallel 16',
      '-tp 16',
      '-tp=16',
      '-tp 1 --tensor-parallel-size 16',
      '-tp 8 -pp 2',
    ].map((flags) => [flags, onTwoNodes({ args: flags.split(' ') })]),
    ['a variable that the kubelet expands', onTwoNodes({ args: ['-tp', '$(TP)'], ...SIXTEEN })],
    ['a variable that the shell expands', inScript(`${RUN} -tp "\${TP}"`, SIXTEEN)],
    ["the script's own variables", inScript(`export TP=16; ARGS="-tp $TP"; ${RUN} $ARGS;`)],
    ["a function's arguments", inScript(`go() { ${RUN} "$@"; }; go -tp 16`)],
    ['a launch beside a comment and an echo', inScript(`${RUN} -tp 16 # -tp 1\necho -tp 1`)],
  ] as any) {
    it(`are read from ${title}`, () => {
      assert.match(leaderLineOf(source), / --nnodes 2 /);
      assert.deepEqual(render(source).warnings, []);
    });
  }

  it('are those given last', () =>
    assert.doesNotMatch(leaderLineOf(onTwoNodes({ args: ['-tp', '16', '-tp', '8'] })), /nnodes/));

  it('give each node the data-parallel ranks that fit, and are warned of where the nodes are too few', () => {
    const source = (ranks) => onTwoNodes({ args: ['--tensor-parallel-size=4', '--data-parallel-size', ranks] });
    assert.match(leaderLineOf(source('4')), /--data-parallel-size-local 2 /);
    assert.deepEqual(render(source('4')).warnings, []);
    assertOne(render(source('16')).warnings, /need 64 GPUs, and its nodes have 16/);
  });

  it('are warned of where one cannot be read, even if flags are added', () =>
    assertOne(render(inScript(`${RUN} -tp $(nproc) -dp 16`)).warnings, /take --tensor-parallel-size for 1/));

  it('are warned of on dcd in a spelling that an older operator misreads', () => {
    const on = (image) => render(onTwoNodes({ image, args: ['-tp', '16'] }), { target: 'dcd' }).warnings;
    assertOne(on('r:1.4.0'), /write "--tensor-parallel-size 16"/);
    assert.deepEqual(on(RECENT), []);
  });

  for (const script of [
    `if [ $DYNAMO_RANK != 0 ]; then H=--headless; fi; ${RUN} -tp=16 --node-rank $DYNAMO_RANK --master-addr a $H`,
    `ray start --head; ${RUN} -tp=16 --distributed-executor-backend ray`,
    `${RUN} -dp=16 -dpl 8 --data-parallel-start-rank $START --data-parallel-address a`,
  ]) {
    it(`add nothing to a script that joins the nodes itself: ${script.slice(0, 30)}`, () => {
      const { workloads, warnings } = render(inScript(script));
      const [, { spec }] = podsOf(workloads[0]);
      assert.deepEqual([spec.containers[0].args, spec.initContainers, warnings], [[script], undefined, []]);
    });
  }

  const devices = (deviceClassName, count, name = 'gpus') => ({ name, exactly: { deviceClassName, count } });

  it('are set against the GPUs of a claim', () => {
    const withClaim = (args, claim?) => [
      recent(claimingWorker(args, claim)),
      claimTemplate(
        devices('gpu.nvidia.com', 4),
        devices('gpu.nvidia.com', 2, 'spare'),
        devices('rdma.example.com', 8, 'nics'),
      ),
    ];
    assert.match(leaderLineOf(withClaim(['-tp', '8'])), / --nnodes 2 /);
    assert.match(leaderLineOf(withClaim(['-dp', '12'])), /size-local 6 /);
    assert.match(leaderLineOf(withClaim(['-dp', '8'], { request: 'gpus' })), /size-local 4 /);
  });

  it('are warned of where the source does not count the claim', () => {
    const all = claimTemplate({ name: 'gpus', exactly: { deviceClassName: 'gpu.nvidia.com', allocationMode: 'All' } });
    for (const others of [[], [all]])
      assertOne(render([recent(claimingWorker(['-tp', '8'])), ...others]).warnings, /add the ResourceClaimTemplate/);
  });
});

describe("a worker's model names", () => {
  const modelsOf = (main) => declaredModels(render(recent(recentWorker(main))).graph.workerSource);

  it('are those of its launch, as the shell would pass them', () => {
    const script =
      'N=chat; echo --model other\nhf download --model cached\npython3 -m dynamo.vllm --served_model_name=$N "b c" | tee log';
    assert.deepEqual(modelsOf({ command: ['bash', '-c'], args: [script] }), ['b c', 'chat']);
    assert.deepEqual(modelsOf({ args: ['--model', '$(M)'], env: [{ name: 'M', value: 'a/b' }] }), ['a/b']);
    assert.deepEqual(modelsOf({ command: undefined, args: ['--model', 'a'] }), ['a']);
  });
});

describe('a worker of one pod', () => {
  it('heads a Ray cluster, with a headless Service, for elastic expert parallelism from 1.5 on', () => {
    for (const target of ['native', 'grove']) {
      const { workloads, ofKind, id } = render(recent(recentWorker({ args: ELASTIC })), { target });
      const [{ spec: pod, labels }] = podsOf(workloads[0]);
      const { POD_IP, VLLM_DP_MASTER_IP } = envOf(pod.containers[0]);
      const { metadata, spec } = ofKind('Service')[1];
      assert.deepEqual([POD_IP, VLLM_DP_MASTER_IP], Array(2).fill({ fieldRef: { fieldPath: 'status.podIP' } }));
      assert.deepEqual(
        [metadata.name, spec.clusterIP, spec.publishNotReadyAddresses],
        [`chat-worker-${id}-ray`, 'None', true],
      );
      assert.deepEqual({ ...labels, ...spec.selector }, labels);
    }
    for (const main of [
      { args: ELASTIC, image: 'r:1.4.0' },
      { args: ['--enable-elastic-ep'] },
      { args: [...ELASTIC, '--no-enable-elastic-ep'] },
    ])
      assert.doesNotMatch(leaderLineOf(recent(recentWorker(main))), /ray start/);
  });

  it("reads its replica's index on Grove, and is refused elsewhere if its command needs one", () => {
    const source = (args) => recent(recentWorker({ args, env: [{ name: 'INDEX', valueFrom: POD_INDEX }] }));
    const { fieldRef } = envOf(workerPodOf(source(['$(INDEX)']), { target: 'grove' }).containers[0]).INDEX;
    assert.equal(fieldRef.fieldPath, "metadata.labels['grove.io/podcliqueset-replica-index']");
    assertOne(compile(source(['$(INDEX)'])).errors, /env: INDEX would be empty.*target: grove/);
    for (const args of [[], ['${INDEX:-0}']]) assertOne(render(source(args)).warnings, /INDEX would be empty/);
  });

  it('has no ports if it asks for none, from 1.6 on, and is then reached by number', () => {
    const { workloads, ofKind } = render(recent(recentWorker({ ports: [] })));
    const [main] = podsOf(workloads[0])[0].spec.containers;
    assert.deepEqual([main.ports, main.readinessProbe.httpGet.port], [undefined, 9090]);
    assert.equal(ofKind('Service')[0].spec.ports[0].targetPort, 9090);
    assert.equal(workerPodOf(recent(recentWorker({ ports: [], image: 'r:1.5.0' }))).containers[0].ports.length, 2);
  });
});

describe("TensorRT-LLM's nodes", () => {
  it('use the key that the source mounts', () => {
    const own = recentWorker(
      { command: ['python3', '-m', 'dynamo.trtllm'], volumeMounts: [{ name: 'key', mountPath: '/ssh-pk' }] },
      { multinode: {}, pod: { volumes: [{ name: 'key', secret: { secretName: 'chat-ssh' } }] } },
    );
    const { generation, warnings } = render(recent(own, { backendFramework: 'trtllm' }));
    assert.deepEqual(
      [generation.needs.filter((need) => need.startsWith('Secret')), warnings],
      [['Secret/chat-ssh'], []],
    );
  });
});

describe('a Dynamo namespace over 63 characters', () => {
  const source = (last) =>
    recent([recentFrontend(), recentWorker()], {}, { namespace: 'n'.repeat(40), name: 'g'.repeat(29) + last });

  it('is shortened alike for a whole graph, and differently for another', () => {
    const [first, second] = ['a', 'b'].map((last) => {
      const pods = render(source(last)).objects.flatMap(podsOf);
      const scopes = pods.flatMap(({ labels, spec }) => [
        labels['nvidia.com/dynamo-namespace'],
        envOf(spec.containers[0]).DYN_NAMESPACE,
      ]);
      assert.equal(new Set(scopes).size, 1);
      return scopes[0];
    });
    assert.match(first, /^n{40}-g{5}-[0-9a-f]{16}$/);
    assert.notEqual(first, second);
  });

  it('is refused on dcd, and left to a recent operator', () => {
    assertOne(compile(source('a'), { target: 'dcd' }).errors, /Dynamo namespace .* is 8 characters too long/);
    assertOne(render(source('a'), { target: 'operator' }).warnings, /unless the operator is 1.6 or later/);
  });
});
