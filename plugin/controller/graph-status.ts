import type { Backend } from '../../generators/config/config.js';
import { namespacedName, type ObjectName } from '../../generators/kube/object-name.js';
import type { Phase } from '../../generators/ledger/state.js';
import type { WaitReason } from '../../generators/planner/decision.js';
import { summariseProgress, type RoleProgress } from '../../generators/planner/progress.js';
import { isOnOtherCluster, OTHER_CLUSTER } from '../../generators/policy/custody.js';
import { isOperatorManaged, desiredGenerationId } from '../../generators/project/rollout.js';
import { isRefusal } from '../../generators/rollout/next-change.js';
import { slotOfPod } from '../../generators/rollout/observe.js';
import { livePodsIn, type LivePod } from '../../generators/rollout/pods.js';
import { applicationErrors } from '../../generators/syncer/application.js';
import { reasonToEndSync, wasSyncEnded } from './held-sync.js';
import { isUnseen, type GraphAssessment } from './survey.js';

export type StatusReason = WaitReason | 'StepReady' | 'SyncHeld' | 'PushRefused' | 'Orphaned';

export interface GraphStatus extends ObjectName {
  readonly path: string;
  readonly target?: Backend;
  readonly generation: string | null;
  readonly sequence: number;
  readonly phase: Phase;
  readonly state: 'done' | 'rolling' | 'paused' | 'stalled';
  readonly reason?: StatusReason;
  readonly message: string;
  /** Since when it has waited, as an ISO date. */
  readonly since?: string;
  /** What pods, nodes and the syncer say of the wait. */
  readonly details: readonly string[];
  readonly roles: readonly RoleProgress[];
}

const MAX_PODS_NAMED = 3;

function unreadyWorkerPods({ objects, rollout }: GraphAssessment): LivePod[] {
  return livePodsIn(objects).filter((pod) => !pod.ready && !pod.terminating && slotOfPod(pod, rollout.generations));
}

function podDetails(pods: readonly LivePod[]): string[] {
  const lines = pods.flatMap(({ name, failure, unschedulable }) =>
    (failure ?? unschedulable) ? [`pod ${name}: ${failure ?? unschedulable}`] : [],
  );
  const others = lines.length - MAX_PODS_NAMED;
  return others > 0 ? [...lines.slice(0, MAX_PODS_NAMED), `and ${others} more pods`] : lines;
}

function blockerOf(survey: GraphAssessment): { reason: StatusReason; message: string } | undefined {
  const { decision } = survey;
  const hold = reasonToEndSync(survey);
  if (hold) return { reason: 'SyncHeld', message: `Argo CD's sync must be ended, because ${hold}.` };
  if (decision.kind === 'step')
    return { reason: 'StepReady', message: `The next step can be committed: ${decision.summary}.` };
  if (wasSyncEnded(survey)) return { reason: 'SyncHeld', message: "Argo CD's sync was ended, and needs a new commit." };
  return decision.kind === 'wait' ? decision : undefined;
}

function doneMessage({ graph }: GraphAssessment): string {
  if (!graph.source) return 'It has left the source, and its workers are gone.';
  return isOperatorManaged(graph) ? "Dynamo's operator rolls it: see the DGD's own status." : 'Every replica serves.';
}

/** In epoch milliseconds. */
export interface WaitTimes {
  /** When the graph's ledger was last committed. */
  readonly steppedAt?: number;
  /** When this process first found it waiting at this step. */
  readonly firstSeenAt?: number;
}

/** A pod whose readiness flaps has always just changed, so its own times never put the deadline off for long. */
function waitingSince(
  { rollout }: GraphAssessment,
  reason: StatusReason,
  pods: readonly LivePod[],
  { steppedAt, firstSeenAt }: WaitTimes,
): number | undefined {
  if (reason === 'StepReady') return undefined;
  if (reason === 'AwaitingSuccessor') return firstSeenAt;
  const awaitsPods = reason === 'Soaking' || (reason.startsWith('Pods') && pods.length > 0);
  if (!awaitsPods || rollout.state.generations.length > 1) return steppedAt;
  // A pod that fails weeks after the last step has not been awaited for weeks.
  const since = Math.min(firstSeenAt ?? Infinity, ...pods.map((pod) => pod.since));
  return since < Infinity ? Math.max(steppedAt ?? 0, since) : undefined;
}

export function statusOf(survey: GraphAssessment, times: WaitTimes, now: number): GraphStatus {
  const { folder, graph, rollout, observation, decision, application } = survey;
  const common = {
    path: folder.path,
    namespace: graph.namespace,
    name: graph.name,
    target: graph.source?.target,
    generation: desiredGenerationId(graph),
    sequence: rollout.state.sequence,
    phase: rollout.state.phase,
    roles: isOperatorManaged(graph) ? [] : summariseProgress({ ...rollout, observation }),
  };
  const blocker = blockerOf(survey);
  const cautions = isOnOtherCluster(graph, survey.uids) && !isRefusal(decision) ? [OTHER_CLUSTER] : [];
  if (!blocker) return { ...common, state: 'done', message: doneMessage(survey), details: cautions };

  const { reason, message } = blocker;
  const pods = unreadyWorkerPods(survey);
  const since = waitingSince(survey, reason, pods, times);
  const { deadlineSeconds, soakSeconds } = folder.project.config;
  const isLate =
    since !== undefined && now - since > (deadlineSeconds + (reason === 'Soaking' ? soakSeconds : 0)) * 1000;
  const complaints = application && reason === 'WaitingForSync' ? applicationErrors(application) : [];
  return {
    ...common,
    state:
      reason === 'Paused' ? 'paused' : isLate || (isRefusal(decision) && !isUnseen(survey)) ? 'stalled' : 'rolling',
    reason,
    message,
    since: since === undefined ? undefined : new Date(since).toISOString(),
    details: [
      ...cautions,
      ...podDetails(pods),
      ...complaints.map(
        (complaint) => `Application ${application && namespacedName(application.metadata)}: ${complaint}`,
      ),
    ],
  };
}
