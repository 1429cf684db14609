import type { RolloutState } from '../../generators/ledger/ledger.js';
import type { PlannedHold } from '../../generators/plan/holds.js';
import type { RolloutPlan } from '../../generators/plan/plan-graph.js';
import type { Projection } from '../../generators/planner/projection.js';
import { barOf, tableOf } from './table.js';

export function oldAndNewCounts(
  state: RolloutState,
  role: string,
  target: string | null,
): { old: number; fresh: number } {
  const counts = { old: 0, fresh: 0 };
  for (const { id, roles } of state.generations) counts[id === target ? 'fresh' : 'old'] += roles[role]?.replicas ?? 0;
  return counts;
}

/** A rescale has one generation, so what is new in it is only what it adds. */
export function keptAndNewCounts(
  { workersVerdict, from, generation }: Pick<RolloutPlan, 'workersVerdict' | 'from' | 'generation'>,
  state: RolloutState,
  role: string,
): { old: number; fresh: number } {
  const counts = oldAndNewCounts(state, role, generation);
  if (workersVerdict === 'rollout' || counts.old > 0) return counts;
  const old = Math.min(counts.fresh, oldAndNewCounts(from, role, generation).fresh);
  return { old, fresh: counts.fresh - old };
}

/** The source's roles, then those that only the ledger has. */
export function roleNamesOf({ roles, from }: Pick<RolloutPlan, 'roles' | 'from'>): string[] {
  return [...new Set([roles, ...from.generations.map((counts) => counts.roles)].flatMap(Object.keys))];
}

/** A row for the ledger and for each step, with each role's old and target replicas as numbers and as a bar. */
export function stepTable(
  plan: Omit<RolloutPlan, 'causes'>,
  { steps }: Projection,
  countsOf: typeof keptAndNewCounts = ({ generation }, state, role) => oldAndNewCounts(state, role, generation),
): string[] {
  const { from } = plan;
  const states = [from, ...steps.map(({ state }) => state)];
  const columns = roleNamesOf(plan).map((role) => {
    const counts = states.map((state) => countsOf(plan, state, role));
    return { role, most: counts.reduce((most, { old, fresh }) => Math.max(most, old + fresh), 0) };
  });
  function cellsOf(state: RolloutState): string[] {
    return columns.flatMap(({ role, most }) => {
      const { old, fresh } = countsOf(plan, state, role);
      const parts = [
        ['░', old],
        ['█', fresh],
      ] as const;
      return [`${old}+${fresh}`, barOf(parts, most)];
    });
  }
  const holdsAfter = (step: number, state: RolloutState): string[][] =>
    plan.holds.filter(({ afterStep }) => afterStep === step).map(() => ['', 'hold', ...cellsOf(state)]);
  return tableOf([
    ['step', '', ...columns.flatMap(({ role }) => ['', role]), 'GPUs'],
    ['', 'now', ...cellsOf(from)],
    ...holdsAfter(0, from),
    ...steps.flatMap(({ state, gpus }, at) => [
      [String(at + 1), state.phase, ...cellsOf(state), String(gpus)],
      ...holdsAfter(at + 1, state),
    ]),
  ]);
}

/** Such as `decode 3 of 4`, for each role, or `decode 2 (down from 4)` where it is to have fewer. */
export function lowestServingTexts({
  roles,
  from,
  projection,
}: Pick<RolloutPlan, 'roles' | 'from' | 'projection'>): string[] {
  return Object.entries(projection?.lowestServing ?? {}).map(([role, count]) => {
    const desired = roles[role]?.replicas ?? 0;
    const before = Math.max(
      from.desired?.[role] ?? 0,
      ...from.generations.map((each) => each.roles[role]?.replicas ?? 0),
    );
    if (before <= desired) return desired > 0 ? `${role} ${count} of ${desired}` : `${role} stays at 0`;
    return `${role} ${count}${count < desired ? ` of ${desired}` : ''} (down from ${before})`;
  });
}

export function holdText({ roles, holdSeconds, checks }: PlannedHold): string {
  const shares = Object.entries(roles).map(
    ([role, { replicas, share }]) => `${replicas} ${role} (${Math.round(share * 100)}%)`,
  );
  const time = holdSeconds === undefined ? 'until promote' : `for ${holdSeconds} s`;
  return `${shares.join(' and ')} ${time}${checks.length > 0 ? `, checking ${checks.join(', ')}` : ''}`;
}

/** What the rollout waits for, by title. */
export function waitingFigures({ soakSeconds, routable, holds }: Omit<RolloutPlan, 'causes'>): [string, string][] {
  return [
    ['Soak', `${soakSeconds} s ready${routable ? ', and routed to by every frontend' : ''}`],
    ...holds.map((hold): [string, string] => [`Hold at ${hold.name}`, holdText(hold)]),
  ];
}
