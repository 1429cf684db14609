import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { FLEET_FILE } from '../../generators/config/fleet-config.js';
import { printYaml } from '../../plugin/yaml/print.js';
import { startWorld, type World } from '../e2e/harness/world.js';
import { eventually, git } from '../support/cli.js';
import { duration, type Result } from './measure.js';
import {
  countsText,
  IDLE_MS,
  idleThenRoll,
  latency,
  namesIn,
  sourceOf,
  whileWatching,
  workerCount,
  type Layout,
  type Watched,
} from './watched.js';

const CONTEXTS = ['east', 'west'];
const GRAPHS_EACH = 500;
const FOLDERS_EACH = 50;
/** Room for half the graphs to surge, so that the pool has both to admit and to queue. */
const SPARE_GPUS = GRAPHS_EACH / 2;
const MEMORY_BAR = 500;
const UPGRADE_BAR_MS = 60_000;

const gpus = workerCount(GRAPHS_EACH) + SPARE_GPUS;
const FLEET: Layout = {
  graphs: GRAPHS_EACH,
  folderOf: (name, context) => `${context}/team-${namesIn(FLEET).indexOf(name) % FOLDERS_EACH}`,
  files: { [FLEET_FILE]: printYaml({ groups: CONTEXTS.map((name) => ({ name, path: name, context: name, gpus })) }) },
};

/** Nothing is applied, so each graph that the pool admits can take its first step and no other. */
async function upgradeAll({ repository }: Watched) {
  const sources = CONTEXTS.flatMap((context) =>
    namesIn(FLEET).map((name) => [join(FLEET.folderOf(name, context), `${name}.yaml`), sourceOf(FLEET, name, 'c')]),
  );
  await repository.commit('Upgrade every graph', Object.fromEntries(sources));
  const pushedAt = performance.now();
  const upgrade = await git(repository.clone, 'rev-parse', 'HEAD');
  async function steppedLedgers() {
    const files = await git(repository.remote, 'diff', '--name-only', upgrade, 'main', '--', '*/state.json');
    return files.split('\n');
  }
  let [seen, ms] = [upgrade, 0];
  async function hasEveryClusterStepped() {
    if (repository.head() === seen) return false;
    [seen, ms] = [repository.head()!, performance.now() - pushedAt];
    const ledgers = await steppedLedgers();
    return CONTEXTS.every((context) => ledgers.some((file) => file.startsWith(`${context}/`)));
  }
  await eventually('a step on every cluster', hasEveryClusterStepped, 600);
  await sleep(IDLE_MS);
  const commits = Number(await git(repository.remote, 'rev-list', '--count', `${upgrade}..main`));
  return { ms, commits, graphs: (await steppedLedgers()).length };
}

async function measureFleet(watched: Watched): Promise<Result[]> {
  const work = 'Fleet of 1,000 graphs, 100 folders, 2 clusters';
  const { counts, times } = await idleThenRoll(watched);
  const { ms, commits, graphs } = await upgradeAll(watched);
  const memory = await watched.stop();
  return [
    { work, measured: countsText(counts), bar: '0 idle', holds: counts.whileIdle === 0 },
    latency(`${work}, pod ready to step pushed`, times),
    {
      work: `${work}, all upgraded at once`,
      measured: `${graphs} graphs step in ${commits} commits, after ${duration(ms)}`,
      bar: `a commit for each cluster, ${duration(UPGRADE_BAR_MS)}`,
      holds: commits <= CONTEXTS.length && ms <= UPGRADE_BAR_MS,
    },
    {
      work: `${work}, memory`,
      measured: `${memory.toFixed(0)} MiB`,
      bar: `${MEMORY_BAR} MiB`,
      holds: memory < MEMORY_BAR,
    },
  ];
}

export async function fleet() {
  const worlds: Record<string, World> = {};
  try {
    for (const context of CONTEXTS) worlds[context] = await startWorld();
    return await whileWatching(worlds, FLEET, measureFleet);
  } finally {
    for (const world of Object.values(worlds)) await world.stop();
  }
}
