import { statSync } from 'node:fs';
import type { Adoption } from '../../generators/adopt/adoption.js';
import { isHandedBack, objectsToLetGo } from '../../generators/adopt/hand-back.js';
import { hasHoldFinalizer, isOwnedBy } from '../../generators/adopt/live-graph.js';
import { podHashOf } from '../../generators/adopt/live-workload.js';
import { formatDiagnostic, InputError } from '../../generators/base/diagnostics.js';
import type { Backend } from '../../generators/config/config.js';
import { identityOf, kindAndName } from '../../generators/kube/manifest.js';
import { namespacedName } from '../../generators/kube/object-name.js';
import { describeSyncOwner, findSyncOwner } from '../../generators/syncer/owner.js';
import { planAdoption, type AdoptionPlan } from '../adopt/adoption-plan.js';
import { openDestination, type Destination } from '../adopt/destination.js';
import { detach, keptDcdsOf, releaseHold } from '../adopt/detach.js';
import { checkSyncerIsStopped, letGo, retireOldWorkers } from '../adopt/hand-back.js';
import { LedgerHistory } from '../adopt/history.js';
import { detachLines, isChanged, reportOf, warningsOf } from '../adopt/report.js';
import { syncerWanting, type SyncerAccess } from '../adopt/syncers.js';
import { connect } from '../cluster/client.js';
import { MAX_ATTEMPTS, outrunError } from '../controller/edit-ledgers.js';
import type { WorkspaceOptions } from '../git/workspace.js';
import { print, say, sayWarnings, withoutControls, withoutCredentials } from '../system/terminal.js';

interface AdoptOptions extends WorkspaceOptions {
  readonly detach?: boolean;
  readonly handBack?: boolean;
  readonly graph?: string[];
  readonly target?: Backend;
  readonly namespace?: string;
  readonly argocdNamespace: string;
  readonly context?: string;
}

function staysWithOperator({ graph }: Adoption): boolean {
  return graph.source?.target === 'operator';
}

/** Whether the operator still has a hand in a graph that Wavegate is to roll. */
function isAttached(adoption: Adoption): boolean {
  const { dgd, dcds } = adoption.live;
  const kept = keptDcdsOf(adoption);
  return !staysWithOperator(adoption) && (dgd !== undefined || dcds.some((dcd) => !kept.has(identityOf(dcd))));
}

function isBeingHandedBack(adoption: Adoption): boolean {
  return staysWithOperator(adoption) && objectsToLetGo(adoption).length > 0;
}

function checkHandBack(adoption: Adoption, { handBack }: AdoptOptions): void {
  const { graph, live } = adoption;
  if (!handBack) {
    throw new InputError({
      origin: graph.source?.origin,
      message: `${namespacedName(graph)} asks for the operator target, but runs as Wavegate's. To give it to the operator, which starts every worker anew, add --hand-back`,
    });
  }
  const workers = objectsToLetGo(adoption).filter((object) => live.workers.includes(object));
  if (new Set(workers.map(podHashOf)).size > 1) {
    throw new InputError(
      `cannot hand ${namespacedName(graph)} back in the middle of a rollout: let \`advance\` end it first`,
    );
  }
}

function show({ adoptions, absent, ledgerFaults, project }: AdoptionPlan): void {
  sayWarnings(project.warnings);
  for (const diagnostic of ledgerFaults)
    say(`warning: replacing a ledger that cannot be read: ${formatDiagnostic(diagnostic)}`);
  for (const graph of absent)
    say(`warning: this cluster runs nothing of ${namespacedName(graph)}, so it is left as it is`);
  const reports = adoptions.map((adoption) => {
    const leaving = staysWithOperator(adoption) ? objectsToLetGo(adoption) : [];
    const handBack = leaving.map((object) => `  Handing back takes ${kindAndName(object)} from the syncer`);
    return [reportOf(adoption), ...(isAttached(adoption) ? detachLines(adoption) : handBack)].join('\n');
  });
  print(`${withoutControls(withoutCredentials(reports.join('\n\n')))}\n`);
  for (const warning of adoptions.flatMap(warningsOf)) say(`warning: ${warning}`);
}

/** Such a ledger is a trap: the commit that holds it takes the DGD out of the render. */
function wouldBePruned(adoption: Adoption): boolean {
  const { dgd, dcds, dependents } = adoption.live;
  const parents = (dgd ? [dgd] : dcds).filter((parent) =>
    [...dcds, ...dependents].some((each) => isOwnedBy(each, [parent])),
  );
  const parent = isAttached(adoption) ? parents.find(findSyncOwner) : undefined;
  const syncOwner = parent && findSyncOwner(parent);
  if (!syncOwner) return false;
  say(
    `The ledger of ${namespacedName(adoption.graph)} is not written. Once it was committed, ${describeSyncOwner(syncOwner)} would prune ${kindAndName(parent)}, and its workers with it. Run this again with --detach.`,
  );
  return true;
}

/** True if nothing is left to do. */
async function finishDetaching(access: SyncerAccess, adoption: Adoption): Promise<boolean> {
  const { dgd } = adoption.live;
  const key = namespacedName(adoption.graph);
  const syncer = await syncerWanting(access, adoption);
  if (!syncer) {
    if (dgd) await releaseHold(access.cluster, dgd);
    say(`Detached ${key} from the operator`);
    return true;
  }
  say(
    `Detached ${key} from the operator. Its DGD stays as an empty shell, or ${describeSyncOwner(syncer)} would create it again. Once the ledger is synced in its place, run \`wavegate adopt --detach\` again to remove it.`,
  );
  return isChanged(adoption) || (dgd !== undefined && !hasHoldFinalizer(dgd));
}

async function finishHandingBack(access: SyncerAccess, adoption: Adoption): Promise<boolean> {
  const key = namespacedName(adoption.graph);
  if (isBeingHandedBack(adoption)) {
    say(
      `${key} runs on, out of the syncer's hands. Once the ledger is pushed, let it sync, and run \`wavegate adopt --hand-back\` until it exits 0.`,
    );
    return true;
  }
  const { live } = adoption;
  const hasLeftovers = live.objects.some((object) => isHandedBack(object, live));
  const awaited = hasLeftovers ? await retireOldWorkers(access.cluster, adoption) : undefined;
  say(awaited ? `${key} waits for ${awaited}` : `${key} is the operator's`);
  return awaited === undefined;
}

/** Undefined if someone else committed first. Otherwise, whether all that was asked for is done. */
async function attempt(
  path: string,
  destination: Destination,
  access: SyncerAccess,
  options: AdoptOptions,
): Promise<boolean | undefined> {
  const { cluster } = access;
  const { path: folder, scope } = await destination.locate();
  const history = await LedgerHistory.open(path, options);
  if (!destination.workspace) await history.checkNotOnBotBranch();
  const found = await planAdoption(folder, cluster, history, {
    ...options,
    ...scope,
    writesConfig: !destination.workspace,
  });
  const { adoptions } = found;
  if (!options.push && adoptions.some(isChanged)) await history.checkUpToDate();
  const [attached, leaving] = [adoptions.filter(isAttached), adoptions.filter(isBeingHandedBack)];
  for (const adoption of leaving) checkHandBack(adoption, options);
  if (options.handBack && !adoptions.some(staysWithOperator)) {
    throw new InputError(
      '--hand-back: no graph asks for the operator target: annotate its DGD wavegate.dev/target: operator',
    );
  }
  if (!options.dryRun) for (const adoption of leaving) await checkSyncerIsStopped(access, adoption);
  show(found);
  if (options.dryRun) return true;

  // The cluster comes first: a ledger that reached the syncer before this would have it prune what still runs.
  if (options.detach) for (const adoption of attached) await detach(cluster, adoption);
  for (const adoption of leaving) await letGo(cluster, adoption, objectsToLetGo(adoption));
  const changed = adoptions.filter(isChanged);
  if (!options.detach && changed.filter(wouldBePruned).length > 0) return false;
  if (changed.length > 0 && !(await destination.save(found, changed))) return undefined;

  const outcomes: boolean[] = [];
  for (const adoption of attached) {
    if (options.detach) outcomes.push(await finishDetaching(access, adoption));
    else
      say(
        `The operator still has ${namespacedName(adoption.graph)}, and would undo any step. Run \`wavegate adopt --detach\` before you push.`,
      );
  }
  if (options.handBack)
    for (const adoption of adoptions.filter(staysWithOperator))
      outcomes.push(await finishHandingBack(access, adoption));
  return outcomes.every(Boolean);
}

export async function adopt(path: string, options: AdoptOptions): Promise<void> {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    throw new InputError(`${path}: no such folder; give the folder that the syncer renders`);
  }
  const access = { cluster: await connect(options), argocdNamespace: options.argocdNamespace };
  const destination = await openDestination(path, options);
  const { workspace } = destination;
  try {
    for (let attempts = 1; ; attempts++) {
      const isDone = await attempt(path, destination, access, options);
      if (isDone === false) process.exitCode = 1;
      if (isDone !== undefined) return;
      if (workspace && attempts === MAX_ATTEMPTS) throw outrunError(workspace);
    }
  } finally {
    workspace?.close();
  }
}
