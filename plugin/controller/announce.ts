import { namespacedName, type ObjectName } from '../../generators/kube/manifest.js';
import type { GraphAssessment } from '../../generators/rollout/assess-graph.js';
import type { Assessment } from '../../generators/rollout/assess.js';
import type { GraphStatus } from '../../generators/rollout/status.js';
import { comparedRevisions, REFRESH_ANNOTATION } from '../../generators/syncer/application.js';
import { findKustomizationName } from '../../generators/syncer/owner.js';
import { refreshApplication } from '../cluster/argocd.js';
import type { Cluster, ClusterAccess } from '../cluster/client.js';
import { recordEvent } from '../cluster/events.js';
import { refreshKustomization } from '../cluster/flux.js';
import { messageOf, sayOnce } from '../system/terminal.js';

/** For what only hastens or narrates a rollout. Its failure must not stop one. */
export async function bestEffort(work: Promise<unknown>): Promise<void> {
  await work.catch((error: unknown) => sayOnce(`warning: ${messageOf(error)}`));
}

/** Spares each step the minutes until the syncer next polls, and records it as an Event. */
export async function announce(
  { cluster, hub = cluster }: ClusterAccess,
  graphs: readonly GraphAssessment[],
): Promise<void> {
  const refreshes = new Map<string, () => Promise<void>>();
  for (const { sequenceConfigMap, application } of graphs) {
    const kustomization = sequenceConfigMap && findKustomizationName(sequenceConfigMap);
    if (application)
      refreshes.set(namespacedName(application.metadata), () => refreshApplication(hub, application.metadata));
    else if (kustomization)
      refreshes.set(namespacedName(kustomization), () => refreshKustomization(hub, kustomization));
  }
  for (const refresh of refreshes.values()) await bestEffort(refresh());
  for (const { sequenceConfigMap, change } of graphs) {
    if (!sequenceConfigMap || !change) continue;
    const reason = change.action.charAt(0).toUpperCase() + change.action.slice(1);
    await bestEffort(recordEvent(cluster, sequenceConfigMap, { type: 'Normal', reason, message: change.summary }));
  }
}

/** Records a Warning when a graph stalls, and gives the keys of those that are stalled now. */
export async function recordStalls(
  cluster: Cluster,
  graphs: readonly GraphAssessment[],
  statuses: readonly GraphStatus[],
  earlier: ReadonlySet<string>,
): Promise<Set<string>> {
  const stalled = new Set<string>();
  for (const [at, { state, reason, message, ...graph }] of statuses.entries()) {
    const sequenceConfigMap = graphs[at]?.sequenceConfigMap;
    if (state !== 'stalled' || !sequenceConfigMap) continue;
    stalled.add(namespacedName(graph));
    const event = { type: 'Warning', reason: 'Stalled', message: `${reason}: ${message}` } as const;
    if (!earlier.has(namespacedName(graph))) await bestEffort(recordEvent(cluster, sequenceConfigMap, event));
  }
  return stalled;
}

const MAX_REMINDERS = 3;
const REMINDER_GAP_MS = 2000;

/** Older releases of Argo CD lose a request that comes during a refresh, and the step would wait minutes for their poll. */
export class Reminders {
  #tips = '';
  #since = 0;
  readonly #sent = new Map<string, number>();
  /** The graphs of the last commit, which may hold only a note that no step waits for. */
  #committed = new Set<string>();

  constructor(private readonly cluster: Cluster) {}

  /** When to look again, even if nothing else happens. */
  get dueAt(): number {
    const at = this.#since + REMINDER_GAP_MS;
    return at > Date.now() ? at : Infinity;
  }

  noteCommit(graphs: readonly ObjectName[]): void {
    if (graphs.length > 0) this.#committed = new Set(graphs.map(namespacedName));
  }

  async remind({ graphs, now }: Assessment, tips: readonly string[]): Promise<void> {
    if (tips.join() !== this.#tips) {
      [this.#tips, this.#since] = [tips.join(), now];
      this.#sent.clear();
    }
    if (now - this.#since < REMINDER_GAP_MS) return;
    const waiting = graphs.filter(
      ({ graph, decision }) =>
        this.#committed.has(namespacedName(graph)) ||
        (decision.kind === 'wait' && decision.reason === 'WaitingForSync'),
    );
    for (const application of new Set(waiting.flatMap((graph) => graph.application ?? []))) {
      const { metadata } = application;
      const sent = this.#sent.get(namespacedName(metadata)) ?? 0;
      const isInformed =
        metadata.annotations?.[REFRESH_ANNOTATION] ?? comparedRevisions(application).some((id) => tips.includes(id));
      if (isInformed || sent >= MAX_REMINDERS) continue;
      this.#sent.set(namespacedName(metadata), sent + 1);
      this.#since = now;
      await bestEffort(refreshApplication(this.cluster, metadata));
    }
  }
}
