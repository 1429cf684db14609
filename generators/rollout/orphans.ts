import { fieldsOf } from '../base/records.js';
import { anchorName, GENERATION_ANNOTATION } from '../kube/keys.js';
import { kindAndName, type Manifest } from '../kube/manifest.js';
import type { GraphName } from '../kube/object-name.js';
import { isWorkload } from '../kube/workload-kinds.js';
import { haveOneTracker, trackerOf } from '../syncer/owner.js';

/** Workers that Wavegate rendered, and whose graph and ledger have both gone. Their prune guard kept them. */
export interface Orphan extends GraphName {
  /** Such as `Deployment/chat-worker-1a2b3c4d has 2 replicas`. */
  readonly workloads: readonly string[];
}

function replicasOf({ spec }: Manifest): number {
  return Number(fieldsOf(spec).replicas ?? 0);
}

/** A graph of any other folder has an anchor. `anchors` are this folder's, and show which syncer applies it. */
export function orphanAmong(graph: GraphName, objects: readonly Manifest[], anchors: readonly Manifest[]): Orphan[] {
  if (objects.some((object) => kindAndName(object) === `ConfigMap/${anchorName(graph.name)}`)) return [];
  const tracked = anchors.filter(trackerOf);
  const workloads = objects
    .filter((object) => isWorkload(object) && replicasOf(object) > 0)
    .filter(
      ({ metadata }) =>
        metadata.annotations?.[GENERATION_ANNOTATION] && !metadata.ownerReferences && !metadata.deletionTimestamp,
    )
    .filter(
      (object) =>
        !trackerOf(object) || tracked.length === 0 || tracked.some((anchor) => haveOneTracker(anchor, object)),
    )
    .map((object) => `${kindAndName(object)} has ${replicasOf(object)} replicas`);
  return workloads.length > 0 ? [{ ...graph, workloads }] : [];
}
