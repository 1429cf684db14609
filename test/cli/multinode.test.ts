import assert from 'node:assert/strict';
import { beta, envOf, podsOf, render, worker } from '../support/graphs.js';
import { callsOf, linesOf, PLATFORMS } from '../support/stand-ins.js';

const AWKWARD = `{"it's": "a b"}`;

function groupOf(backend, flags, { target = 'native', script = false, annotations = undefined as any } = {}) {
  const module = ['python3', '-m', `dynamo.${backend}`];
  const line = script
    ? {
        command: ['/bin/sh', '-c'],
        args: [`# python3 -m dynamo.${backend} is run below\ntrue && exec ${module.join(' ')} \\\n ${flags.join(' ')}`],
      }
    : { command: module, args: flags };
  const main = { ...line, resources: { limits: { 'nvidia.com/gpu': 4 } } };
  const rendered = render(beta([worker({ main, annotations, multinode: { nodeCount: 3 } })]), { target });
  const [leader, follower] = podsOf(rendered.workloads[0]).map(({ spec }) => spec);
  return { ...rendered, leader, follower };
}

for (const { target, env, leader: host, followers } of PLATFORMS) {
  describe(`a multinode launch on ${target} (dynamo 6.3)`, () => {
    it('ranks SGLang nodes, and keeps awkward arguments whole', async () => {
      const { leader, follower } = groupOf('sglang', ['--json', AWKWARD], { target });
      const call = (rank) => [
        [
          'python3',
          '-m',
          'dynamo.sglang',
          '--json',
          AWKWARD,
          '--dist-init-addr',
          `${host}:29500`,
          '--nnodes',
          '3',
          '--node-rank',
          rank,
        ],
      ];
      assert.deepEqual(await callsOf(leader.containers[0], env), call('0'));
      assert.deepEqual(await callsOf(follower.containers[0], env), call('2'));
      assert.ok(leader.containers[0].readinessProbe);
      assert.deepEqual(
        Object.keys(follower.containers[0]).filter((key) => key.endsWith('Probe')),
        [],
      );
    });

    it('adds flags within a script, right after the module', async () => {
      const { follower } = groupOf('sglang', ['--model', '/sglang/model'], { target, script: true });
      assert.deepEqual(await linesOf(follower, env), [
        `python3 -m dynamo.sglang --dist-init-addr ${host}:29500 --nnodes 3 --node-rank 2 --model /sglang/model`,
      ]);
    });

    it('starts vLLM with mp, with followers that wait for the leader', async () => {
      const { leader, follower, ofKind } = groupOf(
        'vllm',
        ['--tensor-parallel-size', '4', '--pipeline-parallel-size', '3'],
        { target },
      );
      const line = `python3 -m dynamo.vllm --tensor-parallel-size 4 --pipeline-parallel-size 3 --distributed-executor-backend mp --nnodes 3 --master-addr ${host} --master-port 29500 --node-rank`;
      assert.deepEqual(await linesOf(leader, env), [`${line} 0`]);
      assert.deepEqual(await linesOf(follower, env), [`${line} 2 --headless`]);
      assert.deepEqual(envOf(leader.containers[0]).VLLM_NIXL_SIDE_CHANNEL_HOST, {
        fieldRef: { fieldPath: 'status.podIP' },
      });
      assert.equal(leader.initContainers, undefined);
      const [script] = ofKind('ConfigMap');
      assert.equal(follower.volumes.at(-1).configMap.name, script.metadata.name);
      assert.deepEqual(await callsOf(follower.initContainers[0], env), [
        ['python3', `/scripts/${Object.keys(script.data)[0]}`],
      ]);
    });

    it('starts vLLM on Ray', async () => {
      const annotations = { 'nvidia.com/vllm-distributed-executor-backend': 'ray' };
      const { leader, follower } = groupOf('vllm', ['--tensor-parallel-size', '12'], {
        target,
        annotations,
        script: true,
      });
      assert.deepEqual(await linesOf(leader, env), [
        'ray start --head --port=6379',
        'python3 -m dynamo.vllm --distributed-executor-backend ray --tensor-parallel-size 12',
      ]);
      assert.deepEqual(await linesOf(follower, env), [`ray start --address=${host}:6379 --block`]);
    });

    it('joins elastic vLLM nodes once the leader is live', async () => {
      const { leader, follower } = groupOf('vllm', ['--enable-elastic-ep'], { target });
      const led = await linesOf(leader, env);
      assert.ok(
        led.includes('ray start --head --port=6379 --block') &&
          led.includes('python3 -m dynamo.vllm --enable-elastic-ep'),
      );
      const [wait, join] = await linesOf(follower, env);
      assert.ok(wait.includes(`http://${host}:9090/live`));
      assert.equal(join, `ray start --address=${host}:6379 --block`);
    });

    it('gives each data-parallel vLLM node its ranks', async () => {
      const { leader, follower } = groupOf('vllm', ['--tensor-parallel-size', '2', '--data-parallel-size', '6'], {
        target,
      });
      const flags = (rank) =>
        `--data-parallel-hybrid-lb --data-parallel-size-local 2 --data-parallel-start-rank ${rank} --data-parallel-address ${host} --data-parallel-rpc-port 13445`;
      const line = 'python3 -m dynamo.vllm --tensor-parallel-size 2 --data-parallel-size 6';
      assert.deepEqual(
        [await linesOf(leader, env), await linesOf(follower, env)],
        [[`${line} ${flags(0)}`], [`${line} ${flags(4)}`]],
      );
    });

    for (const script of [false, true]) {
      it(`runs TensorRT-LLM ${script ? 'from a script' : 'directly'} under mpirun, with a key that is only named`, async () => {
        const flags = script ? ['--a'] : ['--json', AWKWARD];
        const { leader, follower, ofKind, generation } = groupOf('trtllm', flags, { target, script });
        const mpirun = (await callsOf(leader.containers[0], env)).at(-1)!;
        const after = (flag) => mpirun[mpirun.indexOf(flag) + 1];
        assert.deepEqual([mpirun[0], after('-n'), after('-H')], ['mpirun', '12', [host, ...followers].join()]);
        assert.match(after('plm_rsh_args')!, / -i \/\S+\/\.ssh\/id_rsa$/);
        assert.ok(mpirun.join(' ').includes('-x DYN_NAMESPACE_WORKER_SUFFIX'));
        assert.deepEqual(await callsOf({ command: mpirun.slice(-3) }, env), [
          ['trtllm-llmapi-launch', 'python3', '-m', 'dynamo.trtllm', ...flags],
        ]);
        assert.match((await linesOf(follower, env)).at(-1)!, /^sshd -D .*-p 2222 /);
        assert.equal(follower.containers[0].readinessProbe.tcpSocket.port, 2222);
        assert.deepEqual(ofKind('Secret'), []);
        assert.ok(generation.needs.includes('Secret/mpi-run-ssh-secret'));
      });
    }
  });
}

describe('a TensorRT-LLM leader on Grove', () => {
  it('starts after its followers', () => {
    const { cliqueStartupType, cliques } = groupOf('trtllm', [], { target: 'grove' }).workloads[0].spec.template;
    assert.equal(cliqueStartupType, 'CliqueStartupTypeExplicit');
    assert.deepEqual(
      cliques.map(({ spec }) => [spec.replicas, spec.minAvailable, spec.startsAfter]),
      [
        [1, 1, ['worker-wkr']],
        [2, 2, undefined],
      ],
    );
  });
});
