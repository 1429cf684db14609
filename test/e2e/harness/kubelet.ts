import { ignoring } from '../../support/api-client.js';
import { CONFIG_MAP, POD } from './kinds.js';
import { configMapsOf, imageTagOf, isTerminating, timestamp } from './pods.js';
import { startReconciler } from './reconciler.js';

const running = () => ({ running: { startedAt: timestamp() } });
const STATES = {
  Starting: { phase: 'Running', state: running },
  Ready: { phase: 'Running', state: running },
  Crashed: { phase: 'Running', state: () => ({ waiting: { reason: 'CrashLoopBackOff' } }), restartCount: 3 },
  Succeeded: { phase: 'Succeeded', state: () => ({ terminated: { exitCode: 0 } }) },
  Failed: { phase: 'Failed', state: () => ({ terminated: { exitCode: 1 } }) },
};

export function statusOf(pod, name) {
  const { phase, state, restartCount = 0 } = STATES[name];
  const ready = name === 'Ready';
  const condition = (type, holds) => ({ type, status: holds ? 'True' : 'False', lastTransitionTime: timestamp() });
  return {
    phase,
    conditions: [condition('PodScheduled', true), condition('ContainersReady', ready), condition('Ready', ready)],
    containerStatuses: pod.spec.containers.map(({ name, image }) => {
      return { name, image, imageID: image, ready, restartCount, state: state() };
    }),
  };
}

/** Each node is `{gpus, labels, taints}`. Pods of the namespace can be scheduled nowhere else. */
export async function addNodes({ world, namespace }, nodes) {
  const annotations = { 'scheduler.alpha.kubernetes.io/node-selector': `scenario=${namespace}` };
  await world.plane.request('PATCH', `/api/v1/namespaces/${namespace}`, { metadata: { annotations } });
  const created = nodes.map(({ gpus = 0, labels = {}, taints = [] }, index) => {
    const capacity = { cpu: '256', memory: '2Ti', pods: '200', 'nvidia.com/gpu': String(gpus) };
    return world.plane.request('POST', '/api/v1/nodes', {
      metadata: { name: `${namespace}-${index}`, labels: { scenario: namespace, ...labels } },
      spec: { taints },
      status: { capacity, allocatable: capacity, conditions: [{ type: 'Ready', status: 'True' }] },
    });
  });
  return Promise.all(created);
}

/**
 * A stand-in kubelet for one namespace. A bound pod turns ready after `startMs`, once its ConfigMaps exist. A deleted
 * one stays, still Ready and holding its GPUs, for `stopMs`. An image tagged `broken…` crashes, and `stuck…` never
 * finishes starting.
 */
export function startKubelet(context, { startMs = 400, stopMs = 700 } = {}) {
  const { world, namespace, signal } = context;
  const records = new Map();
  /** The UIDs of pods that a test deleted, which the monitor must not blame on a step. */
  const killed = new Set<string>();
  const kubelet = {
    /** Assign to it to overrule the rules above: `(pod) => 'Starting' | 'Crashed' | ... | undefined`. */
    stateOf: (_pod): string | undefined => undefined,
    /** While true, no deleted pod finishes stopping. */
    holdsStops: false,
    killed,
    crash,
    recover,
    finish,
    kill,
    soak,
  };

  function recordOf({ metadata: { uid } }) {
    if (!records.has(uid)) records.set(uid, { boundAt: Date.now(), spread: 1 + Math.random() / 2 });
    return records.get(uid);
  }

  function wantedState(pod, { forced, reported, boundAt, spread }) {
    const overruled = forced ?? kubelet.stateOf(pod);
    if (overruled) return overruled;
    if (reported === 'Ready') return reported;
    const mounted = configMapsOf(pod).every((name) => world.cached({ ...CONFIG_MAP, metadata: { namespace, name } }));
    if (!mounted || Date.now() < boundAt + startMs * spread || imageTagOf(pod).startsWith('stuck')) return 'Starting';
    return imageTagOf(pod).startsWith('broken') ? 'Crashed' : 'Ready';
  }

  async function tend(pod) {
    const record = recordOf(pod);
    if (isTerminating(pod)) {
      record.deletedAt ??= Date.now();
      if (record.gone || kubelet.holdsStops || Date.now() < record.deletedAt + stopMs * record.spread) return;
      await world.remove(pod, { gracePeriodSeconds: 0 });
      record.gone = true;
      return;
    }
    const state = wantedState(pod, record);
    if (state === record.reported) return;
    const patch = { metadata: { uid: pod.metadata.uid }, status: statusOf(pod, state) };
    await world.patch(pod, patch, '/status').catch(ignoring(404));
    record.reported = state;
  }

  /** The pod stays, unready, until `recover`. */
  function crash(pod) {
    recordOf(pod).forced = 'Crashed';
  }

  function recover(pod) {
    recordOf(pod).forced = undefined;
  }

  /** Ends a Job's pod. */
  function finish(pod, exitCode) {
    recordOf(pod).forced = exitCode === 0 ? 'Succeeded' : 'Failed';
  }

  /** Deletes the pod, as an eviction does. Its controller replaces it. */
  function kill(pod) {
    killed.add(pod.metadata.uid);
    return world.remove(pod);
  }

  /** Makes a ready pod one that has been ready for years. */
  function soak(pod) {
    const conditions = pod.status.conditions.map((each) => ({ ...each, lastTransitionTime: '2020-01-01T00:00:00Z' }));
    return world.patch(pod, { status: { conditions } }, '/status');
  }

  const bound = () => world.ofKind(POD, namespace).filter((pod) => pod.spec.nodeName);
  world.onChange(
    namespace,
    signal,
    startReconciler(context, 'kubelet', () => Promise.all(bound().map(tend)), 80),
  );
  return kubelet;
}
