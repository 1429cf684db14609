import { fieldsOf } from '../base/records.js';
import { sequenceConfigMapName, GENERATION_ANNOTATION } from '../kube/keys.js';
import { kindAndName, type Manifest } from '../kube/manifest.js';
import type { ObjectName } from '../kube/object-name.js';
import { isWorkload } from '../kube/workload-kinds.js';
import { haveOneSyncOwner, findSyncOwner } from '../syncer/owner.js';

/** Workers that Wavegate rendered, and whose graph and ledger have both gone. Their prune guard kept them. */
export interface Orphan extends ObjectName {
  /** Such as `Deployment/chat-worker-1a2b3c4d has 2 replicas`. */
  readonly workloads: readonly string[];
}

function replicasOf({ spec }: Manifest): number {
  return Number(fieldsOf(spec).replicas ?? 0);
}

/** A graph of any other folder has an anchor. `anchors` are this folder's, and show which syncer applies it. */
export function orphanAmong(
  graph: ObjectName,
  objects: readonly Manifest[],
  sequenceConfigMaps: readonly Manifest[],
): Orphan[] {
  if (objects.some((object) => kindAndName(object) === `ConfigMap/${sequenceConfigMapName(graph.name)}`)) return [];
  const tracked = sequenceConfigMaps.filter(findSyncOwner);
  const workloads = objects
    .filter((object) => isWorkload(object) && replicasOf(object) > 0)
    .filter(
      ({ metadata }) =>
        metadata.annotations?.[GENERATION_ANNOTATION] && !metadata.ownerReferences && !metadata.deletionTimestamp,
    )
    .filter(
      (object) =>
        !findSyncOwner(object) ||
        tracked.length === 0 ||
        tracked.some((sequenceConfigMap) => haveOneSyncOwner(sequenceConfigMap, object)),
    )
    .map((object) => `${kindAndName(object)} has ${replicasOf(object)} replicas`);
  return workloads.length > 0 ? [{ ...graph, workloads }] : [];
}
