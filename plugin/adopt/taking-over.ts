import type { Adoption } from '../../generators/adopt/adoption.js';
import { hasHoldFinalizer, isOwnedBy } from '../../generators/adopt/live-graph.js';
import { identityOf, kindAndName, namespacedName } from '../../generators/kube/manifest.js';
import { describeSyncOwner, findSyncOwner } from '../../generators/syncer/owner.js';
import { say } from '../system/terminal.js';
import type { AdoptionAccess } from './clusters.js';
import { keptDcdsOf, releaseHold } from './detach.js';
import { isChanged } from './report.js';
import { syncerWanting } from './syncers.js';

export function staysWithOperator({ graph }: Adoption): boolean {
  return graph.source?.target === 'operator';
}

/** Whether the operator still has a hand in a graph that Wavegate is to roll. */
export function isAttached(adoption: Adoption): boolean {
  const { dgd, dcds } = adoption.live;
  const kept = keptDcdsOf(adoption);
  return !staysWithOperator(adoption) && (dgd !== undefined || dcds.some((dcd) => !kept.has(identityOf(dcd))));
}

/** Why its ledger would be a trap, if it would: the commit that holds it takes the DGD out of the render. */
export function pruneHazard(adoption: Adoption): string | undefined {
  const { dgd, dcds, dependents } = adoption.live;
  const parents = (dgd ? [dgd] : dcds).filter((parent) =>
    [...dcds, ...dependents].some((each) => isOwnedBy(each, [parent])),
  );
  const parent = isAttached(adoption) ? parents.find(findSyncOwner) : undefined;
  const syncOwner = parent && findSyncOwner(parent);
  if (!syncOwner) return undefined;
  return `The ledger of ${namespacedName(adoption.graph)} is not written. Once it was committed, ${describeSyncOwner(syncOwner)} would prune ${kindAndName(parent)}, and its workers with it. Run this again with --detach.`;
}

/** True if nothing is left to do. */
export async function finishDetaching(access: AdoptionAccess, adoption: Adoption): Promise<boolean> {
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
