import { decode } from '../e2e/harness/graph-source.js';
import { POD } from '../e2e/harness/kinds.js';
import { imageTagOf, isReady } from '../e2e/harness/pods.js';
import { play } from '../e2e/harness/scenario.js';
import type { Stage } from '../e2e/harness/stage.js';
import { startWorld } from '../e2e/harness/world.js';
import { compared, median } from './measure.js';
import { numbered } from './sources.js';

const REPLICAS = 8;
const START_MS = 10_000;
/** Dynamo's and Kubernetes' default of 25%, and the tightest that loses no capacity. */
const DEFAULT_BUDGET = { surge: 2, unavailable: 2 };
const TIGHT_BUDGET = { surge: 1, unavailable: 0 };

const NO_DELAYS = { soakSeconds: 0, fetchInterval: '1', argocd: {} };
/** Argo CD polls Git every 3 minutes, and waits 2 seconds after each wave. */
const DEFAULTS = { soakSeconds: 30, fetchInterval: '15', argocd: { pollMs: 180_000, waveDelayMs: 2000 } };

const stageOptions = ({ surge }) => ({ nodes: [{ gpus: REPLICAS + surge }], kubelet: { startMs: 0 } });

/** The median time from a change of image until the new pods are all ready and the old ones are gone. */
async function timeRollouts(s: Stage, rounds, change: (image: string) => Promise<unknown>) {
  const boundAt = new Map();
  s.kubelet.stateOf = (pod) => {
    if (!boundAt.has(pod.metadata.uid)) boundAt.set(pod.metadata.uid, Date.now());
    return !isReady(pod) && Date.now() < boundAt.get(pod.metadata.uid) + START_MS ? 'Starting' : undefined;
  };
  const times: number[] = [];
  for (const image of numbered(rounds, 'next')) {
    await change(image);
    const startedAt = performance.now();
    await s.until(`the rollout to ${image}`, () => allRun(s, image));
    times.push(performance.now() - startedAt);
  }
  return median(times);
}

function allRun({ world, namespace }: Stage, image) {
  const workers = world.ofKind(POD, namespace).filter((pod) => pod.spec.containers[0].image.includes('runtime'));
  return workers.length === REPLICAS && workers.every((pod) => isReady(pod) && imageTagOf(pod) === image);
}

async function byWavegate(world, budget, rounds, { soakSeconds, fetchInterval, argocd }) {
  const graph = (image) => decode(image, { replicas: REPLICAS, ...budget });
  let ms;
  await play(world, { ...stageOptions(budget), config: { soakSeconds }, argocd }, async (s) => {
    await s.deploy(graph('first'));
    await s.advance.stop();
    await Promise.all(s.pods().map(s.kubelet.soak));
    await s.advance.start({ args: ['--fetch-interval', fetchInterval] });
    ms = await timeRollouts(s, rounds, async (image) => {
      await s.settled();
      await s.edit(graph(image));
    });
  });
  return ms;
}

function deployment(namespace, { surge, unavailable }, image) {
  const labels = { app: 'plain' };
  const resources = { limits: { 'nvidia.com/gpu': '1' } };
  const containers = [{ name: 'main', image: `registry.example.com/runtime:${image}`, resources }];
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'plain', namespace },
    spec: {
      replicas: REPLICAS,
      strategy: { rollingUpdate: { maxSurge: surge, maxUnavailable: unavailable } },
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers } },
    },
  };
}

async function byKubernetes(world, budget, rounds) {
  let ms;
  await play(world, stageOptions(budget), async (s) => {
    const apply = (image) => world.plane.apply([deployment(s.namespace, budget, image)]);
    await apply('first');
    await s.until('the first pods', () => allRun(s, 'first'));
    ms = await timeRollouts(s, rounds, apply);
  });
  return ms;
}

/** The rollouts mostly wait for pods, so they all run at once, each on a node of its own. */
export async function rollout() {
  const world = await startWorld();
  try {
    const [plain, ours, plainTight, oursTight, withDefaults] = await Promise.all([
      byKubernetes(world, DEFAULT_BUDGET, 3),
      byWavegate(world, DEFAULT_BUDGET, 3, NO_DELAYS),
      byKubernetes(world, TIGHT_BUDGET, 1),
      byWavegate(world, TIGHT_BUDGET, 1, NO_DELAYS),
      byWavegate(world, DEFAULT_BUDGET, 1, DEFAULTS),
    ]);
    const name = 'a Deployment';
    return [
      compared('Rollout of 8, S = 2, U = 2', ours, { name, ms: plain }, 1.25),
      compared('Rollout of 8, S = 1, U = 0', oursTight, { name, ms: plainTight }, 1.25),
      compared('Rollout of 8, S = 2, U = 2, default settings', withDefaults, { name, ms: plain }),
    ];
  } finally {
    await world.stop();
  }
}
