import { namespacedName } from '../../generators/kube/object-name.js';
import { refreshApplication } from '../cluster/argocd.js';
import type { Cluster } from '../cluster/client.js';
import { recordEvent } from '../cluster/events.js';
import { findKustomizationName, refreshKustomization } from '../cluster/flux.js';
import { messageOf, sayOnce } from '../system/terminal.js';
import type { GraphAssessment } from './survey.js';

/** For what only hastens or narrates a rollout. Its failure must not stop one. */
export async function bestEffort(work: Promise<unknown>): Promise<void> {
  await work.catch((error: unknown) => sayOnce(`warning: ${messageOf(error)}`));
}

/** Spares each step the minutes until the syncer next polls. */
export async function refreshSyncers(cluster: Cluster, surveys: readonly GraphAssessment[]): Promise<void> {
  const refreshes = new Map<string, () => Promise<void>>();
  for (const { sequenceConfigMap, application } of surveys) {
    const kustomization = sequenceConfigMap && findKustomizationName(sequenceConfigMap);
    if (application)
      refreshes.set(namespacedName(application.metadata), () => refreshApplication(cluster, application.metadata));
    else if (kustomization)
      refreshes.set(namespacedName(kustomization), () => refreshKustomization(cluster, kustomization));
  }
  for (const refresh of refreshes.values()) await bestEffort(refresh());
}

export async function recordSteps(cluster: Cluster, surveys: readonly GraphAssessment[]): Promise<void> {
  for (const { sequenceConfigMap, change } of surveys) {
    if (!sequenceConfigMap || !change) continue;
    const reason = change.action.charAt(0).toUpperCase() + change.action.slice(1);
    await bestEffort(recordEvent(cluster, sequenceConfigMap, { type: 'Normal', reason, message: change.summary }));
  }
}
