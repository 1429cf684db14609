import assert from 'node:assert/strict';
import { cpSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createAdvancer } from '../e2e/harness/advancer.js';
import { decode, graphSource, type Role } from '../e2e/harness/graph-source.js';
import { POD } from '../e2e/harness/kinds.js';
import { addNodes, startKubelet } from '../e2e/harness/kubelet.js';
import { isReady, readyCondition } from '../e2e/harness/pods.js';
import { createRepository } from '../e2e/harness/repository.js';
import type { World } from '../e2e/harness/world.js';
import { eventually, tempFolder, wavegate } from '../support/cli.js';
import { entriesOf, kubeconfigText, startProxy } from '../support/proxy.js';
import { duration, execute, median, memoryIn, memoryReporter, wavegateCommand, type Result } from './measure.js';
import { numbered } from './sources.js';

/** The graph that is timed, `llm`, earns a drain for each of its replicas. */
export const STEPS = 5;
export const QUIET_MS = 1000;
export const IDLE_MS = 5000;
const LATENCY_BAR_MS = 1000;
const PODS_PER_NODE = 200;

export interface Layout {
  /** On each cluster: `llm`, and others of one replica. */
  graphs: number;
  /** A graph's folder in the repository. */
  folderOf: (name: string, context: string) => string;
  /** Gives every graph an adapter, and these settings. */
  autoscaling?: object;
  /** More files for the repository, by path. */
  files?: Record<string, string>;
}

export const FOLDERS: Record<string, Layout['folderOf']> = {
  'a folder each': (name) => `apps/${name}`,
  'one folder': () => 'apps',
};

export const namesIn = ({ graphs }: Layout) => ['llm', ...numbered(graphs - 1, 'idle')];
export const workerCount = (graphs: number) => graphs - 1 + STEPS;

export function sourceOf({ autoscaling }: Layout, name, image) {
  const replicas = name === 'llm' ? STEPS : 1;
  const role: Partial<Role> = { replicas, seed: autoscaling && replicas };
  return graphSource(name, decode(image, role));
}

/** In place of a syncer, whose work on so many graphs would compete with what is measured. */
async function applyRendered({ world }, path) {
  const { code, stdout, stderr } = await wavegate(['render', path, '-o', 'json']);
  assert.equal(code, 0, stderr);
  await world.plane.apply(JSON.parse(stdout).items);
}

/** Records a cluster's graphs, commits them, and waits until they run. */
async function deploy(cluster, layout: Layout) {
  const { world, namespace, repository, context } = cluster;
  const names = namesIn(layout);
  const all = tempFolder({
    'wavegate.yaml': JSON.stringify({ namespace, soakSeconds: 0, autoscaling: layout.autoscaling }),
    ...Object.fromEntries(names.map((name) => [`${name}.yaml`, sourceOf(layout, name, 'a')])),
  });
  await execute(wavegateCommand('init', all));
  await repository.commit('Add the graphs', (clone) => {
    repository.write(layout.files ?? {});
    for (const name of names) {
      for (const path of ['wavegate.yaml', `${name}.yaml`, `.wavegate/${namespace}.${name}`]) {
        cpSync(join(all, path), join(clone, layout.folderOf(name, context), path), { recursive: true });
      }
    }
  });
  const podCount = layout.graphs + workerCount(layout.graphs);
  const nodes = Array.from({ length: Math.ceil(podCount / PODS_PER_NODE) + 1 }, () => ({ gpus: PODS_PER_NODE }));
  await addNodes(cluster, nodes);
  await applyRendered(cluster, all);
  await eventually('the pods', () => world.ofKind(POD, namespace).filter(isReady).length === podCount, 600);
}

async function openCluster(context: string, world: World, repository, signal) {
  const place = { world, namespace: await world.plane.createNamespace('bench'), repository, signal, log: () => {} };
  const proxy = await startProxy(world.plane.kubeconfig);
  signal.addEventListener('abort', proxy.stop);
  return { ...place, context, proxy, kubelet: startKubelet(place, { startMs: 0, stopMs: 0 }) };
}

export type Watched = Awaited<ReturnType<typeof startWatched>>;

async function startWatched(worlds: Record<string, World>, layout: Layout, signal) {
  const repository = await createRepository();
  const clusters = await Promise.all(
    Object.entries(worlds).map(([context, world]) => openCluster(context, world, repository, signal)),
  );
  for (const cluster of clusters) await deploy(cluster, layout);
  const [first] = clusters;
  const advance = createAdvancer(first, ['.', '--recursive']);
  const kubeconfigs = clusters.map(({ context, proxy }) =>
    join(tempFolder({ kubeconfig: kubeconfigText(entriesOf(proxy.kubeconfig), context) }), 'kubeconfig'),
  );
  const file = join(layout.folderOf('llm', first.context), 'llm.yaml');
  return {
    layout,
    repository,
    clusters,
    advance,
    /** The first cluster's `llm`. */
    file,
    requests: () => clusters.flatMap(({ proxy }) => proxy.requests),
    /** Applies that graph as the remote has it, and gives the revision. */
    async sync() {
      const revision = repository.head();
      await applyRendered(first, join(await repository.checkout(revision), file));
      return revision;
    },
    /** Starts `advance`, with no request counted yet, and waits until it has reported on every cluster. */
    async start() {
      for (const { proxy } of clusters) proxy.requests.length = 0;
      const printed = advance.output().length;
      await advance.start({ kubeconfig: kubeconfigs.join(delimiter), env: { NODE_OPTIONS: memoryReporter() } });
      const hasReported = ({ namespace }) =>
        new RegExp(`${namespace}/llm.*: done`).test(advance.output().slice(printed));
      await eventually('advance to report', () => clusters.every(hasReported), 600);
      await sleep(QUIET_MS);
    },
    /** Gives the most memory that it held, in MiB. */
    async stop() {
      await advance.stop();
      return memoryIn(advance.output());
    },
  };
}

/** Runs `advance --watch` on clusters, by context, each behind a proxy that counts its requests. */
export async function whileWatching<T>(
  worlds: Record<string, World>,
  layout: Layout,
  measure: (watched: Watched) => Promise<T>,
) {
  const ending = new AbortController();
  let watched: Watched | undefined;
  try {
    watched = await startWatched(worlds, layout, ending.signal);
    // Its first sight of a graph costs a note and an Event, once.
    await watched.start();
    assert.equal(watched.advance.output().match(/note the cluster/g)?.length, layout.graphs * watched.clusters.length);
    await watched.stop();
    await watched.start();
    return await measure(watched);
  } catch (error: any) {
    throw new Error(`${error.message}\n${watched?.advance.output().slice(-2000) ?? ''}`, { cause: error });
  } finally {
    ending.abort();
  }
}

/** Lets the rolling graph's new pods become ready one by one, and times the commit that each one earns. */
async function timeSteps({ clusters, repository, layout, file, requests, sync }: Watched) {
  const [{ world, namespace, kubelet }] = clusters;
  const starting = () => world.ofKind(POD, namespace).find((pod) => readyCondition(pod)?.status === 'False');
  let released;
  let earnedAt;
  kubelet.stateOf = (pod) => {
    if (isReady(pod)) return undefined;
    if (pod.metadata.uid !== released) return 'Starting';
    earnedAt ??= performance.now();
    return 'Ready';
  };
  await repository.commit('Upgrade one graph', { [file]: sourceOf(layout, 'llm', 'b') });

  const steps: { ms: number; requests: number }[] = [];
  let applied;
  while (steps.length < STEPS) {
    await eventually('a commit or a new pod', () => repository.head() !== applied || starting());
    if (repository.head() === applied) await sleep(QUIET_MS);
    if (repository.head() !== applied) {
      applied = await sync();
      continue;
    }
    const requestsBefore = requests().length;
    [released, earnedAt] = [starting().metadata.uid, undefined];
    await eventually('the step', () => repository.head() !== applied);
    const ms = performance.now() - earnedAt;
    await sleep(QUIET_MS);
    steps.push({ ms, requests: requests().length - requestsBefore });
    assert.match((await repository.subjects()).at(-1)!, /drain/);
  }
  return steps;
}

/** Counts the requests while nothing changes, and then rolls one graph. */
export async function idleThenRoll(watched: Watched) {
  const atStart = watched.requests().length;
  await sleep(IDLE_MS);
  const whileIdle = watched.requests().length - atStart;
  const steps = await timeSteps(watched);
  const watches = watched.requests().filter((request) => request.includes('watch=')).length;
  const perStep = median(steps.map(({ requests }) => requests));
  return { counts: { watches, atStart, whileIdle, perStep }, times: steps.map(({ ms }) => ms) };
}

export const countsText = ({ watches, atStart, whileIdle, perStep }) =>
  `${watches} watches; requests: ${atStart} at start, ${whileIdle} idle, ${perStep} a step`;

export const latency = (work: string, times: number[]): Result => ({
  work,
  measured: `${duration(median(times))} (slowest ${duration(Math.max(...times))})`,
  bar: duration(LATENCY_BAR_MS),
  holds: median(times) <= LATENCY_BAR_MS,
});
