import type { RolloutState } from '../../generators/ledger/ledger.js';
import type { PlannedHold } from '../../generators/plan/holds.js';
import type { RolloutPlan } from '../../generators/plan/plan-graph.js';
import type { Standing } from '../../generators/planner/projection.js';
import { keptAndNewCounts, roleNamesOf } from './step-table.js';

export type ShownPlan = Omit<RolloutPlan, 'causes'>;

export interface Replicas {
  readonly old: number;
  readonly fresh: number;
  readonly serving: number;
}

/** A column of a plan's chart, and a row of its table. */
export interface Moment {
  /** A step's number, `now` or `end`. */
  readonly label: string;
  readonly phase?: string;
  readonly gpus: number;
  readonly roles: ReadonlyMap<string, Replicas>;
  /** Those that come after it. */
  readonly holds: readonly PlannedHold[];
}

/** The start, each step just after it is applied, and the end, once the last step's pods have started or stopped. */
export function momentsOf(plan: ShownPlan, stepsBefore = 0): Moment[] {
  const { from, projection } = plan;
  if (!projection?.steps.length) return [];
  const { start, steps, end } = projection;
  const names = roleNamesOf(plan);
  const moment = (label: string, state: RolloutState, { serving, gpus }: Standing, step?: number): Moment => ({
    label,
    phase: step ? state.phase : undefined,
    gpus,
    roles: new Map(
      names.map((role) => [role, { ...keptAndNewCounts(plan, state, role), serving: serving[role] ?? 0 }]),
    ),
    holds: plan.holds.filter(({ afterStep }) => afterStep === step),
  });
  return [
    moment('now', from, start, 0),
    ...steps.map((step, at) => moment(String(stepsBefore + at + 1), step.state, step, at + 1)),
    moment('end', steps.at(-1)?.state ?? from, end),
  ];
}
