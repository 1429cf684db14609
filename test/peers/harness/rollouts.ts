import assert from 'node:assert/strict';
import { commitShell } from '../../e2e/fault-steps.js';
import { decode } from '../../e2e/harness/graph-source.js';
import { isReady } from '../../e2e/harness/pods.js';
import { play } from '../../e2e/harness/scenario.js';

export const graph = (image) => decode(image, { replicas: 4, surge: 1, unavailable: 1 });

/** Declares tests that play on a world, a few at a time. */
export function scenariosOn(worldOf, defaults, atOnce = 3) {
  const waiting: (() => Promise<unknown>)[] = [];
  const isFiltered = process.argv.some((arg) => /^(-g|-f|--f?grep)/.test(arg));
  const startNext = () =>
    void (
      isFiltered ||
      waiting
        .shift()?.()
        .catch(() => {})
    );
  let hasBegun = false;
  return function scenario(title, options, body) {
    let outcome;
    const start = () => (outcome ??= play(worldOf(), { ...defaults, ...options }, body).finally(startNext));
    waiting.push(start);
    it(title, () => {
      for (let count = 0; !hasBegun && count < atOnce; count++) startNext();
      hasBegun = true;
      return start();
    }).timeout(0);
  };
}

/** As the manual has it: `init`, push, and start `advance`. */
export async function deploy(s, first) {
  await s.install({ llm: first }, { init: true });
  await s.until('advance to note the cluster', () => s.advance.output().includes('note the cluster'));
  await s.settled();
}

export const statusOf = async (s, ...flags) =>
  JSON.parse((await s.run(['status', s.path, '--remote', ...flags, '-o', 'json'])).stdout).graphs[0];

/** What must hold on either syncer. The monitor judges the floor and the ceiling of each. */
export function everydayRollouts(scenario, branch) {
  scenario('installs a graph and leaves it alone, and upgrades it in a few quiet commits', {}, async (s) => {
    await deploy(s, graph('a'));
    const [commits, printed] = [(await s.repository.subjects(branch)).length, s.advance.output().length];
    await s.rollTo(graph('b'));
    const steps = (await s.repository.subjects(branch)).slice(commits).filter((subject) => /^wavegate/.test(subject));
    assert.deepEqual(
      steps.filter((subject) => /wave 0/.test(subject)),
      [],
    );
    const lines = s.advance.output().slice(printed).trimEnd().split('\n');
    assert.deepEqual(
      lines.filter((line) => !/^\d{4}-\S+Z /.test(line) || /If this lasts|refused|stalled/.test(line)),
      [],
    );
    assert.equal(lines.filter((line) => line.includes(' Committed ')).length, steps.length);
  });

  scenario('goes back from halfway', {}, async (s) => {
    await deploy(s, graph('a'));
    s.kubelet.stateOf = (pod) =>
      s.pods({ image: 'b' }).filter(isReady).length >= 2 && !isReady(pod) ? 'Starting' : undefined;
    await s.edit(graph('b'));
    await s.until('half of the pods', () => s.pods({ image: 'b' }).length > 2);
    await s.edit(graph('a'));
    await s.until('the way back', () => s.pods({ image: 'a' }).some((pod) => !isReady(pod)));
    s.kubelet.stateOf = () => undefined;
    await s.settled();
  });

  scenario('lands the fix for a broken image', {}, async (s) => {
    await deploy(s, graph('a'));
    await s.edit(graph('broken'));
    await s.until('the report', () => s.advance.output().includes('PodsFailing'));
    await s.rollTo(graph('c'));
  });

  scenario('holds a graph whose file is emptied, and drains one that is deleted', {}, async (s) => {
    await deploy(s, graph('a'));
    await commitShell(s, ': > llm.yaml');
    s.syncer.notify();
    await s.until('the hold', () => s.advance.output().includes('SourceMissing'));
    assert.equal(s.pods().filter(isReady).length, 4);
    await s.rollTo(graph('a'));
    await s.rollTo(undefined);
  });
}
