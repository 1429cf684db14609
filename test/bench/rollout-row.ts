import { decode } from '../e2e/harness/graph-source.js';
import { play } from '../e2e/harness/scenario.js';
import { startWorld } from '../e2e/harness/world.js';
import { compared } from './measure.js';
import { allRun, deployment, timeRollouts } from './rollout-timing.js';

const REPLICAS = 8;
const SIZE = { replicas: REPLICAS, startMs: 10_000 };
/** Dynamo's and Kubernetes' default of 25%, and the tightest that loses no capacity. */
const DEFAULT_BUDGET = { surge: 2, unavailable: 2 };
const TIGHT_BUDGET = { surge: 1, unavailable: 0 };

const NO_DELAYS = { soakSeconds: 0, fetchInterval: '1', argocd: {} };
/** Argo CD polls Git every 3 minutes, and waits 2 seconds after each wave. */
const DEFAULTS = { soakSeconds: 30, fetchInterval: '15', argocd: { pollMs: 180_000, waveDelayMs: 2000 } };

const stageOptions = ({ surge }) => ({ nodes: [{ gpus: REPLICAS + surge }], kubelet: { startMs: 0 } });

async function byWavegate(world, budget, rounds, { soakSeconds, fetchInterval, argocd }) {
  const graph = (image) => decode(image, { replicas: REPLICAS, ...budget });
  let ms;
  await play(world, { ...stageOptions(budget), config: { soakSeconds }, argocd }, async (s) => {
    await s.deploy(graph('first'));
    await s.advance.stop();
    await Promise.all(s.pods().map(s.kubelet.soak));
    await s.advance.start({ args: ['--fetch-interval', fetchInterval] });
    ms = await timeRollouts(s, SIZE, rounds, async (image) => {
      await s.settled();
      await s.edit(graph(image));
    });
  });
  return ms;
}

async function byKubernetes(world, budget, rounds) {
  let ms;
  await play(world, stageOptions(budget), async (s) => {
    const apply = (image) => world.plane.apply([deployment(s.namespace, { replicas: REPLICAS, ...budget }, image)]);
    await apply('first');
    await s.until('the first pods', () => allRun(s, REPLICAS, 'first'));
    ms = await timeRollouts(s, SIZE, rounds, apply);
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
