import fc from 'fast-check';
import { decide } from '../../generators/planner/decide.js';
import type { Wait } from '../../generators/planner/decision.js';
import type { Goal, Shapes } from '../../generators/planner/goal.js';
import { firstInstall } from '../../generators/planner/next-step.js';
import { calmEvents, disturbances } from '../support/simulation/events.js';
import { needsLargerBudget, Violation } from '../support/simulation/oracle.js';
import {
  ask,
  budget,
  describeGoal,
  goalOf,
  settledWorld,
  type Rules,
  type World,
} from '../support/simulation/world.js';
import { checkEnd, withTrail } from './explorer.js';

/** Generations d and f rename a role, and e drops one. */
const ROLES_OF = {
  a: ['prefill', 'decode'],
  b: ['prefill', 'decode'],
  c: ['prefill', 'decode'],
  d: ['prefill', 'worker'],
  e: ['decode'],
  f: ['ctx', 'decode'],
};
type Id = keyof typeof ROLES_OF;

const MOST_CALM_EVENTS = 5000;

const roleGoal = fc
  .tuple(fc.oneof(fc.integer({ min: 1, max: 2 }), fc.nat(8)), fc.nat(2), fc.nat(2), fc.nat(11))
  .map(([replicas, surge, unavailable, die]) =>
    budget(replicas, surge + unavailable === 0 ? 1 : surge, unavailable, die === 11),
  );

export interface Emphasis {
  /** The generations that edits choose from. Null removes the graph. */
  readonly generations: readonly (Id | null)[];
  /** `generation/role` of the workloads that admission may refuse. */
  readonly refusable: readonly string[];
  readonly gpuBudget: boolean;
}

export const EMPHASES = {
  'rescales of two roles': { generations: ['a', 'b', 'b', 'c'], refusable: [], gpuBudget: false },
  withdrawals: {
    generations: ['a', 'b', 'c', null],
    refusable: ['b/prefill', 'b/decode', 'c/decode'],
    gpuBudget: false,
  },
  'GPU budgets': { generations: ['a', 'b', 'c'], refusable: [], gpuBudget: true },
  'dropped and renamed roles': { generations: ['b', 'b', 'd', 'e', 'f'], refusable: [], gpuBudget: false },
  'edits of every kind': {
    generations: ['a', 'b', 'c', 'd', 'e', 'f', null],
    refusable: ['c/decode', 'd/worker'],
    gpuBudget: true,
  },
} satisfies Record<string, Emphasis>;

export function walks({ generations, refusable, gpuBudget }: Emphasis) {
  const edit = fc.record({
    generation: fc.constantFrom(...generations),
    prefill: fc.option(roleGoal, { freq: 2 }),
    decode: fc.option(roleGoal, { freq: 2 }),
    gpuBudget: gpuBudget ? fc.option(fc.integer({ min: 2, max: 30 }), { nil: undefined }) : fc.constant(undefined),
  });
  const shape = fc.record({
    gpus: fc.nat(3),
    drops: fc.constantFrom('unready-first' as const, 'highest-index' as const),
  });
  return fc.record({
    first: fc.record({ prefill: roleGoal, decode: roleGoal }),
    installed: fc.oneof(fc.constant(true), fc.boolean()),
    edits: fc.array(edit, { minLength: 1, maxLength: 6 }),
    shapes: fc.array(shape, { minLength: 1, maxLength: 9 }),
    broken: fc.subarray(['a', 'b', 'b/prefill', 'c'], { maxLength: 1 }),
    refused: fc.subarray([...refusable]),
    syncer: fc.constantFrom('argocd' as const, 'flux' as const),
    /** How much likelier progress is than an edit. */
    calm: fc.constantFrom(3, 10, 40),
    seed: fc.noBias(fc.integer({ min: 1, max: 2 ** 31 - 2 })),
  });
}

type Walk = ReturnType<typeof walks> extends fc.Arbitrary<infer Value> ? Value : never;

/** Plays the edits among random events, lets things calm down, then fixes the source if it must. Returns the labels. */
export function walk(plan: Walk, planner = decide): string[] {
  const goals = goalsOf(plan);
  const rules: Rules = {
    ...plan,
    planner,
    shapes: shapesOf(plan),
    lag: 4,
    partial: true,
    edits: ({ left }) => [goals[goals.length - left.edit]],
  };
  const weights = {
    commit: 2 * plan.calm,
    sync: plan.calm,
    pod: 2 * plan.calm,
    edit: 2,
    failure: 2,
    termination: plan.calm / 2,
  };
  const random = lehmer(plan.seed);
  const trail: [string, World][] = [];
  let world = startOf(plan, rules, goals.length);

  function play(): void {
    for (let calmSteps = 0; calmSteps < MOST_CALM_EVENTS; calmSteps++) {
      const decision = ask(world, rules);
      const calm = calmEvents(world, decision, rules);
      if (calm.length === 0) checkEnd(world, decision, rules);
      if (calm.length === 0 && world.left.edit === 0) return;
      const event = pick([...calm, ...disturbances(world, rules)], weights, random);
      trail.push([event.label, world]);
      world = event.happen();
    }
    throw new Violation('target: the rollout does not end');
  }
  function edit(goal: Goal): void {
    trail.push([`edit to ${describeGoal(goal)}`, world]);
    world = { ...world, goal, drained: false };
    play();
  }

  try {
    play();
    if (world.goal.generation !== null && ask(world, rules).kind !== 'done') {
      const roles = { prefill: plan.first.prefill, decode: plan.first.decode };
      edit(goalOf('fix', roles, world.goal.gpuBudget));
    }
    for (let decision = ask(world, rules); needsLargerBudget(world, decision); decision = ask(world, rules)) {
      edit(followAdvice(world.goal, (decision as Wait).message));
    }
  } catch (error) {
    throw withTrail(error, `a walk from ${describeGoal(goalOf('a', plan.first))}`, trail);
  }
  return trail.map(([label]) => label);
}

/** Raises the budgets that a message names, to the values that it names. Of several remedies it takes the first. */
function followAdvice(goal: Goal, message: string): Goal {
  const roles = { ...goal.roles };
  const [remedy] = message.replaceAll(/ from \d+/g, '').split(', or raise');
  for (const [, knob, name, value] of remedy.matchAll(/max-(surge|unavailable) of (\w+) to (\d+)/g)) {
    roles[name] = { ...roles[name], [knob]: Number(value) };
  }
  const gpus = /gpuBudget to (\d+)/.exec(remedy);
  const advised = goalOf(goal.generation, roles, gpus ? Number(gpus[1]) : goal.gpuBudget);
  if (describeGoal(advised) === describeGoal(goal)) throw new Violation(`target: no help in "${message}"`);
  return advised;
}

function startOf(plan: Walk, rules: Rules, edits: number): World {
  const goal = goalOf('a', plan.first);
  const state = { ...firstInstall(goal), sequence: 1 };
  const world = settledWorld(goal, state, rules, { edit: edits, failure: 3, termination: 2 });
  if (plan.installed) return world;
  const most = { prefill: plan.first.prefill.replicas, decode: plan.first.decode.replicas };
  const bounds = { least: {}, most, gpus: Infinity, exempt: [] };
  return { ...world, live: [], anchor: undefined, queue: [{ state, bounds, since: 'nothing' }], outstanding: bounds };
}

function goalsOf({ first, edits }: Walk): Goal[] {
  let { prefill, decode } = first;
  return edits.map((edit) => {
    [prefill, decode] = [edit.prefill ?? prefill, edit.decode ?? decode];
    const names = edit.generation === null ? [] : ROLES_OF[edit.generation];
    const roles = Object.fromEntries(names.map((name) => [name, ['prefill', 'ctx'].includes(name) ? prefill : decode]));
    return goalOf(edit.generation, roles, edit.gpuBudget);
  });
}

function shapesOf({ shapes }: Walk): Shapes {
  let next = 0;
  return Object.fromEntries(
    Object.entries({ ...ROLES_OF, fix: ROLES_OF.a }).map(([id, roles]) => [
      id,
      Object.fromEntries(roles.map((role) => [role, shapes[next++ % shapes.length]])),
    ]),
  );
}

/** First a kind of event, by weight, then one of that kind. */
export function pick<One extends { kind: string }>(
  events: One[],
  weights: Record<string, number>,
  random: () => number,
): One {
  const kinds = [...new Set(events.map(({ kind }) => kind))];
  let point = random() * kinds.reduce((total, kind) => total + weights[kind], 0);
  const chosen = kinds.find((kind) => (point -= weights[kind]) < 0);
  const candidates = events.filter(({ kind }) => kind === chosen);
  return candidates[Math.floor(random() * candidates.length)];
}

export function lehmer(seed: number): () => number {
  return () => (seed = (seed * 48271) % 2147483647) / 2147483647;
}
