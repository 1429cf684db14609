import { decode } from '../e2e/harness/graph-source.js';
import { play } from '../e2e/harness/scenario.js';
import { realArgoCd, startArgoCd } from '../peers/harness/argocd.js';
import { realFlux, startFlux } from '../peers/harness/flux.js';
import { hasPeers, type Peer } from '../peers/harness/peers.js';
import { deploy } from '../peers/harness/rollouts.js';
import { toYaml } from '../support/yaml.js';
import { compared, type Result } from './measure.js';
import { allRun, deployment, timeRollouts } from './rollout-timing.js';

const ROLE = { replicas: 4, surge: 1, unavailable: 1 };
const SIZE = { replicas: ROLE.replicas, startMs: 30_000 };
const STAGE = { nodes: [{ gpus: ROLE.replicas + ROLE.surge }], kubelet: { startMs: 0 } };
const MOST_COMMITS = 8;

const SYNCERS = [
  {
    name: 'Argo CD',
    peers: ['argocd'],
    start: startArgoCd,
    branch: 'main',
    ours: { syncer: realArgoCd() },
    plain: { syncer: realArgoCd((spec) => delete spec.source.plugin) },
  },
  {
    name: 'Flux',
    peers: ['source-controller', 'kustomize-controller'],
    start: startFlux,
    branch: 'rendered',
    ours: { flux: {}, syncer: realFlux },
    plain: { syncer: (context, { path }) => realFlux(context, { path, branch: 'rendered', follows: 'main' }) },
  },
];

async function byWavegate(world, { ours, branch }) {
  const measured = { ms: 0, commits: 0 };
  await play(world, { ...STAGE, ...ours }, async (s) => {
    const commits = async () => (await s.repository.subjects(branch)).length;
    await deploy(s, decode('first', ROLE));
    const before = await commits();
    measured.ms = await timeRollouts(s, SIZE, 1, (image) => s.edit(decode(image, ROLE)));
    await s.settled();
    // On the user's own branch, one of them is the user's.
    measured.commits = (await commits()) - before - (branch === 'main' ? 1 : 0);
  });
  return measured;
}

async function byKubernetes(world, { plain }) {
  let ms;
  await play(world, { ...STAGE, ...plain }, async (s) => {
    async function push(image) {
      const files = { [`${s.path}/plain.yaml`]: toYaml(deployment(s.namespace, ROLE, image)) };
      await s.repository.commit(`Run ${image}`, async () => s.repository.write(files));
      s.syncer.notify();
    }
    await push('first');
    await s.until('the first pods', () => allRun(s, ROLE.replicas, 'first') && s.syncer.synced());
    ms = await timeRollouts(s, SIZE, 1, push);
  });
  return ms;
}

/** On each real syncer in turn, a graph and a Deployment roll side by side. Each push is announced, as by a webhook. */
export async function syncers() {
  const results: Result[] = [];
  for (const syncer of SYNCERS) {
    const work = `Rollout of 4 on the real ${syncer.name}`;
    if (!hasPeers(...(syncer.peers as Peer[]))) {
      results.push({ work, measured: 'skipped: not in WAVEGATE_PEERS', bar: 'none' });
      continue;
    }
    const { world, stop } = await syncer.start();
    try {
      const [{ ms, commits }, plain] = await Promise.all([byWavegate(world, syncer), byKubernetes(world, syncer)]);
      results.push(compared(work, ms, { name: 'a Deployment', ms: plain }, 1.3), {
        work: `${work}, commits`,
        measured: `${commits}`,
        bar: `${MOST_COMMITS}`,
        holds: commits <= MOST_COMMITS,
      });
    } finally {
      await stop();
    }
  }
  return results;
}
