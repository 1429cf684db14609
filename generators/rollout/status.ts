import { fieldsOf, isEmpty } from '../base/records.js';
import type { Backend } from '../config/config.js';
import { imageTagsOf } from '../graph/image-tags.js';
import { isWorkload } from '../kube/kinds.js';
import { kindAndName, namespacedName, type ObjectName } from '../kube/manifest.js';
import type { Phase, RolloutState } from '../ledger/ledger.js';
import type { WaitReason } from '../planner/decision.js';
import type { RoleProgress } from '../planner/progress.js';
import { isOnOtherCluster, OTHER_CLUSTER } from '../policy/custody.js';
import { isRefusal } from '../policy/decide-on-evidence.js';
import { peakAtMax } from '../policy/peak-at-max.js';
import { desiredGenerationId } from '../project/desired-generation.js';
import type { FolderProject, ProjectGraph } from '../project/project.js';
import { rollerOf } from '../project/roller.js';
import { shellLine } from '../workloads/multinode/command-line.js';
import { isUnseen, type GraphAssessment } from './assess-graph.js';
import { canaryStatus, trialDetails, trialTimes, type CanaryStatus } from './canary-status.js';
import { syncerReport, type ClusterView, type WaitTimes } from './cluster-view.js';
import { dgdBlocker, type DgdReason } from './dgd-state.js';
import { reasonToEndSync, wasSyncEnded } from './held-sync.js';
import { slotOfPod } from './observe.js';
import { livePodsIn, type LivePod } from './pods.js';
import { scaleDetails } from './scale-status.js';
import type { ScaleStatus } from './scaling.js';

export type StatusReason =
  WaitReason | DgdReason | 'StepReady' | 'SyncHeld' | 'PushRefused' | 'Orphaned' | 'Unreachable';

/** This is also the format of `status -o json`. */
export interface GraphStatus extends ObjectName {
  readonly path: string;
  /** Of the fleet file. */
  readonly group?: string;
  readonly context?: string;
  readonly target?: Backend;
  readonly generation: string | null;
  /** By generation, its workers' image tags. */
  readonly images?: Readonly<Record<string, string>>;
  readonly sequence: number;
  readonly phase: Phase;
  readonly state: 'done' | 'rolling' | 'paused' | 'stalled';
  readonly reason?: StatusReason;
  readonly message: string;
  /** The graphs that it is queued behind. */
  readonly waitsFor?: readonly string[];
  /** Since when it has waited, as an ISO date. */
  readonly since?: string;
  /** What pods, nodes and the syncer say of the wait. */
  readonly details: readonly string[];
  readonly roles: readonly RoleProgress[];
  /** Present while a step of `rollout.steps` is in force. */
  readonly canary?: CanaryStatus;
  /** Present for a graph with autoscaled workers, with the GPUs that a rollout would take at their maximum. */
  readonly autoscaling?: { readonly roles: readonly ScaleStatus[]; readonly peakGpusAtMax?: number };
  /** The command to run next. Here it is set only if it is the syncer's. */
  readonly next?: string;
}

const NEEDS_PERSON: readonly StatusReason[] = [
  'ModelsDropped',
  'CanaryFailed',
  'RolledBack',
  'DgdFailed',
  'DgdUnreadable',
];
const MAX_PODS_NAMED = 3;
/** Before this, nothing is amiss in a step that is not live or a workload that has no pods. */
const PATIENCE_MS = 60_000;
const SYNC_HINT =
  'If this lasts, check that the step was pushed, and look for a sync error: admission may have refused it';

function unreadyWorkerPods({ objects, rollout }: GraphAssessment): LivePod[] {
  return livePodsIn(objects).filter((pod) => !pod.ready && !pod.terminating && slotOfPod(pod, rollout.generations));
}

function podDetails(pods: readonly LivePod[], now: number): string[] {
  const lines = pods.flatMap(({ name, failure, unschedulable, isGated, since }) => {
    const cause = failure ?? unschedulable ?? (isGated && now - since > PATIENCE_MS && 'a scheduling gate holds it');
    return cause ? `pod ${name}: ${cause}` : [];
  });
  const others = lines.length - MAX_PODS_NAMED;
  return others > 0 ? [...lines.slice(0, MAX_PODS_NAMED), `and ${others} more pods`] : lines;
}

/** Such a workload never gets a pod, as when its controller is not installed, or passes its namespace over. */
function unseenWorkloads({ objects }: GraphAssessment): string[] {
  const unseen = objects.filter((object) => isWorkload(object) && isEmpty(fieldsOf(object.status)));
  return unseen.map((object) => `${kindAndName(object)}: its controller has not seen it`);
}

function blockerOf(
  assessed: GraphAssessment,
  view: ClusterView,
): { reason: StatusReason; message: string } | undefined {
  const { decision } = assessed;
  const hold = reasonToEndSync(assessed);
  if (hold) return { reason: 'SyncHeld', message: `Argo CD's sync must be ended, because ${hold}.` };
  if (decision.kind === 'step')
    return { reason: 'StepReady', message: `The next step can be committed: ${decision.summary}.` };
  if (wasSyncEnded(assessed))
    return { reason: 'SyncHeld', message: "Argo CD's sync was ended, and needs a new commit." };
  return decision.kind === 'wait' ? decision : dgdBlocker(assessed, view);
}

function doneMessage({ graph }: GraphAssessment): string {
  if (!graph.source) return 'It has left the source, and its workers are gone.';
  const { delegate } = rollerOf(graph);
  return delegate ? `${delegate} rolls it, and reports it ready.` : 'Every replica serves.';
}

/** A pod whose readiness flaps has always just changed, so its own times never put the deadline off for long. */
function waitingSince(
  { rollout, decision, hindrance }: GraphAssessment,
  reason: StatusReason,
  pods: readonly LivePod[],
  { steppedAt, ruledAt = 0, firstSeenAt }: WaitTimes,
): number | undefined {
  // A refusal began with something other than the last step, and a place in a queue has no deadline.
  if (reason === 'StepReady' || isRefusal(decision) || decision === hindrance) return undefined;
  if (reason === 'AwaitingSuccessor' || reason.startsWith('Dgd')) return firstSeenAt;
  if (reason === 'RolledBack' || reason === 'CanaryFailed') return ruledAt || undefined;
  const awaitsPods = reason === 'Soaking' || (reason.startsWith('Pods') && pods.length > 0);
  if (!awaitsPods || rollout.state.generations.length > 1) return steppedAt;
  // A pod that fails weeks after the last step has not been awaited for weeks.
  const since = Math.min(firstSeenAt ?? Infinity, ...pods.map((pod) => pod.since));
  return since < Infinity ? Math.max(steppedAt ?? 0, since) : undefined;
}

type RecordedStatus = Pick<
  GraphStatus,
  'path' | 'group' | 'context' | 'namespace' | 'name' | 'target' | 'generation' | 'images' | 'sequence' | 'phase'
>;

function recordedStatus({ path, group }: FolderProject, graph: ProjectGraph, state?: RolloutState): RecordedStatus {
  const { namespace, name, source, ledger } = graph;
  const generation = desiredGenerationId(graph);
  const images = Object.fromEntries((ledger?.generations ?? []).map((each) => [each.id, imageTagsOf(each.source)]));
  if (source && generation) images[generation] = imageTagsOf(source.workerSource);
  const { sequence = 0, phase = 'settle' } = state ?? {};
  return {
    path,
    group: group?.name,
    context: group?.context,
    namespace,
    name,
    target: source?.target,
    generation,
    images,
    sequence,
    phase,
  };
}

/** For the graphs of a cluster that cannot be read. */
export function unreachableStatuses(projects: readonly FolderProject[], why: string): GraphStatus[] {
  const outcome = { state: 'stalled', reason: 'Unreachable', message: `Its cluster cannot be read: ${why}.` } as const;
  return projects.flatMap((project) =>
    project.graphs.map((graph) => ({
      ...recordedStatus(project, graph, graph.ledger?.state),
      ...outcome,
      details: [],
      roles: [],
    })),
  );
}

export function graphStatus(assessed: GraphAssessment, view: ClusterView, now: number): GraphStatus {
  const { project, graph, rollout, progress, decision, scaling, hindrance } = assessed;
  const common = {
    ...recordedStatus(project, graph, rollout.state),
    roles: progress,
    canary: canaryStatus(assessed, view),
    autoscaling: scaling?.roles[0] && { roles: scaling.roles, peakGpusAtMax: peakAtMax(graph, project.config)?.gpus },
  };
  const blocker = blockerOf(assessed, view);
  const isElsewhere = isOnOtherCluster(graph, assessed.uids) && !isRefusal(decision);
  const cautions = isElsewhere ? [OTHER_CLUSTER] : scaleDetails(assessed, view);
  if (!blocker) return { ...common, state: 'done', message: doneMessage(assessed), details: cautions };

  const { reason, message } = blocker;
  const pods = unreadyWorkerPods(assessed);
  const { deadlineSeconds, soakSeconds } = project.config;
  const began = waitingSince(assessed, reason, pods, view.waitTimes?.get(namespacedName(graph)) ?? {});
  const { since, dueFrom } =
    rollout.goal.fallback && began !== undefined
      ? trialTimes(assessed, view, pods.length > 0)
      : { since: began, dueFrom: began && began + (reason === 'Soaking' ? soakSeconds * 1000 : 0) };
  const isLate = dueFrom !== undefined && now - dueFrom > deadlineSeconds * 1000;
  const needsPerson = NEEDS_PERSON.includes(reason) || (isRefusal(decision) && !isUnseen(assessed));
  const isSlow = isLate || now - (since ?? now) > PATIENCE_MS;
  const syncer = reason === 'WaitingForSync' ? syncerReport(assessed.sequenceConfigMap, view) : undefined;
  return {
    ...common,
    state:
      reason === 'Paused' || reason === 'AwaitingPromotion' ? 'paused' : isLate || needsPerson ? 'stalled' : 'rolling',
    reason,
    message,
    waitsFor: hindrance?.waitsFor,
    since: since === undefined ? undefined : new Date(since).toISOString(),
    details: [
      ...cautions,
      ...(hindrance && hindrance !== decision ? [hindrance.message] : []),
      ...trialDetails(assessed),
      ...podDetails(pods, now),
      ...(isSlow ? unseenWorkloads(assessed) : []),
      ...(isSlow && syncer?.details.length === 0 ? [SYNC_HINT] : (syncer?.details ?? [])),
    ],
    next: syncer?.command && shellLine(syncer.command),
  };
}

export function withPushRefused(status: GraphStatus, message: string): GraphStatus {
  return status.reason === 'StepReady' ? { ...status, state: 'stalled', reason: 'PushRefused', message } : status;
}
