import { groupBy } from '../base/records.js';
import { GRAPH_LABEL } from '../kube/keys.js';
import { namespacedName, type Manifest, type ObjectName } from '../kube/manifest.js';
import { findApplicationName, type Application } from '../syncer/application.js';
import { findSequenceConfigMap } from './observe.js';

/** Each graph's sequence ConfigMap, workloads and pods, by `namespace/name`. */
export type LiveGraphs = ReadonlyMap<string, readonly Manifest[]>;

/** In epoch milliseconds. */
export interface WaitTimes {
  /** When the graph's ledger was last committed. */
  readonly steppedAt?: number;
  /** When this process first found it waiting at this step. */
  readonly firstSeenAt?: number;
}

/** All that was read for one assessment. The optional parts cost a read of their own, and are given only when they matter. */
export interface ClusterView {
  readonly live: LiveGraphs;
  readonly argoNamespace: string;
  /** By `namespace/name`. */
  readonly applications: ReadonlyMap<string, Application>;
  /** The paths of the repository that a syncer here fails to apply. */
  readonly failingPaths?: ReadonlySet<string>;
  /** The Argo CD operations that had ended before `live` was read, so that no sync can still be moving its counts. */
  readonly endedOperations?: ReadonlySet<string>;
  /** By `namespace/name`. Without them no wait is late. */
  readonly waitTimes?: ReadonlyMap<string, WaitTimes>;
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
