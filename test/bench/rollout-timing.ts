import { POD } from '../e2e/harness/kinds.js';
import { imageTagOf, isReady } from '../e2e/harness/pods.js';
import type { Stage } from '../e2e/harness/stage.js';
import { median } from './measure.js';
import { numbered } from './sources.js';

/** The median time from a change of image until the new pods are all ready and the old ones are gone. */
export async function timeRollouts(s: Stage, { replicas, startMs }, rounds, change: (image) => Promise<unknown>) {
  const boundAt = new Map();
  s.kubelet.stateOf = (pod) => {
    if (!boundAt.has(pod.metadata.uid)) boundAt.set(pod.metadata.uid, Date.now());
    return !isReady(pod) && Date.now() < boundAt.get(pod.metadata.uid) + startMs ? 'Starting' : undefined;
  };
  const times: number[] = [];
  for (const image of numbered(rounds, 'next')) {
    await change(image);
    const startedAt = performance.now();
    await s.until(`the rollout to ${image}`, () => allRun(s, replicas, image));
    times.push(performance.now() - startedAt);
  }
  return median(times);
}

export function allRun({ world, namespace }: Stage, replicas, image) {
  const workers = world.ofKind(POD, namespace).filter((pod) => pod.spec.containers[0].image.includes('runtime'));
  return workers.length === replicas && workers.every((pod) => isReady(pod) && imageTagOf(pod) === image);
}

export function deployment(namespace, { replicas, surge, unavailable }, image) {
  const labels = { app: 'plain' };
  const resources = { limits: { 'nvidia.com/gpu': '1' } };
  const containers = [{ name: 'main', image: `registry.example.com/runtime:${image}`, resources }];
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'plain', namespace },
    spec: {
      replicas,
      strategy: { rollingUpdate: { maxSurge: surge, maxUnavailable: unavailable } },
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers } },
    },
  };
}
