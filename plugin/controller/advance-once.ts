import type { Diagnostic } from '../../generators/base/diagnostics.js';
import { namespacedName } from '../../generators/kube/manifest.js';
import { someOf } from '../../generators/nodes/node.js';
import { isRefusal } from '../../generators/policy/decide-on-evidence.js';
import { findOrphans } from '../../generators/rollout/orphans.js';
import type { GraphStatus } from '../../generators/rollout/status.js';
import { ClusterError } from '../cluster/cluster-error.js';
import { readEveryGraph } from '../cluster/read-view.js';
import { statusLines, titleOf } from '../reports/status-text.js';
import { delay } from '../system/delay.js';
import { say } from '../system/terminal.js';
import { AdapterKeeper } from './adapter-keeper.js';
import { throwIfAny, warnOfOrphans, type AdvanceContext } from './advance.js';
import { assessAfresh } from './assess-afresh.js';
import { takePass } from './pass.js';
import type { Site } from './sites.js';

/** How long one run waits for Argo CD to end an operation. If that takes longer, the next run carries on. */
const ENDING_TRIES = 20;
const ENDING_PAUSE_MS = 500;
const MAX_FOLDERS_NAMED = 3;

/** The graphs that took no step. */
type Waiting = Map<string, { readonly status: GraphStatus; readonly isRefused: boolean }>;

async function advanceSite(
  context: AdvanceContext,
  site: Site,
  waiting: Waiting,
  first?: ReadonlySet<string>,
): Promise<void> {
  const { branch, sites, signal } = context;
  let paths = first;
  for (let tries = 0; paths?.size !== 0; tries++) {
    if (tries > 0) await delay(ENDING_PAUSE_MS, signal);
    const { assessment } = await takePass(context, site, paths);
    if (!paths) sites.noteHealth(site, assessment.health);
    const mayWait = tries < ENDING_TRIES && !signal.aborted && !branch.workspace.options.dryRun;
    // Pods are asked after the first commit, so that one which hangs delays no other graph.
    const asking = tries === 0 ? assessment.graphs.filter(({ inquiry, change }) => inquiry && !change) : [];
    await site.inquirer.askOnce(asking);
    paths = new Set([...(mayWait ? assessment.endingPaths : []), ...asking.map(({ project }) => project.path)]);
    for (const [at, status] of assessment.statuses.entries()) {
      const [graph, key] = [assessment.graphs[at], `${status.path} ${namespacedName(status)}`];
      if (!graph || graph.change) waiting.delete(key);
      else waiting.set(key, { status, isRefused: isRefusal(graph.decision) });
    }
  }
}

async function finishSite(context: AdvanceContext, site: Site): Promise<void> {
  const { branch, sites } = context;
  const projects = (await sites.projectsOf(site)).filter(({ path }) => branch.holdings.steppedPaths.has(path));
  const autoscaled = projects.filter(({ config }) => config.autoscaling);
  if (autoscaled.length > 0 && !branch.workspace.options.dryRun)
    await new AdapterKeeper(site.cluster).keep(await assessAfresh(site, autoscaled, {}));
  warnOfOrphans(findOrphans(projects, await readEveryGraph(site.cluster, projects)), context);
}

/** Commits each step that is earned now, on every cluster that can be read. */
export async function advanceOnce(context: AdvanceContext): Promise<void> {
  const open = await context.sites.open();
  const waiting: Waiting = new Map();
  const down = new Map<Site, Diagnostic>();
  async function onEach(work: (site: Site) => Promise<void>): Promise<void> {
    const outcomes = await Promise.allSettled(open.map(async (site) => down.has(site) || work(site)));
    for (const [at, outcome] of outcomes.entries()) {
      const site = open[at];
      if (outcome.status === 'fulfilled' || !site) continue;
      if (open.length === 1 || !(outcome.reason instanceof ClusterError)) throw outcome.reason;
      const paths = context.sites.foldersOf(site).map(({ path }) => path);
      down.set(site, { message: `the cluster of ${someOf(paths, MAX_FOLDERS_NAMED)}: ${outcome.reason.message}` });
    }
  }

  await onEach((site) => advanceSite(context, site, waiting));
  // Only now has each cluster been seen that another's groups come after.
  const behind = [...waiting.values()].flatMap(({ status }) =>
    status.reason === 'WaitingForGroup' ? status.path : [],
  );
  if (open.length > 1) await onEach((site) => advanceSite(context, site, waiting, new Set(behind)));
  const refusals: Diagnostic[] = [];
  for (const { status, isRefused } of waiting.values()) {
    if (!isRefused || status.reason === 'FleetBroken') say(statusLines(status));
    else refusals.push({ message: `graph ${titleOf(status)}: ${status.message} (${status.reason})` });
  }
  for (const status of context.sites.unconnected) say(statusLines(status));
  await onEach((site) => finishSite(context, site));
  throwIfAny(context.sites, [...down.values(), ...refusals]);
}
