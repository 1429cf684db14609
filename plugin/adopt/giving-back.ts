import type { Adoption } from '../../generators/adopt/adoption.js';
import { isHandedBack, objectsToLetGo } from '../../generators/adopt/hand-back.js';
import { podHashOf } from '../../generators/adopt/live-workload.js';
import { InputError } from '../../generators/base/diagnostics.js';
import { namespacedName } from '../../generators/kube/manifest.js';
import { say } from '../system/terminal.js';
import type { AdoptionAccess } from './clusters.js';
import { checkSyncerIsStopped, retireOldWorkers } from './hand-back.js';

/** Refuses a hand-back that was not asked for, or cannot be made now. */
export async function checkHandBack(
  access: AdoptionAccess,
  returning: readonly Adoption[],
  options: { handBack?: boolean; dryRun?: boolean },
): Promise<void> {
  for (const adoption of returning) {
    const { graph, live } = adoption;
    const objects = objectsToLetGo(adoption);
    if (objects.length === 0) continue;
    if (!options.handBack) {
      const message = `${namespacedName(graph)} asks for the operator target, but runs as Wavegate's. To give it to the operator, which starts every worker anew, add --hand-back`;
      throw new InputError({ origin: graph.source?.origin, message });
    }
    if (new Set(objects.filter((object) => live.workers.includes(object)).map(podHashOf)).size > 1) {
      throw new InputError(
        `cannot hand ${namespacedName(graph)} back in the middle of a rollout: let \`advance\` end it first`,
      );
    }
    if (!options.dryRun) await checkSyncerIsStopped(access, adoption);
  }
}

/** True if nothing is left to do for now. */
export async function finishHandingBack(access: AdoptionAccess, adoption: Adoption): Promise<boolean> {
  const key = namespacedName(adoption.graph);
  if (objectsToLetGo(adoption).length > 0) {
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
