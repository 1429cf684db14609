import assert from 'node:assert/strict';
import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { run, tempFolder, writeFiles } from './cli.js';

/** What each orchestrator tells the third node of a replica. */
export const PLATFORMS = [
  {
    target: 'native',
    env: { LWS_LEADER_ADDRESS: 'set-0.set.llm', LWS_WORKER_INDEX: '2' },
    leader: 'set-0.set.llm',
    followers: ['set-0-1.set.llm', 'set-0-2.set.llm'],
  },
  {
    target: 'grove',
    env: {
      GROVE_PCSG_NAME: 'set-0-worker',
      GROVE_PCSG_INDEX: '0',
      GROVE_HEADLESS_SERVICE: 'set-0.llm',
      GROVE_PCLQ_POD_INDEX: '1',
      GROVE_PCSG_POD_INDEX: '2',
    },
    leader: 'set-0-worker-0-worker-ldr-0.set-0.llm',
    followers: [0, 1].map((at) => `set-0-worker-0-worker-wkr-${at}.set-0.llm`),
  },
];

const PROGRAMS = ['python3', 'ray', 'mpirun', 'getent', 'install', 'ssh-keygen', 'sshd', 'trtllm-llmapi-launch'];

const standIns = tempFolder();
for (const program of PROGRAMS) {
  writeFiles(standIns, {
    [program]: `#!/bin/sh\nline=$(printf '%s\\037' ${program} "$@")\nprintf '%s\\036' "$line" >> "$HOME/calls"\n`,
  });
  chmodSync(join(standIns, program), 0o755);
}

/**
 * Runs a container's command line in a real shell, and gives the calls that it makes and what it prints. The programs
 * are stand-ins that only record their arguments, and `$(NAME)` is expanded as the kubelet does it.
 */
export async function runContainer({ command, args = [], env: own = [] }: any, injected) {
  const env = { ...injected };
  const expand = (word) => word.replace(/\$\(([^)]*)\)/g, (text, name) => env[name] ?? text);
  for (const { name, value } of own) if (value !== undefined) env[name] = expand(value);
  const folder = tempFolder({ calls: '' });
  const [program, ...words] = [...command, ...args].map((word) =>
    expand(word).replace('/usr/sbin/sshd', 'sshd').replace('/run/sshd', join(folder, 'run')),
  );
  const { code, stdout, stderr } = await run(program, words, {
    cwd: folder,
    env: { ...env, HOME: folder, PATH: `${standIns}:${process.env.PATH}` },
    timeout: 60_000,
  });
  assert.deepEqual({ code, stderr }, { code: 0, stderr: '' });
  const calls = readFileSync(join(folder, 'calls'), 'utf8')
    .split('\x1e')
    .slice(0, -1)
    .map((call) => call.split('\x1f').slice(0, -1));
  return { calls, stdout };
}

export const callsOf = async (container, env) => (await runContainer(container, env)).calls;
export const linesOf = async (pod, env) => (await callsOf(pod.containers[0], env)).map((call) => call.join(' '));
