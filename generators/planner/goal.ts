/** A role's desired count (N), surge (S) and unavailable budget (U), with percentages resolved. */
export interface RoleGoal {
  readonly replicas: number;
  readonly surge: number;
  readonly unavailable: number;
  /** Old replicas are gone before new ones start. */
  readonly recreate: boolean;
}

/** What the source asks for. */
export interface Goal {
  /** The desired generation, or null once the graph has left the source. */
  readonly generation: string | null;
  readonly roles: Readonly<Record<string, RoleGoal>>;
  readonly soakSeconds: number;
  readonly gpuBudget?: number;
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
