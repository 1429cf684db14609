import { groupBy } from '../base/records.js';
import { GRAPH_LABEL } from '../kube/keys.js';
import { namespacedName, type Manifest, type ObjectName } from '../kube/manifest.js';
import type { FleetView } from '../policy/gates.js';
import type { Answers } from '../policy/measurement.js';
import { applicationReport, comparedRevisions, findApplicationName, type Application } from '../syncer/application.js';
import { fetchedRevisions, findGitRepositoryName, FluxObject, fluxReport } from '../syncer/flux.js';
import { findKustomizationName, type SyncerReport } from '../syncer/owner.js';
import { findSequenceConfigMap } from './observe.js';

/** Each graph's sequence ConfigMap, workloads and pods, and its adapters or its DGD, by `namespace/name`. */
export type LiveGraphs = ReadonlyMap<string, readonly Manifest[]>;

/** In epoch milliseconds. */
export interface WaitTimes {
  /** When the graph's ledger was last committed. */
  readonly steppedAt?: number;
  /** When its policy was. */
  readonly ruledAt?: number;
  /** When this process first found it waiting at this step. */
  readonly firstSeenAt?: number;
}

/** All that was read for one assessment. The optional parts cost a read of their own, and are given only when they matter. */
export interface ClusterView {
  readonly live: LiveGraphs;
  /** By graph, why its adapters or its DGD could not be read. */
  readonly unreadable?: ReadonlyMap<string, string>;
  readonly argoNamespace: string;
  /** By `namespace/name`. */
  readonly applications: ReadonlyMap<string, Application>;
  /** By `namespace/name`. Only people and the timing of fetches depend on these two. */
  readonly kustomizations?: ReadonlyMap<string, FluxObject>;
  readonly gitRepositories?: ReadonlyMap<string, FluxObject>;
  /** The paths of the repository that a syncer here fails to apply. */
  readonly failingPaths?: ReadonlySet<string>;
  /** The Argo CD operations that had ended before `live` was read, so that no sync can still be moving its counts. */
  readonly endedOperations?: ReadonlySet<string>;
  /** By `namespace/name`. Without them no wait is late. */
  readonly waitTimes?: ReadonlyMap<string, WaitTimes>;
  /** The command has been watching, so `firstSeenAt` tells when a wait began. */
  readonly isWatched?: boolean;
  /** By `namespace/name`: what pods and Prometheus have said. Without it, no trial goes on that needs them. */
  readonly answers?: ReadonlyMap<string, Answers>;
  readonly fleet?: FleetView;
  /** The projects to step and report on, if not all. The others are read for their GPUs, or for what comes after them. */
  readonly steppedPaths?: ReadonlySet<string>;
}

export function groupByGraph(objects: Iterable<Manifest>): LiveGraphs {
  return groupBy(objects, ({ metadata: { namespace, labels } }) =>
    namespacedName({ namespace, name: labels?.[GRAPH_LABEL] ?? '' }),
  );
}

export function findApplicationOf(graph: ObjectName, live: LiveGraphs, argoNamespace: string): ObjectName | undefined {
  const sequenceConfigMap = findSequenceConfigMap(live.get(namespacedName(graph)) ?? [], graph);
  return sequenceConfigMap && findApplicationName(sequenceConfigMap, argoNamespace);
}

/** Every commit that a syncer says it has fetched. */
export function reportedRevisions({ applications, gitRepositories }: ClusterView): string[] {
  return [
    ...[...applications.values()].flatMap(comparedRevisions),
    ...[...(gitRepositories?.values() ?? [])].flatMap(fetchedRevisions),
  ];
}

/** What the syncer that applied this sequence ConfigMap has to say. */
export function syncerReport(sequenceConfigMap: Manifest | undefined, view: ClusterView): SyncerReport {
  const find = <Value>(objects?: ReadonlyMap<string, Value>, name?: ObjectName): Value | undefined =>
    name && objects?.get(namespacedName(name));
  if (!sequenceConfigMap) return { details: [] };
  const kustomization = find(view.kustomizations, findKustomizationName(sequenceConfigMap));
  if (kustomization) return fluxReport(kustomization, find(view.gitRepositories, findGitRepositoryName(kustomization)));
  const application = find(view.applications, findApplicationName(sequenceConfigMap, view.argoNamespace));
  return application ? applicationReport(application) : { details: [] };
}
