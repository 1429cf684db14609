import { isDeepStrictEqual } from 'node:util';
import { sha256 } from '../base/digest.js';
import { withoutUndefined } from '../base/records.js';
import { namespacedName, type ObjectName } from '../kube/manifest.js';
import { isOnOtherCluster } from '../policy/custody.js';
import { isMismatch } from '../policy/decide-on-evidence.js';
import type { Assessment } from '../rollout/assess.js';
import type { ProjectChange } from '../rollout/next-change.js';
import { isLastingWait } from '../rollout/stall-note.js';
import type { GraphStatus } from '../rollout/status.js';
import { newsOf, type Moment, type RolloutEvent } from './events.js';

export interface Notice extends RolloutEvent {
  /** The same whichever process tells of the event, and however often it tries. */
  readonly id: string;
  readonly status: GraphStatus;
}

/** Its notice is to be posted by the writer that commits it, and by no other. */
export interface NoticedChange extends ProjectChange {
  readonly notice?: Notice;
}

/** The anchor's UID tells a graph from an earlier one of its name. */
function idOf({ assessed, status }: Moment, count: number): string {
  const facts = [status.path, namespacedName(status), assessed.sequenceConfigMap?.metadata.uid, status.sequence, count];
  return sha256(JSON.stringify(facts)).slice(0, 16);
}

/** Undefined if there is nothing to add to what is committed anyway. */
function noticed(moment: Moment): NoticedChange | undefined {
  const { assessed, status, change } = moment;
  const { graph, project, decision, uids } = assessed;
  const ledger = change ? change.ledger : graph.ledger;
  const custody = (ledger ?? graph.ledger)?.custody;
  // A ledger that may not describe this cluster is not ours to write.
  if (!custody || isMismatch(decision) || isOnOtherCluster(graph, uids)) return undefined;
  const { count = 0, rollout, waits, ...unknown } = custody.notified ?? {};
  const before = withoutUndefined({ rollout, waits });
  const { told, event } = newsOf(moment, before);
  if (!event && isDeepStrictEqual(told, before)) return undefined;
  const notified = { ...unknown, count: event ? count + 1 : count, ...told };
  const summary = event ? `note the notification "${event.kind}"` : 'note that the wait it notified of is over';
  return {
    ...(change ?? { graph, action: 'settle', summary, evidence: [] }),
    path: project.path,
    ledger: ledger && { ...ledger, custody: { ...custody, notified } },
    notice: event && { ...event, id: idOf(moment, count), status },
  };
}

/** The assessment's changes, with each new event noted in its graph's ledger: in its step, or else in a change of its own. */
export function withNotices(assessment: Assessment): NoticedChange[] {
  const { graphs, statuses, endingPaths, stalePaths, view, now } = assessment;
  const keyOf = (path: string, graph: ObjectName): string => `${path} ${namespacedName(graph)}`;
  const changes = new Map(assessment.changes.map((change) => [keyOf(change.path, change.graph), change]));
  return graphs.flatMap((assessed, at) => {
    const status = statuses[at];
    if (!status || endingPaths.has(status.path) || stalePaths.has(status.path)) return [];
    const change = changes.get(keyOf(status.path, status));
    return noticed({ assessed, status, change, isLasting: isLastingWait(assessed, view, now) }) ?? change ?? [];
  });
}
