import { GRAPH_LABEL, HANDED_BACK_ANNOTATION } from '../kube/keys.js';
import { isWorkload, SCALING_ADAPTER } from '../kube/kinds.js';
import { identityOf, kindAndName, type Manifest } from '../kube/manifest.js';
import { roleFloor, type RoleGoal } from '../planner/goal.js';
import { isProgressConfigMap } from '../syncer/progress.js';
import type { AdoptionInput } from './adoption.js';
import { hasBeenSynced, isDcd, isOwnedBy, metadataOf, type LiveGraph } from './live-graph.js';
import { roleOf, stemOf } from './live-workload.js';
import { isTrackedWith, liveNeedsOf } from './shared-objects.js';

export function isHandedBack(object: Manifest, { name }: LiveGraph): boolean {
  return object.metadata.annotations?.[HANDED_BACK_ANNOTATION] === name;
}

/** The graph's objects that the syncer would prune once it renders the DGD in their place. None once that is done. */
export function objectsToLetGo({ project, graph, live }: AdoptionInput): Manifest[] {
  const inSource = new Set(project.passthrough.map(({ manifest }) => identityOf(manifest)));
  const used = new Set([...liveNeedsOf(live), ...(graph.ledger?.shared ?? []).map(kindAndName)]);
  const workloads = [...live.workers, ...live.frontends.filter(roleOf)];
  function isOfGraph(object: Manifest): boolean {
    if (isWorkload(object)) return workloads.includes(object);
    if (object.kind === SCALING_ADAPTER.kind) return false;
    if (object.metadata.labels?.[GRAPH_LABEL] === live.name)
      return object !== live.sequenceConfigMap && object !== live.dgd && !isProgressConfigMap(object);
    return used.has(kindAndName(object)) && isTrackedWith(object, live);
  }
  const objects = live.objects.filter(
    (object) =>
      metadataOf(object).ownerReferences.length === 0 && !inSource.has(identityOf(object)) && isOfGraph(object),
  );
  const isStillOurs = (object: Manifest): boolean =>
    !isHandedBack(object, live) || hasBeenSynced(object) || isDcd(object);
  return objects.filter(isWorkload).some(isStillOurs) ? objects : [];
}

/** The DCD that writes to an object of this name. It finds such an object there, and so never becomes its owner. */
export function dcdOf(object: Manifest, { dcds, dgd }: LiveGraph): Manifest | undefined {
  if (!['Deployment', 'LeaderWorkerSet', 'Service'].includes(object.kind)) return undefined;
  return dcds.find((dcd) => dcd.metadata.name === stemOf(object) && isOwnedBy(dcd, dgd ? [dgd] : []));
}

/** Of one role's replicas: how many the operator has ready, and how many Wavegate's workloads ask for and have ready. */
export interface Standing {
  readonly operators: number;
  readonly asked: number;
  readonly ready: number;
}

/**
 * How many of Wavegate's replicas each role still needs, to stay at its floor. Roles serve only together, so the
 * operator's count once it has each of them ready, and Wavegate's go to zero in one step.
 */
export function replicasToKeep(
  goals: Readonly<Record<string, RoleGoal>>,
  standings: Readonly<Record<string, Standing>>,
): Record<string, number> {
  const wanted = Object.entries(goals).filter(([, { replicas }]) => replicas > 0);
  const operatorServes = wanted.every(([role]) => (standings[role]?.operators ?? 0) > 0);
  const shortfalls = new Map(
    wanted.map(([role, goal]) => {
      const covered = operatorServes ? (standings[role]?.operators ?? 0) : 0;
      return [role, Math.max(0, roleFloor(goal) - covered)];
    }),
  );
  const isNeeded = [...shortfalls.values()].some((shortfall) => shortfall > 0);
  return Object.fromEntries(
    Object.entries(standings).map(([role, { asked, ready }]) => {
      if (!isNeeded) return [role, 0];
      // A LeaderWorkerSet drops its highest groups, so the unready ones may be among those that stay.
      const keep = Math.max(1, shortfalls.get(role) ?? asked) + Math.max(0, asked - ready);
      return [role, Math.min(asked, keep)];
    }),
  );
}
