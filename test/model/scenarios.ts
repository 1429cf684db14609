import { decide } from '../../generators/planner/decide.js';
import type { Goal, RoleGoal, RoleShape } from '../../generators/planner/goal.js';
import { firstInstall } from '../../generators/planner/next-step.js';
import { budget, describeGoal, goalOf, settledWorld, type Rules, type World } from '../support/simulation/world.js';
import type { Scenario } from './explorer.js';

type Roles = Goal['roles'];

export const DROPS = ['unready-first', 'highest-index'] as const;
const MOST_REPLICAS = 3;

/** Every surge and unavailable budget up to N under which a role can move, and Recreate. */
function everyBudget(replicas: number): RoleGoal[] {
  const range = Array.from({ length: replicas + 1 }, (_, value) => value);
  const rolling = range.flatMap((surge) => range.map((unavailable) => budget(replicas, surge, unavailable)));
  return [...rolling.slice(1), budget(replicas, 0, 0, true)];
}

/** Edits that change the workers: to a new generation, or back to the first. */
export function upgrades({ goal }: World): Goal[] {
  const generations = { a: ['b'], b: ['a', 'c'] }[goal.generation!] ?? ['a', 'b'];
  return generations.map((id) => goalOf(id, goal.roles));
}

function rescales({ goal }: World): Goal[] {
  return Object.entries(goal.roles).flatMap(([name, role]) =>
    [role.replicas - 1, role.replicas + 1]
      .filter((replicas) => replicas >= 0 && replicas <= MOST_REPLICAS)
      .map((replicas) => goalOf(goal.generation, { ...goal.roles, [name]: { ...role, replicas } })),
  );
}

function upgradesAndRescales(world: World): Goal[] {
  return [...upgrades(world), ...rescales(world)];
}

/** Also a generation that never becomes ready (x), one that admission refuses (z), a removal, and a return after it. */
function everyEdit(roles: Roles): Rules['edits'] {
  return (world) => {
    const { generation, roles: current } = world.goal;
    if (generation === null) return [goalOf('a', roles), goalOf('b', roles)];
    const faulty = ['x', 'z'].filter((id) => id !== generation).map((id) => goalOf(id, current));
    return [...upgradesAndRescales(world), ...faulty, goalOf(null, {})];
  };
}

/** Generation a serves in full. Then come 2 edits and 1 pod failure, with up to 2 commits waiting for the syncer. */
export function smallGraph(
  roles: Roles,
  drops: RoleShape['drops'],
  changes: Partial<Rules> = {},
  left?: Partial<World['left']>,
): Scenario {
  const shape = Object.fromEntries(Object.keys(roles).map((name) => [name, { gpus: 1, drops }]));
  const rules: Rules = {
    planner: decide,
    shapes: { a: shape, b: shape, c: shape, x: shape, z: shape },
    broken: ['x'],
    refused: [`z/${Object.keys(roles).at(-1)}`],
    syncer: drops === 'highest-index' ? 'flux' : 'argocd',
    lag: 2,
    partial: false,
    edits: everyEdit(roles),
    ...changes,
  };
  const goal = goalOf('a', roles);
  const world = settledWorld(goal, { ...firstInstall(goal), sequence: 1 }, rules, {
    edit: 2,
    failure: 1,
    termination: 0,
    ...left,
  });
  return { name: `${describeGoal(goal)}, ${drops}, ${rules.syncer}`, world, rules };
}

export function oneRoleGraphs(
  replicas: number,
  drops: RoleShape['drops'],
  changes?: Partial<Rules>,
  left?: Partial<World['left']>,
): Scenario[] {
  return everyBudget(replicas).map((worker) => smallGraph({ worker }, drops, changes, left));
}

/**
 * A prefill and a decode. Edits upgrade both (b), upgrade to a prefill that never starts (p), drop prefill (e) or
 * rename it (f). The first is one of `first`, and the second is e or f.
 */
export function reshapedGraph(
  prefill: RoleGoal,
  decode: RoleGoal,
  first: readonly string[],
  drops: RoleShape['drops'],
  changes?: Partial<Rules>,
): Scenario {
  const pair = { prefill, decode };
  const goals = [goalOf('b', pair), goalOf('p', pair), goalOf('e', { decode }), goalOf('f', { ctx: prefill, decode })];
  const shapes = Object.fromEntries(
    [goalOf('a', pair), ...goals].map(({ generation, roles }) => [
      generation,
      Object.fromEntries(Object.keys(roles).map((name) => [name, { gpus: 1, drops }])),
    ]),
  );
  function edits({ goal }: World): Goal[] {
    return goals.filter(
      (next) => (goal.generation === 'a' ? first : ['e', 'f']).includes(next.generation!) && next !== goal,
    );
  }
  return smallGraph(pair, drops, { shapes, broken: ['p/prefill'], edits, ...changes });
}

/** One role, whose edits all keep to `gpuBudget`. A replica needs one GPU, but two in generation h. */
export function tightGraph(
  worker: RoleGoal,
  gpuBudget: number,
  drops: RoleShape['drops'],
  changes?: Partial<Rules>,
): Scenario {
  function edits(world: World): Goal[] {
    const others = ['h', 'x'].filter((id) => id !== world.goal.generation).map((id) => goalOf(id, world.goal.roles));
    return [...upgradesAndRescales(world), ...others].map((goal) => ({ ...goal, gpuBudget }));
  }
  const { name, world, rules } = smallGraph({ worker }, drops, { edits, ...changes });
  const shapes = { ...rules.shapes, h: { worker: { gpus: 2, drops } } };
  return { name: `${name}, in ${gpuBudget} GPUs`, world, rules: { ...rules, shapes } };
}

/** Every budget, with no GPU to spare and with one. */
export function tightGraphs(replicas: number, drops: RoleShape['drops']): Scenario[] {
  return everyBudget(replicas).flatMap((worker) => [0, 1].map((spare) => tightGraph(worker, replicas + spare, drops)));
}

/** Smallest first, with a surge or an unavailable budget of 1, or both, for each role. */
export function twoRoleGraphs(): Scenario[] {
  const sizes = [
    [1, 1],
    [1, 2],
    [2, 2],
    [1, 3],
    [2, 3],
    [3, 3],
  ];
  const budgets = [
    [1, 0],
    [0, 1],
    [1, 1],
  ];
  return sizes.flatMap(([prefill, decode]) =>
    DROPS.flatMap((drops) =>
      budgets.flatMap(([s, u], first) =>
        budgets
          .slice(prefill === decode ? first : 0)
          .map(([t, v]) => smallGraph({ prefill: budget(prefill, s, u), decode: budget(decode, t, v) }, drops)),
      ),
    ),
  );
}
