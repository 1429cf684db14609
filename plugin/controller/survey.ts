import { Diagnostics, formatDiagnostic } from '../../generators/base/diagnostics.js';
import { distinctBy, isEmpty } from '../../generators/base/records.js';
import type { Manifest } from '../../generators/kube/manifest.js';
import { namespacedName, type ObjectName } from '../../generators/kube/object-name.js';
import type { Uids } from '../../generators/ledger/custody.js';
import type { Observation } from '../../generators/planner/observation.js';
import type { ProjectGraph } from '../../generators/project/project.js';
import { isOperatorManaged, resolveRollout } from '../../generators/project/rollout.js';
import { nextChange, type Outcome, type Surroundings } from '../../generators/rollout/next-change.js';
import { findSequenceConfigMap, observe, uidsIn } from '../../generators/rollout/observe.js';
import { findApplicationName, type Application } from '../../generators/syncer/application.js';
import { readApplication } from '../cluster/argocd.js';
import { hasStatus, type Cluster } from '../cluster/client.js';
import { readFailingPaths } from '../cluster/failing-syncers.js';
import { readLiveGraphs, type LiveGraphs } from '../cluster/live-graphs.js';
import { messageOf, sayOnce } from '../system/terminal.js';
import type { Folder } from './folders.js';
import { reachedLedgersStep, wasSyncEnded } from './held-sync.js';

export interface Subject {
  readonly folder: Folder;
  readonly graph: ProjectGraph;
}

/** One graph as it was seen, and what follows from that. */
export interface GraphAssessment extends Subject, Outcome {
  readonly objects: readonly Manifest[];
  readonly sequenceConfigMap?: Manifest;
  readonly uids: Uids;
  readonly observation: Observation;
  readonly applicationName?: ObjectName;
  readonly application?: Application;
}

export interface ClusterView {
  readonly live: LiveGraphs;
  readonly argoNamespace: string;
  /** By `namespace/name`. */
  readonly applications: ReadonlyMap<string, Application>;
  /** The paths that a syncer here fails to apply. They are read only for a graph that cannot be seen. */
  readonly failingPaths?: ReadonlySet<string>;
}

export function subjectsOf(folders: readonly Folder[]): Subject[] {
  return folders.flatMap((folder) => folder.project.graphs.map((graph) => ({ folder, graph })));
}

function applicationNameOf(graph: ObjectName, live: LiveGraphs, argoNamespace: string): ObjectName | undefined {
  const sequenceConfigMap = findSequenceConfigMap(live.get(namespacedName(graph)) ?? [], graph);
  return sequenceConfigMap && findApplicationName(sequenceConfigMap, argoNamespace);
}

/** The operator's graphs are not observed, so nothing shows that one of them serves. */
function servesInFull(folder: Folder, key: string, view: ClusterView): boolean {
  const graph = folder.project.graphs.find((other) => namespacedName(other) === key);
  if (!graph?.source || isOperatorManaged(graph)) return false;
  const { decision, rollout } = surveyGraph({ folder, graph }, view);
  return decision.kind === 'done' && Object.values(rollout.goal.roles).some(({ replicas }) => replicas > 0);
}

export function surveyGraph({ folder, graph }: Subject, view: ClusterView, syncEnded = false): GraphAssessment {
  const objects = view.live.get(namespacedName(graph)) ?? [];
  const rollout = resolveRollout(graph, folder.project.config);
  const applicationName = applicationNameOf(graph, view.live, view.argoNamespace);
  const seen = {
    folder,
    graph,
    objects,
    sequenceConfigMap: findSequenceConfigMap(objects, graph),
    uids: uidsIn(objects, graph, rollout.generations),
    applicationName,
    application: applicationName && view.applications.get(namespacedName(applicationName)),
  };
  const unreadable = new Diagnostics();
  const observed = unreadable.attempt(() => observe(graph, rollout, objects, Date.now()));
  if (!observed) {
    const decision = {
      kind: 'wait',
      reason: 'Unreadable',
      message: `${unreadable.errors.map(formatDiagnostic).join('; ')}.`,
    } as const;
    return { ...seen, rollout, decision, observation: { now: Date.now(), roles: [] } };
  }
  const observation = { ...observed, syncEnded };
  const around: Surroundings = {
    folder: folder.path,
    uids: seen.uids,
    syncerFails: view.failingPaths?.has(folder.outPath ?? folder.path) ?? false,
    serves: (key) => servesInFull(folder, key, view),
  };
  return { ...seen, observation, ...nextChange(folder.project, graph, rollout, observation, around) };
}

/** Whether a syncer's failure here would be the evidence that its step lacks. */
export function isUnseen({ decision, graph, uids }: GraphAssessment): boolean {
  const isRefused = decision.kind === 'wait' && decision.reason === 'WrongCluster';
  return isRefused && graph.ledger?.custody?.uids === undefined && isEmpty(uids);
}

/** The promises do not rest on the Application, so an account that may not read it still takes steps. */
export function warnUnreadableApplication(error: unknown): undefined {
  if (!hasStatus(error, 403)) throw error;
  sayOnce(`warning: a sync that a wave holds cannot be seen or ended: ${messageOf(error)}`);
  return undefined;
}

function warnAbsent(application: ObjectName): undefined {
  sayOnce(
    `warning: Application ${namespacedName(application)} is not in this cluster, so a sync that a wave holds cannot be ended: check --argocd-namespace`,
  );
  return undefined;
}

export function applicationNamesOf(
  subjects: readonly Subject[],
  live: LiveGraphs,
  argoNamespace: string,
): ObjectName[] {
  const names = subjects.flatMap(({ graph }) => applicationNameOf(graph, live, argoNamespace) ?? []);
  return distinctBy(names, namespacedName);
}

async function readView(cluster: Cluster, subjects: readonly Subject[], argoNamespace: string): Promise<ClusterView> {
  const live = await readLiveGraphs(
    cluster,
    subjects.map(({ graph }) => graph),
  );
  const applications = new Map<string, Application>();
  for (const name of applicationNamesOf(subjects, live, argoNamespace)) {
    const application = await readApplication(cluster, name).then(
      (found) => found ?? warnAbsent(name),
      warnUnreadableApplication,
    );
    if (application) applications.set(namespacedName(name), application);
  }
  const view = { live, argoNamespace, applications };
  const lacksEvidence = subjects.some(
    (subject) => !live.has(namespacedName(subject.graph)) && isUnseen(surveyGraph(subject, view)),
  );
  return lacksEvidence ? { ...view, failingPaths: await readFailingPaths(cluster, argoNamespace) } : view;
}

/** Reads the cluster afresh, and decides for every graph of these folders. */
export async function surveyFolders(
  cluster: Cluster,
  folders: readonly Folder[],
  argoNamespace: string,
): Promise<GraphAssessment[]> {
  const subjects = subjectsOf(folders);
  const firstView = await readView(cluster, subjects, argoNamespace);
  const first = subjects.map((subject) => surveyGraph(subject, firstView));
  if (!first.some(wasSyncEnded)) return first;

  // The counts must be read between two sights of the same ended operation, or a sync could still be moving them.
  const operationOf = ({ application }: GraphAssessment): string =>
    `${application && namespacedName(application.metadata)}@${application?.status.operationState?.startedAt}`;
  const endedBefore = new Set(first.filter(wasSyncEnded).map(operationOf));
  const view = await readView(cluster, subjects, argoNamespace);
  const second = subjects.map((subject) => surveyGraph(subject, view));
  const ended = new Set(
    second
      .filter(wasSyncEnded)
      .map(operationOf)
      .filter((operation) => endedBefore.has(operation)),
  );
  return second.map((survey) =>
    ended.has(operationOf(survey)) && reachedLedgersStep(survey) ? surveyGraph(survey, view, true) : survey,
  );
}
