import { setTimeout as sleep } from 'node:timers/promises';
import { nameOf, POD } from '../../e2e/harness/kinds.js';
import { statusOf } from '../../e2e/harness/kubelet.js';
import { isTerminating } from '../../e2e/harness/pods.js';
import { startReconciler } from '../../e2e/harness/reconciler.js';
import { ignoring } from '../../support/api-client.js';
import { startContainer, type Container } from './container.js';
import { verdictsOf } from './probes.js';

/** A stand-in kubelet that runs each pod's command, hooks, and startup and readiness probes. */
export function startRunningKubelet(context) {
  const { world, namespace, signal, log } = context;
  const containers = new Map<string, Container>();
  const stopping = new Set<string>();
  /** How each container that nobody stopped came to end. */
  const crashes: string[] = [];

  function report(pod, { address }: Container, state) {
    const status = { ...statusOf(pod, state), podIP: address, podIPs: [{ ip: address }] };
    return world.patch(pod, { metadata: { uid: pod.metadata.uid }, status }, '/status').catch(ignoring(404));
  }

  async function startsUp(container: Container, startedAt) {
    const { lifecycle, startupProbe } = container.spec;
    if (lifecycle?.postStart && !(await container.exec(lifecycle.postStart.exec.command))) return false;
    return (await verdictsOf(container, startupProbe, startedAt).next()).value;
  }

  async function launch(pod, mayRestart = true) {
    const container = await startContainer(world.plane, pod);
    containers.set(pod.metadata.uid, container);
    if (signal.aborted || stopping.has(pod.metadata.uid)) container.destroy();
    else inBackground(supervise(pod, container, mayRestart));
  }

  /** Once in many hundreds of starts a mocker hangs, so a container that fails its startup probe gets one more. */
  async function supervise(pod, container: Container, mayRestart) {
    const startedAt = Date.now();
    await report(pod, container, 'Starting');
    if (await startsUp(container, startedAt)) {
      let wasReady = false;
      for await (const isReady of verdictsOf(container, container.spec.readinessProbe, startedAt)) {
        if (isReady !== wasReady) await report(pod, container, isReady ? 'Ready' : 'Starting');
        wasReady = isReady;
      }
    } else if (mayRestart && container.isRunning()) {
      log(`restarting ${nameOf(pod)}`);
      console.error(`${nameOf(pod)} did not start in time, and is restarted:\n${container.output().slice(-2000)}`);
      container.destroy();
      return launch(pod, false);
    } else container.destroy();
    const { code, signal: endedBy } = await container.ended;
    if (signal.aborted || stopping.has(pod.metadata.uid)) return;
    crashes.push(`${nameOf(pod)} ended with ${code ?? endedBy}:\n${container.output().slice(-2000)}`);
    log(crashes.at(-1));
    await report(pod, container, 'Crashed');
  }

  async function stop(pod, container?: Container) {
    if (container) {
      const gracePeriod = sleep(pod.metadata.deletionGracePeriodSeconds * 1000);
      const preStop = container.spec.lifecycle?.preStop;
      if (preStop && container.isRunning()) await Promise.race([container.exec(preStop.exec.command), gracePeriod]);
      container.terminate();
      await Promise.race([container.ended, gracePeriod]);
      container.destroy();
    }
    await world.remove(pod, { gracePeriodSeconds: 0 });
  }

  const inBackground = (work) => work.catch((error) => log(`kubelet: ${error.stack}`));

  async function tend(pod) {
    const { uid } = pod.metadata;
    if (stopping.has(uid)) return;
    if (isTerminating(pod)) {
      stopping.add(uid);
      inBackground(stop(pod, containers.get(uid)));
    } else if (!containers.has(uid)) await launch(pod);
  }

  async function tendAll() {
    for (const pod of world.ofKind(POD, namespace)) if (pod.spec.nodeName) await tend(pod);
  }

  world.onChange(namespace, signal, startReconciler(context, 'kubelet', tendAll));
  signal.addEventListener('abort', () => containers.forEach((container) => container.destroy()));
  return { killed: new Set<string>(), crashes };
}
