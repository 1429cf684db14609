import { InputError, type Diagnostic } from '../../generators/base/diagnostics.js';
import { withNotices } from '../../generators/notify/notices.js';
import { findOrphans } from '../../generators/rollout/orphans.js';
import { withPushRefused, type GraphStatus } from '../../generators/rollout/status.js';
import { PushRefused } from '../git/push-refused.js';
import { nextCommand, type Whereabouts } from '../reports/next-command.js';
import { openProgressDisplay } from '../reports/progress-display.js';
import { statusLine } from '../reports/status-text.js';
import { sayError, sayOnce, sayWarningsOnce } from '../system/terminal.js';
import { AdapterKeeper } from './adapter-keeper.js';
import { recordStalls, Reminders } from './announce.js';
import { followSites, type SiteWorker } from './follow-sites.js';
import type { FollowOptions } from './follow.js';
import { warningsOf, type Holdings } from './holdings.js';
import type { Metrics } from './metrics.js';
import { takePass, type PassContext } from './pass.js';
import type { Site, Sites } from './sites.js';
import type { StatusStore } from './status-store.js';

export interface AdvanceContext extends FollowOptions, PassContext {
  readonly whereabouts: Whereabouts;
  readonly store: StatusStore;
  readonly metrics?: Metrics;
  readonly untilDone?: boolean;
}

export function warnOfOrphans(orphans: readonly GraphStatus[], { whereabouts }: AdvanceContext): void {
  for (const orphan of orphans)
    sayOnce(`warning: ${statusLine(orphan)} To drain them: ${nextCommand(orphan, orphan.path, whereabouts)}`);
}

export function throwIfAny({ errors }: Sites, refusals: readonly Diagnostic[] = []): void {
  const faults = [...errors.flatMap((error) => error.faults), ...refusals];
  if (faults.length > 0) throw new InputError(faults);
}

/** A cluster that is down stops only its own groups, and those after them. */
function hasEnded(statuses: readonly GraphStatus[]): boolean {
  const isCutOff = statuses.some(({ reason }) => reason === 'Unreachable');
  const others = statuses.filter(
    ({ reason }) => reason !== 'Unreachable' && !(isCutOff && reason === 'WaitingForGroup'),
  );
  return others.every(({ state }) => state === 'done') || others.some(({ state }) => state === 'stalled');
}

function stepper(
  context: AdvanceContext,
  site: Site,
  sayFaults: () => void,
  orphansBySite: Map<Site, GraphStatus[]>,
): SiteWorker {
  const { branch, sites, metrics, untilDone = false } = context;
  const { options } = branch.workspace;
  const [reminders, adapters] = [new Reminders(site.hub ?? site.cluster), new AdapterKeeper(site.cluster)];
  /** No step is tried again until the next fetch. */
  let refused: PushRefused | undefined;
  let stalled = new Set<string>();
  return {
    onFetch: () => void (refused = undefined),
    onFailure: () => metrics?.countError(),
    dueAt: () => Math.min(reminders.dueAt, adapters.dueAt),
    async act(assessment, isCurrent) {
      const { duePaths, stalePaths, projects } = assessment;
      if (untilDone && sites.sourceErrors.length > 0) return false;
      if (options.push && !options.dryRun) await reminders.remind(assessment, branch.workspace.tips);
      sayFaults();
      const owing = projects
        .map(({ path }) => path)
        .filter((path) => branch.owingOutput.has(path) && !stalePaths.has(path));
      const noticed = context.notifier ? withNotices(assessment).map(({ path }) => path) : [];
      const paths = new Set([...duePaths, ...owing, ...noticed]);
      if (refused || paths.size === 0) return false;
      try {
        const { committed, moved } = await takePass(context, site, paths, isCurrent ? assessment : undefined);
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
    },
    async report(assessment) {
      const { statuses, projects, view, graphs } = assessment;
      if (!options.dryRun) await adapters.keep(assessment);
      const shown = statuses.map((status) => (refused ? withPushRefused(status, refused.message) : status));
      const orphans = findOrphans(projects, view.live);
      warnOfOrphans(orphans, context);
      orphansBySite.set(site, orphans);
      stalled = await recordStalls(site.cluster, graphs, shown, stalled);
      return shown;
    },
  };
}

/** Commits each step as it is earned. Gives whether every graph was done when it stopped. */
export async function advanceAndWatch(context: AdvanceContext): Promise<boolean> {
  const { branch, sites, store, metrics, untilDone = false } = context;
  const orphans = new Map<Site, GraphStatus[]>();
  let [saidErrors, warnedOf]: [Set<string>, Holdings['steppedPaths']?] = [new Set()];
  function sayFaults(): void {
    if (warnedOf !== branch.holdings.steppedPaths) sayWarningsOnce(warningsOf(branch.holdings));
    warnedOf = branch.holdings.steppedPaths;
    for (const error of sites.errors) if (!saidErrors.has(error.message)) sayError(error);
    saidErrors = new Set(sites.errors.map(({ message }) => message));
  }
  const display = openProgressDisplay();
  let isDone = false;
  store.subscribe(() => {
    const { statuses, failures } = store;
    display.show(statuses);
    metrics?.observe(
      [...statuses, ...[...orphans.values()].flat()],
      store.pools,
      sites.errors.length,
      failures.length === 0,
    );
  });
  function shouldStop(): boolean {
    isDone = store.statuses.every(({ state }) => state === 'done');
    return untilDone && (sites.sourceErrors.length > 0 || hasEnded(store.statuses));
  }
  try {
    await followSites({ ...context, shouldStop, workerFor: (site) => stepper(context, site, sayFaults, orphans) });
  } finally {
    display.close();
  }
  if (untilDone) throwIfAny(sites);
  return isDone;
}
