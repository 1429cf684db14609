import { budget } from '../support/simulation/world.js';
import { inEveryState, onWalks } from './checks.js';
import { oneRoleGraphs, reshapedGraph, smallGraph, tightGraphs, upgrades } from './scenarios.js';

describe('the promises hold, at length,', () => {
  inEveryState('2 replicas, under every budget, through upgrades and reverts', 30_000, () =>
    oneRoleGraphs(2, 'unready-first', { edits: upgrades }),
  );
  inEveryState('1 replica, under every budget, through edits of every kind and an ended sync', 30_000, () =>
    oneRoleGraphs(1, 'unready-first', {}, { termination: 1 }),
  );
  inEveryState('3 groups that go by index, under the default budgets, through edits of every kind', 10_000, () => [
    smallGraph({ worker: budget(3, 1, 0) }, 'highest-index'),
  ]);
  inEveryState('a graph whose prefill is dropped or renamed', 15_000, () => [
    reshapedGraph(budget(1, 1, 0), budget(1, 1, 0), ['b', 'p', 'e', 'f'], 'unready-first'),
  ]);
  inEveryState('1 replica, under every budget, in a tight gpuBudget', 20_000, () => tightGraphs(1, 'unready-first'));
  onWalks({ seed: 2, numRuns: 200 });
});
