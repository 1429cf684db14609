import type { RolloutState } from '../ledger/ledger.js';
import { countReplicas, type Observation, type ObservedReplica, type ObservedRole } from './observation.js';

// A model of one graph on a cluster with a prompt syncer and healthy pods. Its whole state is an observation.

export const EMPTY_CLUSTER: Observation = { now: 0, roles: [] };

/** A cluster on which `state` is live and every replica serves. */
export function steadyCluster(state: RolloutState, soakSeconds: number): Observation {
  return startReplicas(applyState(EMPTY_CLUSTER, state), soakSeconds);
}

/** Syncs a step: new replicas begin to start, surplus ones begin to terminate, and unguarded leftovers are pruned. */
export function applyState(cluster: Observation, state: RolloutState): Observation {
  const leftovers = new Set(cluster.roles);
  const applied = state.generations.flatMap(({ id, roles }) =>
    Object.entries(roles)
      .filter(([, entry]) => entry.withdrawnAt === undefined)
      .map(([role, entry]): ObservedRole => {
        const before = cluster.roles.find((seen) => seen.generation === id && seen.role === role);
        if (before) leftovers.delete(before);
        const workload = {
          sequence: state.sequence,
          replicas: entry.replicas,
          guarded: entry.guarded,
          reconciled: true,
        };
        return { generation: id, role, workload, replicas: scale(before?.replicas ?? [], entry.replicas) };
      }),
  );
  const roles = [...applied, ...[...leftovers].filter(({ workload }) => workload?.guarded)];
  return { now: cluster.now, liveSequence: state.sequence, roles };
}

/** Every terminating replica goes. */
function stopReplicas(cluster: Observation): Observation {
  return mapReplicas(cluster, (replicas) => replicas.filter(({ terminating }) => !terminating));
}

/** One round of start-up: every starting replica becomes ready, and the soak time passes. */
export function startReplicas(cluster: Observation, soakSeconds: number): Observation {
  const started = mapReplicas(cluster, (replicas) =>
    replicas.map((replica) => (isStarting(replica) ? { ...replica, readySince: cluster.now } : replica)),
  );
  return { ...started, now: cluster.now + soakSeconds * 1000 };
}

/** The cluster after the next thing that happens without a commit, or undefined if nothing will. Pods stop faster than they start. */
export function passTime(
  cluster: Observation,
  soakSeconds: number,
): { cluster: Observation; round: boolean } | undefined {
  const replicas = cluster.roles.flatMap((role) => role.replicas);
  if (replicas.some(({ terminating }) => terminating)) return { cluster: stopReplicas(cluster), round: false };
  return replicas.some(isStarting) ? { cluster: startReplicas(cluster, soakSeconds), round: true } : undefined;
}

function isStarting({ terminating, readySince }: ObservedReplica): boolean {
  return !terminating && readySince === undefined;
}

/**
 * Replicas become ready in the order of their indexes here, and soak at once. So three runs describe them all, and a
 * step costs the same at any size.
 */
function scale(replicas: readonly ObservedReplica[], count: number): ObservedReplica[] {
  const active = countReplicas(replicas.filter(({ terminating }) => !terminating));
  const started = replicas.filter(({ readySince }) => readySince !== undefined);
  const ready = Math.min(count, countReplicas(started));
  return [
    { index: 0, count: ready, terminating: false, readySince: started.at(-1)?.readySince },
    { index: ready, count: count - ready, terminating: false },
    { index: count, count: countReplicas(replicas) - Math.min(count, active), terminating: true },
  ].filter((run) => run.count > 0);
}

function mapReplicas(
  cluster: Observation,
  change: (replicas: readonly ObservedReplica[]) => ObservedReplica[],
): Observation {
  return { ...cluster, roles: cluster.roles.map((role) => ({ ...role, replicas: change(role.replicas) })) };
}
