import { parseArgs } from 'node:util';
import fc from 'fast-check';
import { explore, type Scenario } from './explorer.js';
import { EMPHASES, walk, walks } from './random-walk.js';
import { DROPS, oneRoleGraphs, tightGraphs, twoRoleGraphs } from './scenarios.js';

// The checks of the planner that take too long for the test suite. A broken promise ends it with the events that led there.

const USAGE = 'usage: explore.ts [--minutes 15] [--seed 1] [two-roles | one-role | gpu-budgets | walks]';
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { minutes: { type: 'string', default: '15' }, seed: { type: 'string', default: '1' } },
});
const deadline = Number(values.minutes) * 60_000;

function isTimeUp(): boolean {
  return performance.now() > deadline;
}

function exploreAll(scenarios: Scenario[]): string {
  let [total, finished] = [0, 0];
  for (const scenario of scenarios) {
    const { states, complete } = explore(scenario, isTimeUp);
    console.log(`${String(states).padStart(9)} states${complete ? '' : ' so far'}  ${scenario.name}`);
    total += states;
    if (!complete) break;
    finished += 1;
  }
  return `${total} states, ${finished} of ${scenarios.length} graphs in full`;
}

function walkAll(): string {
  let [count, events] = [0, 0];
  for (let seed = Number(values.seed); !isTimeUp(); seed++) {
    for (const emphasis of Object.values(EMPHASES)) {
      const property = fc.property(walks(emphasis), (plan) => {
        events += walk(plan).length;
        count += 1;
      });
      fc.assert(property, { seed, numRuns: 200 });
    }
  }
  return `${count} walks, ${events} events`;
}

const check = {
  'two-roles': () => exploreAll(twoRoleGraphs()),
  'one-role': () =>
    exploreAll([1, 2, 3].flatMap((replicas) => DROPS.flatMap((drops) => oneRoleGraphs(replicas, drops)))),
  'gpu-budgets': () =>
    exploreAll([1, 2, 3].flatMap((replicas) => DROPS.flatMap((drops) => tightGraphs(replicas, drops)))),
  walks: walkAll,
}[positionals[0] ?? 'two-roles'];
if (!check || !(deadline > 0)) throw new Error(USAGE);

const result = check();
const [wall, cpu] = [performance.now() / 1e3, process.cpuUsage().user / 1e6].map(Math.round);
console.log(`${result}, no promise broken, in ${wall} s (${cpu} s of CPU)`);
