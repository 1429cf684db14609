/** A role's desired count (N), surge (S) and unavailable budget (U), with percentages resolved. */
export interface RoleGoal {
  readonly replicas: number;
  readonly surge: number;
  readonly unavailable: number;
  /** Old replicas are gone before new ones start. */
  readonly recreate: boolean;
}

/** A cap on the desired generation: a count of each role, or a share of each. */
export interface Hold {
  readonly replicas?: number;
  readonly percent?: number;
}

/** What the source asks for, as far as the ledger's policy lets it. */
export interface Goal {
  /** The desired generation, or null once the graph has left the source. */
  readonly generation: string | null;
  readonly roles: Readonly<Record<string, RoleGoal>>;
  readonly soakSeconds: number;
  readonly gpuBudget?: number;
  /** The generation to go back to. It stays in the ledger until the desired one serves in full. */
  readonly fallback?: string;
  /** The holds that lie ahead. The first is in force, and the fallback runs the replicas that it leaves over. */
  readonly holds?: readonly Hold[];
  /** Until the desired generation serves, serving replicas go only if it could not start otherwise. */
  readonly provesFirst?: boolean;
  /** Overrules the ledger's pause, either way. */
  readonly paused?: boolean;
  /** The roles whose count is an autoscaler's. These may grow in an old generation, and under a pause. */
  readonly autoscaled?: readonly string[];
}

/** What the planner needs to know of a role's frozen workload. */
export interface RoleShape {
  readonly gpus: number;
  /** Which replicas its controller removes first when it is scaled down. */
  readonly drops: 'unready-first' | 'highest-index';
}

/** By generation id, then by role: every recorded generation, and the desired generation. */
export type Shapes = Readonly<Record<string, Readonly<Record<string, RoleShape>>>>;

/** N - U: the replicas that must go on serving. Recreate opts out of it. */
export function roleFloor({ replicas, unavailable, recreate }: RoleGoal): number {
  return recreate ? 0 : Math.max(0, replicas - unavailable);
}

/** At least one replica, since a generation serves only with each of its roles. */
export function canaryCount({ replicas, percent = 100 }: Hold, desired: number): number {
  return Math.min(desired, replicas ?? Math.ceil((desired * percent) / 100));
}
