import { withoutUndefined } from '../base/records.js';
import { namespacedName } from '../kube/manifest.js';
import { waitsFor } from '../planner/decision.js';
import { isOnOtherCluster } from '../policy/custody.js';
import { isRefusal } from '../policy/decide-on-evidence.js';
import { notedStall } from '../project/rollout.js';
import { isProgressConfigMap } from '../syncer/progress.js';
import type { GraphAssessment } from './assess-graph.js';
import type { ClusterView } from './cluster-view.js';
import type { LedgerChange } from './next-change.js';
import type { GraphStatus } from './status.js';

/** With one generation the last step may be weeks old, and the wait only for a pod that was just evicted. */
export function isLastingWait({ project, graph }: GraphAssessment, view: ClusterView, now: number): boolean {
  const { firstSeenAt = now } = view.waitTimes?.get(namespacedName(graph)) ?? {};
  return (graph.ledger?.state.generations.length ?? 0) > 1 || now - firstSeenAt > project.config.deadlineSeconds * 1000;
}

/** The commit that turns the Application Degraded when a wait passes its deadline, or back when that is over. */
export function stallNote(
  assessed: GraphAssessment,
  { state, reason, generation }: GraphStatus,
  view: ClusterView,
  now: number,
): LedgerChange | undefined {
  const { graph, decision, objects, uids } = assessed;
  const { ledger } = graph;
  if (!ledger?.custody || isRefusal(decision) || isOnOtherCluster(graph, uids)) return undefined;
  // The policy says these to the render already.
  if (waitsFor(decision, 'ModelsDropped', 'CanaryFailed', 'RolledBack')) return undefined;
  const isNoted = notedStall(graph, ledger.state) !== undefined;
  const isStalled = state === 'stalled' && isLastingWait(assessed, view, now) && objects.some(isProgressConfigMap);
  // Only a step, a hold or the end takes a note back, so that a pod which flaps makes no commits.
  const isOver = state === 'done' || (state !== 'stalled' && (reason === 'Holding' || reason === 'AwaitingPromotion'));
  if (isNoted ? !isOver : !isStalled) return undefined;
  const stall = isNoted ? undefined : { sequence: ledger.state.sequence, generation, reason: reason ?? '' };
  const summary = stall ? `note that it has stalled (${reason})` : 'note that it is no longer stalled';
  const custody = withoutUndefined({ ...ledger.custody, stall });
  return { graph, action: 'settle', summary, evidence: [], ledger: { ...ledger, custody } };
}
