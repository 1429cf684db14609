import { sum } from '../base/arithmetic.js';

/** One pod of a Deployment, or one whole group of a LeaderWorkerSet or PodCliqueSet. */
export interface ObservedReplica {
  /** It stands for so many alike, with consecutive indexes. Default 1, and never 0. */
  readonly count?: number;
  /** The group's index, where the controller numbers them. */
  readonly index?: number;
  /** Since when all its pods have been ready, in epoch milliseconds. Absent while any is not, and once it terminates. */
  readonly readySince?: number;
  readonly terminating: boolean;
  /** When it was told to stop, in epoch milliseconds. */
  readonly terminatingSince?: number;
  /** The scheduler has found no room for it. */
  readonly unschedulable?: boolean;
  /** It has crashed or cannot pull its image, so it is not merely slow to start. */
  readonly failing?: boolean;
}

export interface LiveWorkload {
  readonly sequence: number;
  /** Its `spec.replicas`. */
  readonly replicas: number;
  readonly guarded: boolean;
  /** Its controller has seen this spec. */
  readonly reconciled: boolean;
}

/** One role of one generation. Pods can outlive their workload, so either part may be empty. */
export interface ObservedRole {
  readonly generation: string;
  readonly role: string;
  readonly workload?: LiveWorkload;
  readonly replicas: readonly ObservedReplica[];
}

/** One graph, as the cluster or the model shows it. */
export interface Observation {
  /** Epoch milliseconds. */
  readonly now: number;
  readonly liveSequence?: number;
  readonly roles: readonly ObservedRole[];
  /** The sync of the ledger's current step was held by a wave and has been ended: no more of it will be applied. */
  readonly syncEnded?: boolean;
  /** The syncer has no waves, so a step that uses them would only cost a commit to leave them. */
  readonly ignoresWaves?: boolean;
}

export function countReplicas(replicas: readonly ObservedReplica[]): number {
  return sum(replicas, ({ count = 1 }) => count);
}
