import { InputError, type Diagnostic } from '../../generators/base/diagnostics.js';
import { namespacedName } from '../../generators/kube/manifest.js';
import { isRefusal } from '../../generators/policy/decide-on-evidence.js';
import type { Assessment } from '../../generators/rollout/assess.js';
import { findOrphans } from '../../generators/rollout/orphans.js';
import { withPushRefused, type GraphStatus } from '../../generators/rollout/status.js';
import { readEveryGraph } from '../cluster/read-view.js';
import { PushRefused } from '../git/push-refused.js';
import { nextCommand, type Whereabouts } from '../reports/next-command.js';
import { statusLine, statusLines } from '../reports/status-text.js';
import { delay } from '../system/delay.js';
import { say, sayError, sayOnce } from '../system/terminal.js';
import { AdapterKeeper } from './adapter-keeper.js';
import { recordStalls, Reminders } from './announce.js';
import { assessAfresh } from './assess-afresh.js';
import type { BranchProjects } from './branch-projects.js';
import { follow, type FollowOptions } from './follow.js';
import type { Metrics } from './metrics.js';
import { takePass, type PassContext } from './pass.js';

export interface AdvanceContext extends FollowOptions, PassContext, Whereabouts {
  readonly branchProjects: BranchProjects;
  readonly metrics?: Metrics;
  readonly untilDone?: boolean;
}

/** How long one run waits for Argo CD to end an operation. If that takes longer, the next run carries on. */
const ENDING_TRIES = 20;
const ENDING_PAUSE_MS = 500;

function warnOfOrphans(orphans: readonly GraphStatus[], whereabouts: Whereabouts): void {
  for (const orphan of orphans)
    sayOnce(`warning: ${statusLine(orphan)} To drain them: ${nextCommand(orphan, orphan.path, whereabouts)}`);
}

function throwIfAny({ errors }: BranchProjects, refusals: readonly Diagnostic[] = []): void {
  const faults = [...errors.flatMap((error) => error.faults), ...refusals];
  if (faults.length > 0) throw new InputError(faults);
}

export async function advanceOnce(context: AdvanceContext): Promise<void> {
  const { branchProjects, cluster, inquirer, signal } = context;
  const refusals: Diagnostic[] = [];
  let paths: ReadonlySet<string> | undefined;
  for (let tries = 0; paths?.size !== 0; tries++) {
    if (paths) await delay(ENDING_PAUSE_MS, signal);
    const { assessment } = await takePass(branchProjects, context, paths);
    const mayWait = tries < ENDING_TRIES && !signal.aborted && !branchProjects.workspace.options.dryRun;
    // Pods are asked after the first commit, so that one which hangs delays no other graph.
    const asking = tries === 0 ? assessment.graphs.filter(({ inquiry, change }) => inquiry && !change) : [];
    await inquirer.askOnce(asking);
    paths = new Set([...(mayWait ? assessment.endingPaths : []), ...asking.map(({ project }) => project.path)]);
    for (const [at, status] of assessment.statuses.entries()) {
      const graph = assessment.graphs[at];
      if (!graph || graph.change || paths.has(status.path)) continue;
      if (!isRefusal(graph.decision)) say(statusLines(status));
      else refusals.push({ message: `graph ${namespacedName(status)}: ${status.message} (${status.reason})` });
    }
  }
  const autoscaled = branchProjects.usable.filter(({ config }) => config.autoscaling);
  if (autoscaled.length > 0 && !branchProjects.workspace.options.dryRun)
    await new AdapterKeeper(cluster).keep(await assessAfresh(context, autoscaled));
  warnOfOrphans(findOrphans(branchProjects.usable, await readEveryGraph(cluster, branchProjects.usable)), context);
  throwIfAny(branchProjects, refusals);
}

/** Commits each step as it is earned. Gives whether every graph was done when it stopped. */
export async function advanceAndWatch(context: AdvanceContext): Promise<boolean> {
  const { branchProjects, cluster, metrics, untilDone = false } = context;
  const mustStop = (): boolean => untilDone && branchProjects.errors.length > 0;
  /** No step is tried again until the next fetch. */
  let refused: PushRefused | undefined;
  let [saidErrors, stalled, isDone] = [new Set<string>(), new Set<string>(), false];

  const [reminders, adapters] = [new Reminders(cluster), new AdapterKeeper(cluster)];

  async function act(assessment: Assessment): Promise<boolean> {
    const { duePaths, stalePaths } = assessment;
    if (mustStop()) return false;
    const { options, tips } = branchProjects.workspace;
    if (options.push && !options.dryRun) await reminders.remind(assessment, tips);
    for (const error of branchProjects.errors) if (!saidErrors.has(error.message)) sayError(error);
    saidErrors = new Set(branchProjects.errors.map(({ message }) => message));
    const owing = branchProjects.usable
      .map(({ path }) => path)
      .filter((path) => branchProjects.owingOutput.has(path) && !stalePaths.has(path));
    if (refused || duePaths.size + owing.length === 0) return false;
    try {
      const { committed, moved } = await takePass(branchProjects, context, new Set([...duePaths, ...owing]));
      metrics?.countSteps(committed);
      reminders.noteCommit(committed.map(({ graph }) => graph));
      return moved;
    } catch (error) {
      if (!(error instanceof PushRefused) || untilDone) throw error;
      refused = error;
      metrics?.countError();
      sayOnce(`error: ${error.message}`);
      return false;
    }
  }

  await follow(context, {
    async fetch() {
      await branchProjects.sync();
      refused = undefined;
    },
    projects: () => branchProjects.usable,
    knows: (revision) => branchProjects.workspace.tips.includes(revision),
    dueAt: () => Math.min(reminders.dueAt, adapters.dueAt),
    act,
    async report(assessment) {
      const { statuses, projects, view, graphs } = assessment;
      if (!branchProjects.workspace.options.dryRun) await adapters.keep(assessment);
      const shown = statuses.map((status) => (refused ? withPushRefused(status, refused.message) : status));
      const orphans = findOrphans(projects, view.live);
      warnOfOrphans(orphans, context);
      metrics?.observe([...shown, ...orphans], branchProjects.errors.length);
      stalled = await recordStalls(cluster, graphs, shown, stalled);
      isDone = shown.every(({ state }) => state === 'done');
      return { shown, stop: mustStop() || (untilDone && (isDone || shown.some(({ state }) => state === 'stalled'))) };
    },
    onFailure: () => metrics?.countError(),
  });
  if (untilDone) throwIfAny(branchProjects);
  return isDone;
}
