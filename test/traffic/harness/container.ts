import { delimiter } from 'node:path';
import { imageTagOf } from '../../e2e/harness/pods.js';
import { start, tempFolder } from '../../support/cli.js';
import { programsOf } from './dynamo.js';
import { createPodNetwork } from './network.js';

export type Container = Awaited<ReturnType<typeof startContainer>>;

function envOf(pod) {
  const fieldAt = (path) => path.split('.').reduce((parent, key) => parent[key], pod);
  return Object.fromEntries(
    pod.spec.containers[0].env.map(({ name, value = '', valueFrom }) => [
      name,
      valueFrom ? fieldAt(valueFrom.fieldRef.fieldPath) : value,
    ]),
  );
}

/** Runs the command of a pod's first container, in a network of its own and as its service account. */
export async function startContainer(plane, pod) {
  const [spec] = pod.spec.containers;
  const kubeconfig = await plane.kubeconfigFor(pod.metadata.namespace, pod.spec.serviceAccountName);
  const { address, enter, remove } = await createPodNetwork();
  const home = tempFolder();
  const env = {
    PATH: programsOf(imageTagOf(pod)) + delimiter + process.env.PATH,
    HOME: home,
    KUBECONFIG: kubeconfig,
    HF_HUB_OFFLINE: '1',
    NO_COLOR: '1',
    ...envOf({ ...pod, status: { podIP: address } }),
  };
  const running = new Set<any>();

  function launch(command, options = {}) {
    const launched = start(enter[0], [...enter.slice(1), ...command], { cwd: home, env, ...options });
    running.add(launched.child);
    launched.child.on('exit', () => running.delete(launched.child));
    return launched;
  }

  const main = launch([...spec.command, ...(spec.args ?? [])]);
  return {
    spec,
    address,
    ended: main.ended,
    isRunning: () => running.has(main.child),
    output: () => main.output.stdout + main.output.stderr,
    /** Runs another command in it, and gives whether that succeeded in time. */
    exec: async (command, timeoutSeconds = 0) =>
      (await launch(command, { timeout: timeoutSeconds * 1000, killSignal: 'SIGKILL' }).ended).code === 0,
    terminate: () => main.child.kill('SIGTERM'),
    destroy() {
      for (const child of running) child.kill('SIGKILL');
      remove();
    },
  };
}
