import type { Command } from 'commander';
import { InputError } from '../../generators/base/diagnostics.js';
import { unlessEmpty } from '../../generators/base/records.js';
import { ledgerWarnings } from '../../generators/project/project.js';
import { Contexts } from '../cluster/contexts.js';
import type { PrometheusFlag } from '../cluster/prometheus.js';
import { followSites } from '../controller/follow-sites.js';
import { steppedProjects, warningsOf } from '../controller/holdings.js';
import { openSource, whereaboutsOf, type SourceOptions } from '../controller/open-source.js';
import { readStatuses } from '../controller/read-statuses.js';
import { Sites } from '../controller/sites.js';
import { StatusStore } from '../controller/status-store.js';
import { fleetTable } from '../reports/fleet-table.js';
import { withNextCommands } from '../reports/next-command.js';
import { openProgressDisplay } from '../reports/progress-display.js';
import { statusText } from '../reports/status-text.js';
import { shutdownSignal } from '../system/delay.js';
import { print, sayError, sayWarnings, withoutControls } from '../system/terminal.js';
import { printJson } from '../yaml/print.js';
import {
  fetchIntervalOption,
  fleetOption,
  outputOption,
  prometheusOption,
  recursiveOption,
  sourceCommand,
  withClusterOptions,
  withRemoteOptions,
  type ClusterFlags,
} from './options.js';

interface StatusOptions extends SourceOptions, ClusterFlags {
  readonly output: 'text' | 'json';
  readonly fetchInterval: number;
  readonly prometheus?: readonly PrometheusFlag[];
}

const WIDTH_OF_A_PIPE = 160;

async function watchUntilDone(sites: Sites, { fetchInterval }: StatusOptions): Promise<void> {
  const [store, display] = [new StatusStore(), openProgressDisplay()];
  store.subscribe(() => display.show(store.statuses));
  // A context that the kubeconfig lacks is an error to end with, and nothing to wait for.
  const shouldStop = (): boolean =>
    store.statuses.every((status) => status.state === 'done' || sites.unconnected.includes(status));
  await followSites({ sites, store, fetchInterval, shouldStop, signal: shutdownSignal() }).finally(display.close);
}

async function status(path: string, options: StatusOptions): Promise<void> {
  if (path === '-' && options.watch) throw new InputError('--watch reads the source again and again: give a folder');
  const scope = { ...options, contexts: new Contexts(options) };
  const source = await openSource(path, scope);
  try {
    // In a table, the rows say which graphs have a step to come.
    const behind = options.recursive ? [] : steppedProjects(source.holdings).flatMap(ledgerWarnings);
    sayWarnings([...warningsOf(source.holdings), ...behind]);
    const sites = new Sites(source, scope);
    if (options.watch) await watchUntilDone(sites, options);
    const { statuses, pools } = await readStatuses(sites);
    const [error] = source.holdings.errors;
    if (error && !options.recursive) throw error;
    const graphs = withNextCommands(
      statuses,
      options.recursive ? undefined : path,
      whereaboutsOf(source, path, options),
    );
    const text = (): string =>
      options.recursive
        ? fleetTable(graphs, pools, process.stdout.columns || Number(process.env.COLUMNS) || WIDTH_OF_A_PIPE)
        : graphs.map((graph) => `${statusText(graph, Date.now())}\n`).join('\n');
    print(options.output === 'json' ? printJson({ graphs, pools: unlessEmpty(pools) }) : withoutControls(text()));
    for (const each of sites.errors) sayError(each);
    if (sites.errors.length > 0) process.exitCode = 2;
    else if (graphs.some(({ state }) => state !== 'done')) process.exitCode = 1;
  } finally {
    source.close();
  }
}

export function define(program: Command): void {
  const command = sourceCommand(
    program,
    'status',
    'show progress, what blocks it and what to run next; exit 1 while rolling',
  )
    .addOption(outputOption('text', 'json'))
    .option('--watch', 'follow the rollout until it ends');
  withRemoteOptions(command)
    .addOption(fetchIntervalOption('how often --watch looks for a new ledger'))
    .addOption(recursiveOption())
    .addOption(fleetOption())
    .addOption(prometheusOption());
  withClusterOptions(command).action(status);
}
