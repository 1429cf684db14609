import { distinctBy } from '../base/records.js';
import type { Manifest } from '../kube/manifest.js';
import { isMismatch } from '../policy/decide-on-evidence.js';
import type { FolderProject } from '../project/project.js';
import { operationId, type Application } from '../syncer/application.js';
import { assessInFleet, type FleetAssessment } from './assess-fleet.js';
import { isUnseen, type GraphAssessment } from './assess-graph.js';
import type { ClusterView } from './cluster-view.js';
import { namingRivals } from './fleet-pools.js';
import { reasonToEndSync, wasSyncEnded } from './held-sync.js';
import type { ProjectChange } from './next-change.js';
import { stallNote } from './stall-note.js';
import { graphStatus, type GraphStatus } from './status.js';

/** An Argo CD operation that would keep every later commit from syncing. */
export interface SyncToEnd {
  readonly application: Application;
  readonly reason: string;
  /** Where its Event is recorded. */
  readonly sequenceConfigMap?: Manifest;
}

export interface Assessment extends FleetAssessment {
  readonly projects: readonly FolderProject[];
  readonly view: ClusterView;
  readonly now: number;
  /** What to commit, as one commit. */
  readonly changes: readonly ProjectChange[];
  readonly syncsToEnd: readonly SyncToEnd[];
  /** One for each of `graphs`. */
  readonly statuses: readonly GraphStatus[];
  /** The projects whose sync is being ended. A commit there now would start the held sync anew. */
  readonly endingPaths: ReadonlySet<string>;
  /** The projects whose output must not be committed: from a stale ledger, it would start an old generation. */
  readonly stalePaths: ReadonlySet<string>;
  /** The projects in which a fresh read could lead to a change. */
  readonly duePaths: ReadonlySet<string>;
}

function pathsWhere(graphs: readonly GraphAssessment[], test: (graph: GraphAssessment) => unknown): Set<string> {
  return new Set(graphs.filter(test).map(({ project }) => project.path));
}

function isBeingEnded({ application }: GraphAssessment): boolean {
  return application?.status.operationState?.phase === 'Terminating';
}

function hasStaleOutput(graph: GraphAssessment): boolean {
  return graph.project.outPath !== undefined && isMismatch(graph.decision) && !graph.change && !isUnseen(graph);
}

function syncToEnd(graph: GraphAssessment): SyncToEnd[] {
  const { application, sequenceConfigMap } = graph;
  const reason = reasonToEndSync(graph);
  return application && reason ? [{ application, reason, sequenceConfigMap }] : [];
}

/**
 * The whole decision: what to commit, which syncs to end, and what to tell people. `earlier` only saves work, for the
 * graphs whose objects are the very same.
 */
export function assess(
  projects: readonly FolderProject[],
  view: ClusterView,
  now: number,
  earlier?: Assessment,
): Assessment {
  const inFleet = assessInFleet(projects, view, now, earlier?.stages);
  const graphs = inFleet.graphs.filter(({ project }) => view.steppedPaths?.has(project.path) ?? true);
  const endingPaths = pathsWhere(graphs, (graph) => isBeingEnded(graph) || reasonToEndSync(graph));
  const stalePaths = pathsWhere(graphs, hasStaleOutput);
  const statuses = namingRivals(
    graphs.map((graph) => graphStatus(graph, view, now)),
    graphs,
  );
  const usable = graphs
    .map((graph, at) => ({
      ...graph,
      change: graph.change ?? (statuses[at] && stallNote(graph, statuses[at], view, now)),
    }))
    .filter(({ project }) => !stalePaths.has(project.path));
  return {
    ...inFleet,
    projects,
    view,
    now,
    graphs,
    changes: usable.flatMap(({ project: { path }, change }) =>
      change && !endingPaths.has(path) ? [{ ...change, path }] : [],
    ),
    syncsToEnd: distinctBy(graphs.flatMap(syncToEnd), ({ application }) => operationId(application)),
    statuses,
    endingPaths,
    stalePaths,
    duePaths: pathsWhere(
      usable,
      (graph) => graph.change ?? (wasSyncEnded(graph) || isUnseen(graph) || reasonToEndSync(graph)),
    ),
  };
}

/** What a second read needs, to turn this assessment's ended syncs into steps. */
export function endedOperationsIn({ graphs }: Assessment): Set<string> {
  return new Set(
    graphs.filter(wasSyncEnded).flatMap(({ application }) => (application ? operationId(application) : [])),
  );
}
