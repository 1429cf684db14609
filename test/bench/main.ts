import { execFileSync } from 'node:child_process';
import { availableParallelism, cpus, loadavg, totalmem } from 'node:os';
import { Argument, program } from 'commander';
import { autoscaling } from './autoscaling-row.js';
import { dashboard } from './dashboard-row.js';
import { fleet } from './fleet-row.js';
import { history } from './history-row.js';
import type { Result } from './measure.js';
import { oneGraph, preview, recipe, tenThousandGraphs, thousandGraphs } from './offline-rows.js';
import { planSize } from './plan-row.js';
import { rollout } from './rollout-row.js';
import { syncers } from './syncers-row.js';
import { watch } from './watch-row.js';

const ROWS: Record<string, () => Promise<Result[]>> = {
  one: oneGraph,
  thousand: thousandGraphs,
  'ten-thousand': tenThousandGraphs,
  recipe,
  preview,
  plan: planSize,
  history,
  watch,
  dashboard,
  fleet,
  autoscaling,
  rollout,
  syncers,
};

const verdictOf = ({ holds }: Result) => (holds === undefined ? '' : holds ? 'holds' : '**missed**');

/** Every row runs the command with the Node that runs the bench, so this version is the one measured. */
function describeMachine() {
  const kustomize = execFileSync('kustomize', ['version'], { encoding: 'utf8' }).trim();
  const hardware = `${availableParallelism()} cores of ${cpus()[0].model}, ${(totalmem() / 2 ** 30).toFixed(0)} GiB`;
  return `${hardware}, ${process.platform}, Node ${process.version}, Kustomize ${kustomize}`;
}

const { args } = program
  .name('npm run bench --')
  .addArgument(new Argument('[rows...]', 'the rows to measure (default: all)').choices(Object.keys(ROWS)))
  .parse();

console.log(`${describeMachine()}\n\n| Work | Measured | Bar | Verdict |\n| --- | --- | --- | --- |`);
const loads: string[] = [];
for (const name of args.length > 0 ? args : Object.keys(ROWS)) {
  loads.push(`${name} ${loadavg()[0].toFixed(1)}`);
  for (const result of await ROWS[name]()) {
    console.log(`| ${result.work} | ${result.measured} | ${result.bar} | ${verdictOf(result)} |`);
  }
}
console.log(`\nLoad average before each row: ${loads.join(', ')}`);
