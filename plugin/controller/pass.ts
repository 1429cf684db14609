import { relatedGroups } from '../../generators/config/fleet-config.js';
import { namespacedName } from '../../generators/kube/manifest.js';
import { withNotices, type NoticedChange } from '../../generators/notify/notices.js';
import type { Assessment, SyncToEnd } from '../../generators/rollout/assess.js';
import type { ProjectChange } from '../../generators/rollout/next-change.js';
import { endOperation, warnUnreadableApplication } from '../cluster/argocd.js';
import { recordEvent } from '../cluster/events.js';
import type { LoadedProject } from '../folder/load-project.js';
import { log, say } from '../system/terminal.js';
import { announce, bestEffort } from './announce.js';
import { assessAfresh } from './assess-afresh.js';
import type { BranchProjects } from './branch-projects.js';
import { commitLine } from './commit-changes.js';
import type { Notifier } from './notifier.js';
import type { Site, Sites } from './sites.js';

export interface PassContext {
  readonly branch: BranchProjects;
  readonly sites: Sites;
  /** Its lines go to a log, where each needs its time. */
  readonly watch?: boolean;
  readonly notifier?: Notifier;
}

export interface Pass {
  /** From before the commit. */
  readonly assessment: Assessment;
  readonly committed: readonly ProjectChange[];
  /** Whether the branch moved, by our commit or another's. */
  readonly moved: boolean;
}

async function endSync(
  { cluster, hub = cluster }: Site,
  { application, reason, sequenceConfigMap }: SyncToEnd,
  dryRun = false,
): Promise<void> {
  const what = `the sync of Application ${namespacedName(application.metadata)}: ${reason}`;
  if (dryRun) return say(`Would end ${what}`);
  if (!(await endOperation(hub, application).catch(warnUnreadableApplication))) return;
  say(`Ended ${what}`);
  const event = { type: 'Warning', reason: 'SyncEnded', message: `Ended ${what}` } as const;
  if (sequenceConfigMap) await bestEffort(recordEvent(cluster, sequenceConfigMap, event));
}

/** The projects that are due, those that share a pool with one, and those that one comes after. */
function withRelated(projects: readonly LoadedProject[], due: ReadonlySet<string>): LoadedProject[] {
  const groups = new Set(projects.flatMap(({ path, group }) => (due.has(path) && group) || []));
  const names = relatedGroups(groups);
  return projects.filter(({ path, group }) => due.has(path) || (group && names.has(group.name)));
}

/** Reads, assesses and writes, for the site's projects at these paths or for all. */
export function takePass(
  { branch, sites, watch, notifier }: PassContext,
  site: Site,
  paths?: ReadonlySet<string>,
  watched?: Assessment,
): Promise<Pass> {
  const { workspace } = branch;
  const { dryRun, push } = workspace.options;
  const write = watch ? log : say;
  return workspace.transact(async (isRetry) => {
    if (isRetry) await branch.sync();
    const usable = await sites.projectsOf(site);
    const { fleet, steppedPaths: given = [] } = sites.fleetView();
    const steppedPaths = new Set([...given].filter((path) => !paths || paths.has(path)));
    const projects = paths ? withRelated(usable, steppedPaths) : usable;
    const assessment = await site.clock.timed(await assessAfresh(site, projects, { fleet, steppedPaths, watched }));
    const { syncsToEnd, endingPaths, stalePaths } = assessment;
    const changes: readonly NoticedChange[] = notifier ? withNotices(assessment) : assessment.changes;
    for (const sync of syncsToEnd) await endSync(site, sync, dryRun);

    const owing = [...branch.owingOutput].filter(
      (path) => steppedPaths.has(path) && !endingPaths.has(path) && !stalePaths.has(path),
    );
    const touchedPaths = new Set([...owing, ...changes.map(({ path }) => path)]);
    const touched = projects.filter(({ path }) => touchedPaths.has(path));
    const isCommitted = touched.length > 0 && (await branch.commit(touched, changes, projects));
    if (isCommitted) notifier?.send(changes, workspace.tips.at(-1));
    const groups = new Map(touched.map(({ path, group }) => [path, group?.name]));
    if (isCommitted || dryRun) for (const change of changes) write(commitLine(change, dryRun, groups.get(change.path)));
    if (isCommitted && changes.length === 0) write(`Committed the rendered output to ${workspace.branch}`);
    const graphs = assessment.graphs.filter(({ project }) => touchedPaths.has(project.path));
    if (isCommitted && push) await announce(site, graphs);
    return { assessment, committed: isCommitted ? changes : [], moved: isCommitted || isRetry };
  });
}
