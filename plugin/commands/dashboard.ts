import type { Command } from 'commander';
import { InputError } from '../../generators/base/diagnostics.js';
import { Contexts } from '../cluster/contexts.js';
import type { PrometheusFlag } from '../cluster/prometheus.js';
import { followSites } from '../controller/follow-sites.js';
import { warningsOf } from '../controller/holdings.js';
import { openSource, whereaboutsOf, type SourceOptions } from '../controller/open-source.js';
import { Sites } from '../controller/sites.js';
import { StatusStore } from '../controller/status-store.js';
import type { Board } from '../dashboard/board.js';
import { serveDashboard } from '../dashboard/server.js';
import { doubtsAbout, Watcher } from '../dashboard/watcher.js';
import { shutdownSignal } from '../system/delay.js';
import { say, sayWarnings } from '../system/terminal.js';
import {
  fetchIntervalOption,
  fleetOption,
  prometheusOption,
  recursiveOption,
  sourceCommand,
  withClusterOptions,
  withRemoteOptions,
  type ClusterFlags,
} from './options.js';

interface DashboardOptions extends SourceOptions, ClusterFlags {
  readonly listen: string;
  readonly fetchInterval: number;
  readonly prometheus?: readonly PrometheusFlag[];
}

async function serve(sites: Sites, path: string, options: DashboardOptions): Promise<void> {
  const { fetchInterval } = options;
  const [store, watchers, signal] = [new StatusStore(), [] as Watcher[], shutdownSignal()];
  const board: Board = {
    store,
    source: sites.source,
    path: options.recursive ? undefined : path,
    whereabouts: whereaboutsOf(sites.source, path, options),
    errors: () => sites.errors,
    doubts: () => doubtsAbout(watchers, fetchInterval),
  };
  // A kubeconfig that names no cluster is an error before there is an address to open.
  await sites.open();
  const listener = await serveDashboard(board, options.listen);
  say(`Serving the dashboard on ${listener.url}`);
  await followSites({
    sites,
    store,
    fetchInterval,
    signal,
    workerFor(site) {
      const watcher = new Watcher(site);
      watchers.push(watcher);
      return watcher;
    },
  }).finally(listener.close);
}

async function dashboard(path: string, options: DashboardOptions): Promise<void> {
  if (path === '-') throw new InputError('the dashboard reads the source again and again: give a folder');
  const scope = { ...options, contexts: new Contexts(options) };
  const source = await openSource(path, { ...scope, watch: true });
  try {
    sayWarnings(warningsOf(source.holdings));
    await serve(new Sites(source, scope), path, options);
  } finally {
    source.close();
  }
}

export function define(program: Command): void {
  const command = sourceCommand(program, 'dashboard', 'serve a live, read-only page of every graph')
    .option('--listen <host:port>', 'the address to serve on; there is no login', '127.0.0.1:8080')
    .addOption(recursiveOption());
  withRemoteOptions(command)
    .addOption(fetchIntervalOption('how often to look for a new ledger'))
    .addOption(fleetOption())
    .addOption(prometheusOption());
  withClusterOptions(command).action(dashboard);
}
