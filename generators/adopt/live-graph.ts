import * as z from 'zod';
import { sortedBy } from '../base/records.js';
import { isWorker } from '../graph/model.js';
import * as keys from '../kube/keys.js';
import { COMPONENT_DEPLOYMENT, isWorkload } from '../kube/kinds.js';
import { GRAPH_KIND, kindAndName, type Manifest, type ObjectName } from '../kube/manifest.js';
import { podLabelOf } from './live-workload.js';

const Owner = z.looseObject({ kind: z.string(), name: z.string(), uid: z.string() });
const LiveMetadata = z.object({
  uid: z.string().default(''),
  resourceVersion: z.string().default(''),
  generation: z.int().default(0),
  creationTimestamp: z.string().default(''),
  deletionTimestamp: z.string().optional(),
  finalizers: z.array(z.string()).default([]),
  ownerReferences: z.array(Owner).default([]),
});

export function metadataOf({ metadata }: Manifest): z.infer<typeof LiveMetadata> {
  return LiveMetadata.parse(metadata);
}

export function isTerminating({ metadata }: Manifest): boolean {
  return metadata.deletionTimestamp !== undefined;
}

export function hasHoldFinalizer(dgd: Manifest): boolean {
  return isTerminating(dgd) && metadataOf(dgd).finalizers.includes(keys.HOLD_FINALIZER);
}

export function isOwnedBy(object: Manifest, owners: readonly Manifest[]): boolean {
  return metadataOf(object).ownerReferences.some(({ uid }) => owners.some(({ metadata }) => metadata.uid === uid));
}

export function isDcd({ kind }: Manifest): boolean {
  return kind === COMPONENT_DEPLOYMENT.kind;
}

/** Whether a syncer has applied Wavegate's rendering to it. */
export function wasRenderedByWavegate({ metadata }: Manifest): boolean {
  return [keys.SYNC_WAVE_ANNOTATION, keys.FLUX_SUBSTITUTE_ANNOTATION].some(
    (key) => metadata.annotations?.[key] !== undefined,
  );
}

/** Whether a worker's workload has been through a step of Wavegate's. Until then it is as the operator made it. */
export function hasBeenSynced({ metadata }: Manifest): boolean {
  return metadata.annotations?.[keys.ROLE_ANNOTATION] !== undefined;
}

/** What the cluster holds of one graph. */
export interface LiveGraph extends ObjectName {
  readonly dgd?: Manifest;
  readonly sequenceConfigMap?: Manifest;
  /** The operator's DCDs, whether or not the DGD is still there. Those that Wavegate rendered are workloads. */
  readonly dcds: readonly Manifest[];
  /** The workloads of its workers, oldest first. */
  readonly workers: readonly Manifest[];
  /** Those of its frontends and other components. */
  readonly frontends: readonly Manifest[];
  /** What the garbage collector would take with the DGD, less the DCDs. */
  readonly dependents: readonly Manifest[];
  /** All that was read in its namespace. */
  readonly objects: readonly Manifest[];
}

function runsWorkers(workload: Manifest): boolean {
  if (hasBeenSynced(workload)) return true;
  return isWorker({ type: podLabelOf(workload, keys.TYPE_LABEL) ?? podLabelOf(workload, keys.SUB_TYPE_LABEL) });
}

export function liveGraphOf({ namespace, name }: ObjectName, objects: readonly Manifest[]): LiveGraph {
  const find = (kind: string, wanted: string): Manifest | undefined =>
    objects.find((object) => kindAndName(object) === `${kind}/${wanted}`);
  const dgd = find(GRAPH_KIND, name);
  const isLabelled = (workload: Manifest): boolean =>
    (workload.metadata.labels?.[keys.GRAPH_LABEL] ?? podLabelOf(workload, keys.GRAPH_LABEL)) === name;
  const parents = dgd ? [dgd] : [];
  const allDcds = objects.filter((object) => isDcd(object) && (isOwnedBy(object, parents) || isLabelled(object)));
  const ownDcds = allDcds.filter((dcd) => wasRenderedByWavegate(dcd) && !isOwnedBy(dcd, parents));
  const dcds = allDcds.filter((dcd) => !ownDcds.includes(dcd));
  const dependents = objects.filter((object) => !isDcd(object) && isOwnedBy(object, [...parents, ...dcds]));
  const workloads = sortedBy(
    objects
      .filter((object) => isWorkload(object) && !dcds.includes(object) && !isOwnedBy(object, ownDcds))
      .filter((workload) => dependents.includes(workload) || isLabelled(workload))
      .filter((workload) => !isTerminating(workload)),
    (workload) => metadataOf(workload).creationTimestamp,
  );
  return {
    namespace,
    name,
    dgd,
    sequenceConfigMap: find('ConfigMap', keys.sequenceConfigMapName(name)),
    dcds,
    workers: workloads.filter(runsWorkers),
    frontends: workloads.filter((workload) => !runsWorkers(workload)),
    dependents,
    objects,
  };
}
