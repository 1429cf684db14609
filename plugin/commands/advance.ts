import { InputError, type Diagnostic } from '../../generators/base/diagnostics.js';
import { namespacedName } from '../../generators/kube/object-name.js';
import { isRefusal } from '../../generators/rollout/next-change.js';
import { connect } from '../cluster/client.js';
import { Advancer } from '../controller/advancer.js';
import { readOrphans, warnOfOrphans } from '../controller/orphans.js';
import { StepClock } from '../controller/step-clock.js';
import { watchAndAdvance, type WatchContext } from '../controller/watch-loop.js';
import { Workspace, type WorkspaceOptions } from '../git/workspace.js';
import { statusLine } from '../reports/status-text.js';
import { delay } from '../system/delay.js';
import { shutdownSignal } from '../system/shutdown.js';
import { say } from '../system/terminal.js';

interface AdvanceOptions extends WorkspaceOptions {
  readonly watch?: boolean;
  readonly untilDone?: boolean;
  readonly recursive?: boolean;
  readonly fetchInterval: number;
  readonly metricsAddress?: string;
  readonly argocdNamespace: string;
  readonly context?: string;
}

/** How long one run waits for Argo CD to end an operation. If that takes longer, the next run carries on. */
const ENDING_TRIES = 20;
const ENDING_PAUSE_MS = 500;

async function advanceOnce({
  advancer,
  cluster,
  clock,
  signal,
  dryRun,
  ...options
}: WatchContext & AdvanceOptions): Promise<void> {
  let round = await advancer.round();
  for (let tries = 0; round.held.size > 0 && !dryRun && tries < ENDING_TRIES && !signal.aborted; tries++) {
    await delay(ENDING_PAUSE_MS, signal);
    const { surveys, held } = round;
    const again = await advancer.round(held);
    round = { ...again, surveys: [...surveys.filter(({ folder }) => !held.has(folder.path)), ...again.surveys] };
  }
  const idle = round.surveys.filter(({ change, decision }) => !change && !isRefusal(decision));
  for (const status of await clock.statuses(idle)) say([statusLine(status), ...status.details].join('\n  '));
  warnOfOrphans(await readOrphans(cluster, advancer.folders), options);
  const refusals = round.surveys.flatMap(({ graph, decision, change }): Diagnostic[] =>
    decision.kind === 'wait' && isRefusal(decision) && !change
      ? [{ message: `graph ${namespacedName(graph)}: ${decision.message} (${decision.reason})` }]
      : [],
  );
  const faults = [...advancer.errors.flatMap((error) => error.faults), ...refusals];
  if (faults.length > 0) throw new InputError(faults);
}

export async function advance(path: string, options: AdvanceOptions): Promise<void> {
  if (options.metricsAddress && !options.watch) throw new InputError('--metrics-address needs --watch');
  const signal = shutdownSignal();
  const metrics = options.metricsAddress
    ? await (await import('../controller/metrics.js')).serveMetrics(options.metricsAddress)
    : undefined;
  let workspace: Workspace | undefined;
  let isDone = false;
  try {
    const opened = (workspace = await Workspace.open(path, options, signal));
    const cluster = await connect(options);
    const advancer = new Advancer(opened, cluster, options);
    const clock = new StepClock((file) => opened.committedAt(file));
    await advancer.sync();
    const context = { ...options, advancer, cluster, clock, metrics, signal };
    if (options.watch) isDone = await watchAndAdvance(context);
    else await advanceOnce(context);
  } catch (error) {
    // Being told to stop is how a service ends, even while it is still cloning.
    if (!(options.watch && signal.aborted)) throw error;
  } finally {
    workspace?.close();
    await metrics?.close();
  }
  if (options.untilDone && !isDone) process.exitCode = 1;
}
