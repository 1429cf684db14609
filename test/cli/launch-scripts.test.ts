import assert from 'node:assert/strict';
import { tempFolder, wavegate } from '../support/cli.js';
import { assertOne, beta, compile, podsOf, render, worker } from '../support/graphs.js';
import { callsOf, linesOf, PLATFORMS, runContainer } from '../support/stand-ins.js';

const graphOf = (backendFramework, main) =>
  beta([worker({ multinode: { nodeCount: 3 }, main: { resources: { limits: { 'nvidia.com/gpu': 4 } }, ...main } })], {
    backendFramework,
  });
const scripted = (script, shell = 'sh') => ({ command: [shell, '-c'], args: [script] });
const nodesOf = (source, target = 'native') => podsOf(render(source, { target }).workloads[0]).map(({ spec }) => spec);

const RUN = 'python3 -m dynamo.sglang';

/** Each starts the engine once, with `--tp 12` as its own arguments. */
const SCRIPTS = {
  'an echo that names it': `echo "starting ${RUN}"\necho ${RUN}\nexec ${RUN} --tp 12`,
  'comments that name it': `# ${RUN}\ntrue # ${RUN}\n${RUN} --tp 12 # ${RUN}`,
  'the second branch of an if': `if false; then ${RUN} --tp 8; else ${RUN} --tp 12; fi`,
  'a case': `case b in a) ${RUN};; b) ${RUN} --tp 12;; esac`,
  'a function': `start() { exec ${RUN} "$@"; }\nstart --tp 12`,
  'a function that runs its arguments': `go() { "$@"; }\ngo ${RUN} --tp 12`,
  'a loop, a subshell and a pipe': `for i in 1; do (${RUN} --tp 12 2>&1 | cat); done`,
  'the background': `${RUN} --tp 12 &\nwait`,
  'continued lines': 'python3 \\\n  -m \\\n  dynamo.sglang \\\n  --tp 12',
  'wrappers and assignments': `A=1 env B=2 nice -n 1 ${RUN} --tp 12`,
  'a quoted module': `"python3" -m 'dynamo.sglang' --tp 12`,
  'a redirection right after the module': `${RUN}>/dev/null --tp 12`,
  'an interpreter and a module in variables': 'PY=python3; B=sglang; "$PY" -m "dynamo.${B}" --tp 12',
  'a default for the interpreter': '${PYTHON:-python3} -m dynamo.sglang --tp 12',
  'a command in a variable': `CMD='${RUN}'\nCMD="$CMD --tp 12"\necho "$CMD"\nexec $CMD`,
  'eval of either of two variables': `if true; then C="${RUN} --tp 12 | cat"; else C="${RUN}"; fi\neval "$C"`,
  'a shell within the shell': `sh -ec 'cd . && ${RUN} --tp 12'`,
  'the same in double quotes': `M=dynamo.sglang; sh -c "echo \\"${RUN} \\"; python3 -m $M --tp 12"`,
  'a here-document that is saved and run': `cat > run.sh <<'END'\n${RUN} --tp 12\nEND\nsh run.sh`,
  'a here-document that is only printed': `cat <<END\n${RUN}\nEND\n${RUN} --tp 12`,
  'text that is piped to a shell': `echo "${RUN} --tp 12" | sh`,
  'a script that is printed to a file': `printf '%s\\n' 'cd .' '${RUN} --tp 12' > run.sh; echo "${RUN}" > log; sh run.sh`,
  'text outside ASCII before it': `echo "🚀 démarrage"; ${RUN} --tp 12`,
};
const BASH_SCRIPTS = {
  'an array': `cmd=(${RUN})\ncmd+=(--tp 12)\nexec "\${cmd[@]}"`,
  "bash's own syntax": `set -euo pipefail\nif [[ -n x && 1 -lt 2 ]]; then ${RUN} --tp 12 > >(cat); fi`,
};

describe('a launch script', () => {
  for (const shell of ['sh', 'bash']) {
    for (const [title, script] of Object.entries({ ...SCRIPTS, ...(shell === 'bash' && BASH_SCRIPTS) })) {
      it(`in ${shell} passes the flags once, with ${title}`, async () => {
        const source = graphOf('sglang', scripted(script, shell));
        assert.deepEqual(render(source).warnings, []);
        for (const { target, env, leader } of PLATFORMS) {
          const { calls, stdout } = await runContainer(nodesOf(source, target)[1].containers[0], env);
          const flags = ` --dist-init-addr ${leader}:29500 --nnodes 3 --node-rank 2`;
          assert.equal(calls.length, 1);
          assert.ok(calls[0].join(' ').includes(flags), calls[0].join(' '));
          assert.equal(calls[0].join(' ').replace(flags, ''), `${RUN} --tp 12`);
          assert.doesNotMatch(stdout, /--nnodes/);
        }
      });
    }
  }

  const [{ env, leader: host }] = PLATFORMS;

  for (const [title, main] of Object.entries({
    'a wrapper with no shell': { command: ['env', 'A=1', 'python3'], args: ['-m', 'dynamo.sglang'] },
    'the default shell': { args: [RUN] },
    "a shell's options": { command: ['bash', '-eo', 'pipefail', '-c', RUN] },
    "a shell's operands": { command: ['sh', '-c', 'exec "$@"', 'sh'], args: RUN.split(' ') },
    "a container's variable": { args: ['python3 -m $(MODULE)'], env: [{ name: 'MODULE', value: 'dynamo.sglang' }] },
  })) {
    it(`is found through ${title}`, async () =>
      assert.deepEqual(await linesOf(nodesOf(graphOf('sglang', main))[0], env), [
        `${RUN} --dist-init-addr ${host}:29500 --nnodes 3 --node-rank 0`,
      ]));
  }

  it('keeps the flags from other Python that names the backend', async () => {
    const script = 'python3 -m pip install sglang\npython3 fetch.py /sglang\npython3 -m sglang.launch_server';
    const lines = await linesOf(nodesOf(graphOf('sglang', scripted(script)))[0], env);
    assert.deepEqual(
      lines.map((line) => line.includes('--nnodes')),
      [false, false, true],
    );
  });

  for (const shell of ['sh', 'bash']) {
    it(`in ${shell} runs each launch of TensorRT-LLM, and nothing else, under its launcher`, async () => {
      const script = `echo "python3 -m dynamo.trtllm"\nif false; then python3 -m dynamo.trtllm; fi\nA=1 python3 -m dynamo.trtllm --a\ntrtllm-llmapi-launch python3 -m dynamo.trtllm --b`;
      const [leader] = nodesOf(graphOf('trtllm', scripted(script, shell)));
      const mpirun = (await callsOf(leader.containers[0], env)).at(-1)!;
      const { calls, stdout } = await runContainer({ command: mpirun.slice(-3) }, env);
      assert.equal(stdout, 'python3 -m dynamo.trtllm\n');
      assert.deepEqual(
        calls.map((call) => call.join(' ')),
        ['--a', '--b'].map((flag) => `trtllm-llmapi-launch python3 -m dynamo.trtllm ${flag}`),
      );
    });
  }

  it('gives each node of TensorRT-LLM a slot for each GPU, from 1.7 on', async () => {
    const [leader] = nodesOf(graphOf('trtllm', { image: 'r:1.7.0', command: ['python3', '-m', 'dynamo.trtllm'] }));
    const hosts = [host, ...PLATFORMS[0].followers].map((name) => `${name}:4`).join();
    assert.ok((await linesOf(leader, env)).at(-1)!.includes(`--bind-to none -n 12 -H ${hosts} `));
  });

  for (const { target, env: injected, leader } of PLATFORMS) {
    it(`can use the rank variables on ${target}, also through variables that sort before them`, async () => {
      const main = {
        ...scripted('python3 "$A_RANK" $(DYNAMO_RANK) "$DYNAMO_LEADER_ADDRESS"'),
        env: [{ name: 'A_RANK', value: '$(DYNAMO_RANK)' }],
      };
      const lines = await Promise.all(nodesOf(graphOf(undefined, main), target).map((pod) => linesOf(pod, injected)));
      assert.deepEqual(lines, [[`python3 0 0 ${leader}`], [`python3 2 2 ${leader}`]]);
    });
  }

  it('starts a Ray head at the address of a lone elastic worker', async () => {
    const command = ['python3', '-m', 'dynamo.vllm', '--enable-elastic-ep', '-dpb', 'ray'];
    const [pod] = nodesOf(beta([worker({ main: { image: 'r:1.5.0', command } })]));
    const lines = await linesOf(pod, { POD_IP: '192.0.2.1' });
    assert.ok(lines.includes('ray start --head --port=6379 --node-ip-address=192.0.2.1 --block'), String(lines));
    assert.ok(lines.includes(command.join(' ')));
  });

  for (const [title, backend, main] of [
    ['is edited as it runs', 'sglang', scripted(`$(echo "${RUN} --tp N" | sed s/N/12/)`)],
    ['is only echoed', 'sglang', scripted(`echo "starting ${RUN}"; ./start.sh`)],
    ['is all in a variable', 'sglang', { ...scripted('eval "$CMD"'), env: [{ name: 'CMD', value: RUN }] }],
    ['has two layouts', 'vllm', scripted('if x; then A="-tp 12"; else A="-dp 12"; fi; python3 -m dynamo.vllm $A')],
  ] as any) {
    it(`is refused, with the way to write the flags, where the launch ${title}`, () =>
      assertOne(compile(graphOf(backend, main)).errors, /containers\[0\]: .*podTemplate each.*\$\(DYNAMO_RANK\)/));
  }

  it('is only warned of where the launch is hidden but knows its rank', () =>
    assertOne(
      render(graphOf('sglang', scripted(`echo "${RUN}"; ./start.sh --node-rank $LWS_WORKER_INDEX`))).warnings,
      /no launch flags are added/,
    ));

  it('cannot exhaust the reader', () => {
    for (const script of [
      `A=x\n${'A="$A$A"\n'.repeat(200)}`,
      `A='eval "$A"; eval "$A"'; eval "$A"\n`,
      'if x; then A="$A y"; fi\n'.repeat(500),
    ]) {
      assert.match(nodesOf(graphOf('sglang', scripted(script + RUN)))[0].containers[0].args[0], /--node-rank 0$/);
    }
    for (const script of ['"', 'if then (', '$('.repeat(5000), '('.repeat(5000), ''])
      assert.equal(compile(graphOf('sglang', scripted(script))).graphs.length, 1);
  });

  it('is read by the built command, which loads its parser on demand', async () => {
    const cwd = tempFolder({
      'graph.yaml': JSON.stringify(graphOf('sglang', scripted(SCRIPTS['an echo that names it']))),
    });
    const { code, stdout } = await wavegate(['render', '-o', 'json'], { cwd });
    assert.equal(code, 0);
    assert.ok(stdout.includes(`\\necho ${RUN}\\nexec ${RUN} --dist-init-addr`));
  });
});
