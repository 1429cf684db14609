import assert from 'node:assert/strict';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startProxy } from '../support/proxy.js';
import { createAdvancer } from '../e2e/harness/advancer.js';
import { decode, graphSource } from '../e2e/harness/graph-source.js';
import { POD } from '../e2e/harness/kinds.js';
import { addNodes, startKubelet } from '../e2e/harness/kubelet.js';
import { isReady, readyCondition } from '../e2e/harness/pods.js';
import { createRepository } from '../e2e/harness/repository.js';
import { startWorld } from '../e2e/harness/world.js';
import { eventually, tempFolder, wavegate } from '../support/cli.js';
import { duration, execute, median, wavegateCommand, type Result } from './measure.js';
import { numbered } from './sources.js';

/** The one graph that rolls earns a drain for each of its replicas. */
const STEPS = 5;
const IDLE_MS = 5000;
const QUIET_MS = 1000;
const LATENCY_BAR_MS = 1000;

const rolling = (image) => graphSource('llm', decode(image, { replicas: STEPS }));

/** Records the graphs and commits them. `folderOf` gives each one's folder in the repository. */
async function commitGraphs({ repository, namespace }, idle: string[], folderOf) {
  const all = tempFolder({
    'wavegate.yaml': `namespace: ${namespace}\nsoakSeconds: 0\n`,
    'llm.yaml': rolling('a'),
    ...Object.fromEntries(idle.map((name) => [`${name}.yaml`, graphSource(name, decode('a', { replicas: 1 }))])),
  });
  await execute(wavegateCommand('init', all));
  await repository.commit('Add the graphs', (clone) => {
    for (const name of ['llm', ...idle]) {
      for (const path of ['wavegate.yaml', `${name}.yaml`, `.wavegate/${namespace}.${name}`]) {
        cpSync(join(all, path), join(clone, folderOf(name), path), { recursive: true });
      }
    }
  });
  return all;
}

/** In place of a syncer, whose work on 200 graphs would compete with what is measured. */
async function applyRendered({ world }, path) {
  const { code, stdout, stderr } = await wavegate(['render', path, '-o', 'json']);
  assert.equal(code, 0, stderr);
  await world.plane.apply(JSON.parse(stdout).items);
}

/** Lets the rolling graph's new pods become ready one by one, and times the commit that each one earns. */
async function timeSteps(context, { kubelet, proxy, file }) {
  const { world, namespace, repository } = context;
  const starting = () => world.ofKind(POD, namespace).find((pod) => readyCondition(pod)?.status === 'False');
  let released;
  let earnedAt;
  kubelet.stateOf = (pod) => {
    if (isReady(pod)) return undefined;
    if (pod.metadata.uid !== released) return 'Starting';
    earnedAt ??= performance.now();
    return 'Ready';
  };
  await repository.commit('Upgrade one graph', { [file]: rolling('b') });

  const steps: { ms: number; requests: number }[] = [];
  let applied;
  while (steps.length < STEPS) {
    await eventually('a commit or a new pod', () => repository.head() !== applied || starting());
    if (repository.head() === applied) await sleep(QUIET_MS);
    if (repository.head() !== applied) {
      applied = repository.head();
      await applyRendered(context, join(await repository.checkout(applied), file));
      continue;
    }
    const requestsBefore = proxy.requests.length;
    [released, earnedAt] = [starting().metadata.uid, undefined];
    await eventually('the step', () => repository.head() !== applied);
    const ms = performance.now() - earnedAt;
    await sleep(QUIET_MS);
    steps.push({ ms, requests: proxy.requests.length - requestsBefore });
    assert.match((await repository.subjects()).at(-1)!, /drain/);
  }
  return steps;
}

/** Runs `advance --watch` behind a proxy that counts its requests, beside `idleCount` graphs that never change. */
async function observeAdvance(world, idleCount, folderOf) {
  const ending = new AbortController();
  const [namespace, repository] = [await world.plane.createNamespace('bench'), await createRepository()];
  const context = { world, namespace, repository, signal: ending.signal, log: () => {} };
  const proxy = await startProxy(world.plane.kubeconfig);
  const advance = createAdvancer(context, ['.', '--recursive']);
  try {
    await addNodes(context, [{ gpus: 200 }, { gpus: 200 }, { gpus: 200 }]);
    const kubelet = startKubelet(context, { startMs: 0, stopMs: 0 });
    await applyRendered(context, await commitGraphs(context, numbered(idleCount, 'idle'), folderOf));
    const podCount = 2 * idleCount + STEPS + 1;
    await eventually('the pods', () => world.ofKind(POD, namespace).filter(isReady).length === podCount, 600);

    // Its first sight of a graph costs a note and an Event, once.
    await advance.start();
    await eventually('its notes', () => advance.output().match(/note the cluster/g)?.length > idleCount, 600);
    await advance.stop();
    const printed = advance.output().length;
    await advance.start({ kubeconfig: proxy.kubeconfig });
    await eventually('advance to report', () => advance.output().includes(`${namespace}/llm`, printed));
    await sleep(QUIET_MS);
    const atStart = proxy.requests.length;
    await sleep(IDLE_MS);
    const whileIdle = proxy.requests.length - atStart;
    const steps = await timeSteps(context, { kubelet, proxy, file: join(folderOf('llm'), 'llm.yaml') });
    const watches = proxy.requests.filter((request) => request.includes('watch=')).length;
    const perStep = median(steps.map(({ requests }) => requests));
    return { counts: { watches, atStart, whileIdle, perStep }, times: steps.map(({ ms }) => ms) };
  } catch (error: any) {
    throw new Error(`${error.message}\n${advance.output().slice(-2000)}`, { cause: error });
  } finally {
    ending.abort();
    proxy.stop();
  }
}

const countsText = ({ watches, atStart, whileIdle, perStep }) =>
  `${watches} watches; requests: ${atStart} at start, ${whileIdle} idle, ${perStep} a step`;

export async function watch() {
  const world = await startWorld();
  try {
    const alone = await observeAdvance(world, 0, () => 'apps');
    const results: Result[] = [{ work: '`advance --watch`, 1 graph', measured: countsText(alone.counts), bar: 'none' }];
    const layouts = { 'a folder each': (name) => `apps/${name}`, 'one folder': () => 'apps' };
    for (const [layout, folderOf] of Object.entries(layouts)) {
      const { counts, times } = await observeAdvance(world, 199, folderOf);
      const work = `\`advance --watch\`, 200 graphs, ${layout}`;
      const hasGrown = Object.entries(counts).some(([name, count]) => count > alone.counts[name]);
      results.push(
        { work, measured: countsText(counts), bar: 'no more than for 1 graph', holds: !hasGrown },
        {
          work: `${work}, pod ready to step pushed`,
          measured: `${duration(median(times))} (slowest ${duration(Math.max(...times))})`,
          bar: duration(LATENCY_BAR_MS),
          holds: median(times) <= LATENCY_BAR_MS,
        },
      );
    }
    return results;
  } finally {
    await world.stop();
  }
}
