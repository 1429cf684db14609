import { namespacedName } from '../../generators/kube/manifest.js';
import type { Assessment, SyncToEnd } from '../../generators/rollout/assess.js';
import type { ProjectChange } from '../../generators/rollout/next-change.js';
import { endOperation, warnUnreadableApplication } from '../cluster/argocd.js';
import type { Cluster, ClusterAccess } from '../cluster/client.js';
import { recordEvent } from '../cluster/events.js';
import { log, say } from '../system/terminal.js';
import { announce, bestEffort } from './announce.js';
import { assessAfresh } from './assess-afresh.js';
import type { BranchProjects } from './branch-projects.js';
import { sayChanges } from './commit-changes.js';
import type { Inquirer } from './inquirer.js';
import { StepClock } from './step-clock.js';

export interface PassContext extends ClusterAccess {
  readonly clock: StepClock;
  readonly inquirer: Inquirer;
  /** Its lines go to a log, where each needs its time. */
  readonly watch?: boolean;
}

export interface Pass {
  /** From before the commit. */
  readonly assessment: Assessment;
  readonly committed: readonly ProjectChange[];
  /** Whether the branch moved, by our commit or another's. */
  readonly moved: boolean;
}

async function endSync(
  cluster: Cluster,
  { application, reason, sequenceConfigMap }: SyncToEnd,
  dryRun = false,
): Promise<void> {
  const what = `the sync of Application ${namespacedName(application.metadata)}: ${reason}`;
  if (dryRun) return say(`Would end ${what}`);
  if (!(await endOperation(cluster, application).catch(warnUnreadableApplication))) return;
  say(`Ended ${what}`);
  const event = { type: 'Warning', reason: 'SyncEnded', message: `Ended ${what}` } as const;
  if (sequenceConfigMap) await bestEffort(recordEvent(cluster, sequenceConfigMap, event));
}

/** Reads, assesses and writes, for the projects at these paths or for all. */
export function takePass(branch: BranchProjects, access: PassContext, paths?: ReadonlySet<string>): Promise<Pass> {
  const { workspace } = branch;
  const { dryRun, push } = workspace.options;
  const write = access.watch ? log : say;
  return workspace.transact(async (isRetry) => {
    if (isRetry) await branch.sync();
    const projects = branch.usable.filter(({ path }) => !paths || paths.has(path));
    const assessment = await access.clock.timed(await assessAfresh(access, projects));
    const { changes, syncsToEnd, endingPaths, stalePaths } = assessment;
    for (const sync of syncsToEnd) await endSync(access.cluster, sync, dryRun);

    const owing = [...branch.owingOutput].filter((path) => !endingPaths.has(path) && !stalePaths.has(path));
    const touchedPaths = new Set([...owing, ...changes.map(({ path }) => path)]);
    const touched = projects.filter(({ path }) => touchedPaths.has(path));
    const isCommitted = touched.length > 0 && (await branch.commit(touched, changes));
    if (isCommitted || dryRun) sayChanges(changes, dryRun, write);
    if (isCommitted && changes.length === 0) write(`Committed the rendered output to ${workspace.branch}`);
    const graphs = assessment.graphs.filter(({ project }) => touchedPaths.has(project.path));
    if (isCommitted && push) await announce(access.cluster, graphs);
    return { assessment, committed: isCommitted ? changes : [], moved: isCommitted || isRetry };
  });
}
