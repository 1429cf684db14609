import { isDeepStrictEqual } from 'node:util';
import { Diagnostics, formatDiagnostic } from '../base/diagnostics.js';
import { isEmpty } from '../base/records.js';
import { namespacedName, type Manifest } from '../kube/manifest.js';
import type { Uids } from '../ledger/ledger.js';
import { AT_HOLD, waitsFor, type Decision } from '../planner/decision.js';
import type { Observation } from '../planner/observation.js';
import { summariseProgress, type RoleProgress } from '../planner/progress.js';
import { isOnOtherCluster } from '../policy/custody.js';
import { isMismatch } from '../policy/decide-on-evidence.js';
import type { Hindrance } from '../policy/gates.js';
import type { Inquiry } from '../policy/inquiry.js';
import type { Reading } from '../policy/measurement.js';
import type { FolderProject, ProjectGraph } from '../project/project.js';
import { restrained, type Restraint } from '../project/restraint.js';
import { ledgerWith, resolveRollout, type Rollout } from '../project/rollout.js';
import { hasGivenUp, operationId, type Application } from '../syncer/application.js';
import { findApplicationOf, type ClusterView, type WaitTimes } from './cluster-view.js';
import { hearingOf } from './hearing.js';
import { nextChange, type LedgerChange } from './next-change.js';
import { findSequenceConfigMap, observe, slotOfPod, uidsIn } from './observe.js';
import { livePodsIn } from './pods.js';
import { scalingOf, type Scaling } from './scaling.js';

/** What the view holds of one graph. */
interface GraphView {
  readonly objects: readonly Manifest[];
  readonly application?: Application;
  /** A syncer on this cluster is pointed at the graph's folder, and fails to apply it. */
  readonly syncerFails: boolean;
  /** Its Application's last operation had ended before the objects were read, and has not started again. */
  readonly operationEnded: boolean;
  /** Its adapters or its DGD could not be read. */
  readonly isUnreadable: boolean;
  readonly restraint?: Restraint;
}

/** One graph as it was seen, and what follows from that. */
export interface GraphAssessment extends GraphView {
  readonly project: FolderProject;
  readonly graph: ProjectGraph;
  readonly sequenceConfigMap?: Manifest;
  readonly uids: Uids;
  readonly rollout: Rollout;
  readonly observation: Observation;
  readonly progress: readonly RoleProgress[];
  readonly decision: Decision;
  readonly change?: LedgerChange;
  /** The change passes, holds or rejects a canary. */
  readonly isRuling?: boolean;
  /** What to ask of pods and Prometheus, and what they have said of the hold in force. */
  readonly inquiry?: Inquiry;
  readonly reading?: Reading;
  readonly holdEndsAt?: number;
  /** Since when the replicas of a generation on trial have been awaited. */
  readonly awaitedSince?: number;
  /** Present for a graph that autoscalers aim at, on its own cluster. */
  readonly scaling?: Scaling;
  /** Present if `change` rescales it: the assessment without that. */
  readonly asRecorded?: GraphAssessment;
  /** Why the fleet holds it back. */
  readonly hindrance?: Hindrance;
}

function viewOfGraph({ path, outPath = path }: FolderProject, graph: ProjectGraph, view: ClusterView): GraphView {
  const name = findApplicationOf(graph, view.live, view.argoNamespace);
  const application = name && view.applications.get(namespacedName(name));
  return {
    objects: view.live.get(namespacedName(graph)) ?? [],
    application,
    isUnreadable: view.unreadable?.has(namespacedName(graph)) ?? false,
    syncerFails: view.failingPaths?.has(outPath) ?? false,
    operationEnded:
      application !== undefined &&
      hasGivenUp(application) &&
      view.endedOperations?.has(operationId(application)) === true,
  };
}

/** When time alone will change its decision, in epoch milliseconds. */
export function expiresAt({ decision, scaling }: GraphAssessment): number {
  return Math.min((decision.kind === 'wait' && decision.retryAt) || Infinity, scaling?.coolsAt ?? Infinity);
}

/** A graph that waits for its successor, is on trial or cools down, rests on more than its own objects. */
function stillHolds(earlier: GraphAssessment, seen: GraphView, now: number): boolean {
  return (
    earlier.graph.absence?.kind !== 'replaced' &&
    !earlier.rollout.goal.fallback &&
    earlier.scaling?.coolsAt === undefined &&
    earlier.isUnreadable === seen.isUnreadable &&
    isDeepStrictEqual(earlier.restraint, seen.restraint) &&
    expiresAt(earlier) > now &&
    earlier.syncerFails === seen.syncerFails &&
    earlier.operationEnded === seen.operationEnded &&
    isDeepStrictEqual(earlier.application, seen.application) &&
    earlier.objects.length === seen.objects.length &&
    earlier.objects.every((object, at) => object === seen.objects[at])
  );
}

/** A pod that was just evicted has not been awaited since the step, and neither has one that a late sync just made. */
function awaitedSince(
  { goal, generations }: Rollout,
  objects: readonly Manifest[],
  { steppedAt = Infinity, ruledAt = 0, firstSeenAt = Infinity }: WaitTimes,
): number {
  const unready = livePodsIn(objects).filter(
    (pod) => !pod.ready && !pod.terminating && slotOfPod(pod, generations)?.generation === goal.generation,
  );
  return Math.max(steppedAt, ruledAt, Math.min(firstSeenAt, ...unready.map(({ since }) => since)));
}

function servesInFull({ decision, rollout }: GraphAssessment): boolean {
  return decision.kind === 'done' && Object.values(rollout.goal.roles).some(({ replicas }) => replicas > 0);
}

function assessAsGiven(
  project: FolderProject,
  graph: ProjectGraph,
  seen: GraphView,
  view: ClusterView,
  now: number,
): GraphAssessment {
  const { objects, syncerFails, operationEnded } = seen;
  const asked = resolveRollout(graph, project.config);
  const rollout = seen.restraint ? restrained(asked, graph.ledger, seen.restraint) : asked;
  const uids = uidsIn(objects, graph, rollout.generations);
  const known = { ...seen, project, graph, rollout, uids, sequenceConfigMap: findSequenceConfigMap(objects, graph) };
  const unreadable = new Diagnostics();
  const observed = unreadable.attempt(() => observe(graph, rollout, objects, now));
  if (!observed) {
    const message = `${unreadable.errors.map(formatDiagnostic).join('; ')}.`;
    return {
      ...known,
      observation: { now, roles: [] },
      progress: [],
      decision: { kind: 'wait', reason: 'Unreadable', message },
    };
  }
  const observation = { ...observed, syncEnded: operationEnded && observed.liveSequence === rollout.state.sequence };
  const serves = (key: string): boolean =>
    project.graphs.some(
      (other) => other.source && namespacedName(other) === key && servesInFull(assessGraph(project, other, view, now)),
    );
  const answers = view.answers?.get(namespacedName(graph));
  const { routingOrder, routing, measuringOrder } = hearingOf(graph, rollout, objects, observation, answers);
  const measurement = answers?.measurement?.key === measuringOrder?.key ? answers?.measurement : undefined;
  const times = view.waitTimes?.get(namespacedName(graph));
  const awaited = times && rollout.goal.fallback ? awaitedSince(rollout, objects, times) : undefined;
  const next = nextChange(
    project,
    graph,
    rollout,
    observation,
    { folder: project.path, uids, syncerFails, serves },
    {
      routing,
      measurement,
      ruledAt: times?.ruledAt,
      awaitedSince: awaited,
      deadlineSeconds: project.config.deadlineSeconds,
    },
  );
  // A measurement begins once the canary gets requests, and outlasts a pod that fails for a while.
  const measuring = measurement || waitsFor(next.decision, ...AT_HOLD) ? measuringOrder : undefined;
  return {
    ...known,
    ...next,
    awaitedSince: awaited,
    observation,
    progress: summariseProgress({ ...rollout, observation: routing?.observation ?? observation }),
    inquiry: (routingOrder ?? measuring) && { routing: routingOrder, measuring },
    reading: measuring && (measurement?.readings.at(-1) ?? answers?.glance),
  };
}

/** One commit notes the new counts and, if the planner can take it at once, their first step. */
function scaleChange(
  { project, graph, rollout, change }: GraphAssessment,
  { summaries, evidence }: Scaling,
): LedgerChange {
  const { custody, policy } = graph.ledger ?? {};
  return {
    graph,
    action: 'scale',
    summary: summaries.join(', '),
    evidence: [...evidence, ...(change ? [`${change.action}: ${change.summary}`, ...change.evidence] : [])],
    ledger: change?.ledger ?? ledgerWith(project, graph, rollout, rollout.state, custody, policy),
  };
}

/** `earlier` is an assessment of this very graph. It is given back if nothing that it rests on has changed. */
export function assessGraph(
  project: FolderProject,
  graph: ProjectGraph,
  view: ClusterView,
  now: number,
  earlier?: GraphAssessment,
  restraint?: Restraint,
): GraphAssessment {
  const seen = { ...viewOfGraph(project, graph, view), restraint };
  if (earlier && stillHolds(earlier, seen, now)) return earlier;
  const asRecorded = assessAsGiven(project, graph, seen, view, now);
  const isOurs = graph.ledger && !isMismatch(asRecorded.decision) && !isOnOtherCluster(graph, asRecorded.uids);
  if (!project.config.autoscaling || !isOurs) return asRecorded;
  const scaling = scalingOf(asRecorded, view, now);
  // A ruling is on what was measured at the recorded counts, and goes first.
  if (!scaling.rescaled || asRecorded.isRuling) return { ...asRecorded, scaling };
  const rescaled = assessAsGiven(project, scaling.rescaled, seen, view, now);
  return { ...rescaled, graph, scaling, asRecorded, change: scaleChange(rescaled, scaling) };
}

/** Whether a syncer's failure on this cluster is the evidence that its step lacks. */
export function isUnseen({ decision, graph, uids }: GraphAssessment): boolean {
  const isRefused = decision.kind === 'wait' && decision.reason === 'WrongCluster';
  return isRefused && graph.ledger?.custody?.uids === undefined && isEmpty(uids);
}
