import assert from 'node:assert/strict';
import { join } from 'node:path';
import { installed } from '../support/installed.js';
import { git, shell, wavegate } from '../support/cli.js';
import { decode } from './harness/graph-source.js';
import { CONFIG_MAP, SEQUENCE } from './harness/kinds.js';
import { isTerminating } from './harness/pods.js';

/** Leaves a graph with a changed image, its first surge yet to be committed, and nothing running `advance`. */
export async function earnStep(s) {
  await s.deploy(decode('a', { replicas: 1 }));
  await s.advance.stop();
  await s.edit(decode('b', { replicas: 1 }));
}

export const advanceOnce = (s, env = {}, ...args) =>
  wavegate(['advance', s.path, '--push', ...args], {
    cwd: s.repository.clone,
    env: { KUBECONFIG: s.world.plane.kubeconfig, ...env },
  });

/** A commit that only takes a note is no step. */
export async function assertEachStepOnce(s) {
  const log = await git(s.repository.remote, 'log', '--reverse', '--format=%b', 'main');
  const sequences = [...log.matchAll(/^(?!.*: note ).*\(sequence (\d+)\)$/gm)].map((match) => Number(match[1]));
  assert.ok(sequences.length > 0);
  assert.deepEqual(
    sequences,
    sequences.map((_, position) => position + 2),
  );
}

/** The next run carries on to a clean end. */
export async function finish(s) {
  await s.advance.start();
  await s.settled();
  await assertEachStepOnce(s);
}

export const podUids = (s) =>
  s
    .pods()
    .map((pod) => `${pod.metadata.uid} ${isTerminating(pod)}`)
    .sort();

/** The policy that `install` prints, bound to this scenario's namespace alone. */
export async function installPolicy(s) {
  const objects = await installed('--name', s.namespace, '--repo', 'https://git.example.com/llm.git');
  const [policy, binding] = objects.filter(({ metadata }) => metadata.name === `${s.namespace}-sequence`);
  binding.spec.matchResources = { namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': s.namespace } } };
  await s.world.plane.apply([policy, binding]);
  const anchor = await s.world.plane.pathOf({
    ...CONFIG_MAP,
    metadata: { namespace: s.namespace, name: 'llm-wavegate' },
  });
  const rewind = { metadata: { annotations: { [SEQUENCE]: '0' } } };
  await s.until('the policy to be in force', () =>
    s.world.plane.request('PATCH', `${anchor}?dryRun=All`, rewind).then(
      () => false,
      ({ status }) => status === 422,
    ),
  );
}

/** Commits what a shell command does in the graph's folder, and pushes it. */
export async function commitShell(s, script, folder = s.path) {
  let result;
  await s.repository.commit(script, async (clone) => {
    result = await shell(script, { cwd: join(clone, folder) });
  });
  return result;
}
