import { Option, type Command } from 'commander';
import { InputError } from '../../generators/base/diagnostics.js';
import { Contexts } from '../cluster/contexts.js';
import type { PrometheusFlag } from '../cluster/prometheus.js';
import { advanceOnce } from '../controller/advance-once.js';
import { advanceAndWatch } from '../controller/advance.js';
import { BranchProjects } from '../controller/branch-projects.js';
import { warningsOf } from '../controller/holdings.js';
import { whereaboutsOf } from '../controller/open-source.js';
import { Sites } from '../controller/sites.js';
import { StatusStore } from '../controller/status-store.js';
import { Workspace, type WorkspaceOptions } from '../git/workspace.js';
import { shutdownSignal } from '../system/delay.js';
import { sayWarningsOnce } from '../system/terminal.js';
import {
  committingCommand,
  fetchIntervalOption,
  prometheusOption,
  withClusterOptions,
  type ClusterFlags,
} from './options.js';

interface AdvanceOptions extends WorkspaceOptions, ClusterFlags {
  readonly watch?: boolean;
  readonly untilDone?: boolean;
  readonly recursive?: boolean;
  readonly fetchInterval: number;
  readonly metricsAddress?: string;
  readonly prometheus?: readonly PrometheusFlag[];
  readonly notifyUrlFile?: string;
}

async function advance(path: string, options: AdvanceOptions): Promise<void> {
  if (options.metricsAddress && !options.watch) throw new InputError('--metrics-address needs --watch');
  const { notifyUrlFile } = options;
  if (notifyUrlFile !== undefined && !options.push) throw new InputError('--notify-url-file needs --push');
  const notifier =
    notifyUrlFile === undefined
      ? undefined
      : new (await import('../controller/notifier.js')).Notifier(notifyUrlFile, options);
  const signal = shutdownSignal();
  const metrics = options.metricsAddress
    ? await (await import('../controller/metrics.js')).serveMetrics(options.metricsAddress)
    : undefined;
  let workspace: Workspace | undefined;
  let isDone = false;
  try {
    workspace = await Workspace.open(path, options, signal);
    const scope = { ...options, contexts: new Contexts(options) };
    const branch = new BranchProjects(workspace, scope);
    await branch.sync();
    sayWarningsOnce(warningsOf(branch.holdings));
    const { watch, untilDone, fetchInterval } = options;
    const [sites, store] = [new Sites(branch, scope), new StatusStore()];
    const context = {
      watch,
      untilDone,
      fetchInterval,
      whereabouts: whereaboutsOf(branch, path, options),
      branch,
      sites,
      store,
      metrics,
      notifier,
      signal,
    };
    if (options.watch) isDone = await advanceAndWatch(context);
    else await advanceOnce(context);
  } catch (error) {
    // Being told to stop is how a service ends, even while it is still cloning.
    if (!(options.watch && signal.aborted)) throw error;
  } finally {
    workspace?.close();
    await metrics?.close();
    await notifier?.close();
  }
  if (options.untilDone && !isDone) process.exitCode = 1;
}

export function define(program: Command): void {
  const command = committingCommand(program, 'advance', 'observe the cluster and commit the next step, if there is one')
    .option('--watch', 'keep going, and commit each step as it is earned')
    .addOption(new Option('--until-done', 'watch until every rollout has ended').implies({ watch: true }))
    .option('--recursive', 'work on every Wavegate folder under the path')
    .addOption(new Option('--repo <url>', 'clone this repository, and take the path inside it').implies({ push: true }))
    .addOption(fetchIntervalOption('how often --watch looks for new commits'))
    .option('--metrics-address <host:port>', 'serve /healthz and /metrics here while watching')
    .option('--notify-url-file <file>', 'post each start, wait, stall, rollback and end to the URL in this file')
    .addOption(prometheusOption());
  withClusterOptions(command).action(advance);
}
