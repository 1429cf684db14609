import { isDeepStrictEqual } from 'node:util';
import { Diagnostics, formatDiagnostic } from '../base/diagnostics.js';
import { isEmpty } from '../base/records.js';
import { namespacedName, type Manifest } from '../kube/manifest.js';
import type { Uids } from '../ledger/ledger.js';
import type { Decision } from '../planner/decision.js';
import type { Observation } from '../planner/observation.js';
import { summariseProgress, type RoleProgress } from '../planner/progress.js';
import type { FolderProject, ProjectGraph } from '../project/project.js';
import { resolveRollout, type Rollout } from '../project/rollout.js';
import { hasGivenUp, operationId, type Application } from '../syncer/application.js';
import { findApplicationOf, type ClusterView } from './cluster-view.js';
import { nextChange, type LedgerChange } from './next-change.js';
import { findSequenceConfigMap, observe, uidsIn } from './observe.js';

/** What the view holds of one graph. */
interface GraphView {
  readonly objects: readonly Manifest[];
  readonly application?: Application;
  /** A syncer on this cluster is pointed at the graph's folder, and fails to apply it. */
  readonly syncerFails: boolean;
  /** Its Application's last operation had ended before the objects were read, and has not started again. */
  readonly operationEnded: boolean;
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
}

function viewOfGraph({ path, outPath = path }: FolderProject, graph: ProjectGraph, view: ClusterView): GraphView {
  const name = findApplicationOf(graph, view.live, view.argoNamespace);
  const application = name && view.applications.get(namespacedName(name));
  return {
    objects: view.live.get(namespacedName(graph)) ?? [],
    application,
    syncerFails: view.failingPaths?.has(outPath) ?? false,
    operationEnded:
      application !== undefined &&
      hasGivenUp(application) &&
      view.endedOperations?.has(operationId(application)) === true,
  };
}

/** When time alone will change its decision, in epoch milliseconds. */
export function expiresAt({ decision }: GraphAssessment): number {
  return (decision.kind === 'wait' && decision.retryAt) || Infinity;
}

/** A graph that waits for its successor rests on more than its own objects. */
function stillHolds(earlier: GraphAssessment, seen: GraphView, now: number): boolean {
  return (
    earlier.graph.absence?.kind !== 'replaced' &&
    expiresAt(earlier) > now &&
    earlier.syncerFails === seen.syncerFails &&
    earlier.operationEnded === seen.operationEnded &&
    isDeepStrictEqual(earlier.application, seen.application) &&
    earlier.objects.length === seen.objects.length &&
    earlier.objects.every((object, at) => object === seen.objects[at])
  );
}

function servesInFull({ decision, rollout }: GraphAssessment): boolean {
  return decision.kind === 'done' && Object.values(rollout.goal.roles).some(({ replicas }) => replicas > 0);
}

/** `earlier` is an assessment of this very graph. It is given back if nothing that it rests on has changed. */
export function assessGraph(
  project: FolderProject,
  graph: ProjectGraph,
  view: ClusterView,
  now: number,
  earlier?: GraphAssessment,
): GraphAssessment {
  const seen = viewOfGraph(project, graph, view);
  if (earlier && stillHolds(earlier, seen, now)) return earlier;
  const { objects, syncerFails, operationEnded } = seen;
  const rollout = resolveRollout(graph, project.config);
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
  const next = nextChange(project, graph, rollout, observation, { folder: project.path, uids, syncerFails, serves });
  return { ...known, ...next, observation, progress: summariseProgress({ ...rollout, observation }) };
}

/** Whether a syncer's failure on this cluster is the evidence that its step lacks. */
export function isUnseen({ decision, graph, uids }: GraphAssessment): boolean {
  const isRefused = decision.kind === 'wait' && decision.reason === 'WrongCluster';
  return isRefused && graph.ledger?.custody?.uids === undefined && isEmpty(uids);
}
