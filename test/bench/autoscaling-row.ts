import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { ADAPTER, adapterCrds, setAdapter } from '../e2e/autoscaler.js';
import { startWorld } from '../e2e/harness/world.js';
import { eventually } from '../support/cli.js';
import type { Result } from './measure.js';
import { FOLDERS, latency, QUIET_MS, STEPS, whileWatching, type Watched } from './watched.js';

const GRAPHS = 200;
const COOLDOWN_SECONDS = 10;
const FLAP_SECONDS = 35;
const HIGHEST = 2 * STEPS;

/** Asks for one replica more at a time, and times the commit of each. */
async function timeScaleUps({ clusters: [cluster], repository, sync }: Watched) {
  const times: number[] = [];
  for (let replicas = STEPS + 1; replicas <= HIGHEST; replicas++) {
    const [before, askedAt] = [repository.head(), performance.now()];
    await setAdapter(cluster, replicas);
    await eventually('the scale', () => repository.head() !== before);
    times.push(performance.now() - askedAt);
    assert.match((await repository.subjects()).at(-1)!, /scale/);
    await sleep(QUIET_MS);
    await sync();
    await sleep(QUIET_MS);
  }
  return times;
}

/** Each commit is applied meanwhile: a graph that waited for its sync would make few commits with no cooldown at all. */
async function flap({ clusters: [cluster], repository, sync }: Watched): Promise<Omit<Result, 'work'>> {
  const before = (await repository.subjects()).length;
  const startedAt = performance.now();
  const seconds = () => (performance.now() - startedAt) / 1000;
  async function ask() {
    for (let turn = 1; turn <= FLAP_SECONDS; turn++) {
      await setAdapter(cluster, HIGHEST - (turn % 2));
      await sleep(1000);
    }
  }
  async function keepSyncing() {
    let applied = repository.head();
    while (seconds() < FLAP_SECONDS) {
      if (repository.head() === applied) await sleep(50);
      else applied = await sync();
    }
  }
  await Promise.all([ask(), keepSyncing()]);
  const commits = (await repository.subjects()).length - before;
  assert.ok(commits >= 2, 'the adapter was not followed down and up');
  // A fall in each cooldown that has begun, and the rise after it.
  const allowed = 2 * Math.ceil(seconds() / COOLDOWN_SECONDS);
  return {
    measured: `${commits} commits in ${seconds().toFixed(0)} s`,
    bar: `${allowed}, at a cooldown of ${COOLDOWN_SECONDS} s`,
    holds: commits <= allowed,
  };
}

async function measureScaling(work: string, watched: Watched): Promise<Result[]> {
  const [{ world, namespace }] = watched.clusters;
  await eventually(
    'the adapters',
    () => world.ofKind(ADAPTER, namespace).filter(({ status }) => status).length === GRAPHS,
  );
  return [
    latency(`${work}, scale-up asked to commit pushed`, await timeScaleUps(watched)),
    { work: `${work}, an adapter that flaps each second`, ...(await flap(watched)) },
  ];
}

export async function autoscaling() {
  const world = await startWorld(await adapterCrds());
  try {
    await world.track(ADAPTER);
    const settings = { max: HIGHEST, cooldownSeconds: COOLDOWN_SECONDS };
    const layout = { graphs: GRAPHS, folderOf: FOLDERS['one folder'], autoscaling: settings };
    return await whileWatching({ world }, layout, (watched) =>
      measureScaling(`Autoscaling, ${GRAPHS} graphs in one folder`, watched),
    );
  } finally {
    await world.stop();
  }
}
