import { keyOf } from '../../generators/kube/object-name.js';
import { refreshApplication } from '../cluster/argocd.js';
import type { Cluster } from '../cluster/client.js';
import { recordEvent } from '../cluster/events.js';
import { kustomizationOf, refreshKustomization } from '../cluster/flux.js';
import { messageOf, sayOnce } from '../system/terminal.js';
import type { Survey } from './survey.js';

/** For what only hastens or narrates a rollout. Its failure must not stop one. */
export async function courtesy(work: Promise<unknown>): Promise<void> {
  await work.catch((error: unknown) => sayOnce(`warning: ${messageOf(error)}`));
}

/** Spares each step the minutes until the syncer next polls. */
export async function refreshSyncers(cluster: Cluster, surveys: readonly Survey[]): Promise<void> {
  const refreshes = new Map<string, () => Promise<void>>();
  for (const { anchor, application } of surveys) {
    const kustomization = anchor && kustomizationOf(anchor);
    if (application)
      refreshes.set(keyOf(application.metadata), () => refreshApplication(cluster, application.metadata));
    else if (kustomization) refreshes.set(keyOf(kustomization), () => refreshKustomization(cluster, kustomization));
  }
  for (const refresh of refreshes.values()) await courtesy(refresh());
}

export async function recordSteps(cluster: Cluster, surveys: readonly Survey[]): Promise<void> {
  for (const { anchor, change } of surveys) {
    if (!anchor || !change) continue;
    const reason = change.action.charAt(0).toUpperCase() + change.action.slice(1);
    await courtesy(recordEvent(cluster, anchor, { type: 'Normal', reason, message: change.summary }));
  }
}
