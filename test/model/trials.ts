import fc from 'fast-check';
import { AutoscalingConfig } from '../../generators/config/autoscaling-config.js';
import { RolloutConfig } from '../../generators/config/rollout-config.js';
import type { Goal } from '../../generators/planner/goal.js';
import { Violation } from '../support/simulation/oracle.js';
import { NO_GRANTS, trialEvents } from '../support/simulation/trial-events.js';
import type { TrialRules, TrialWorld } from '../support/simulation/trial-world.js';
import { budget } from '../support/simulation/world.js';
import { stateKeys, visitAll, withTrail } from './explorer.js';
import { lehmer, pick } from './random-walk.js';
import { DROPS, smallGraph } from './scenarios.js';

export const TIMED = { replicas: 1, holdSeconds: 0 };
const UNTIMED = { percent: 50 };
const CHECK = { name: 'check', prometheus: 'x', max: 0 };
const GENERATIONS = ['a', 'b', 'c', 'f', 'n', 't', 'x'];
const MOST_EVENTS = 5000;

export interface TrialPlan extends Partial<Pick<TrialRules, 'judge' | 'scale' | 'planner' | 'lag' | 'partial'>> {
  readonly roles: Goal['roles'];
  readonly rollout: { steps?: object[]; routable?: boolean; onFailure?: string };
  readonly generations: readonly string[];
  /** How many of each intervention may happen. */
  readonly events: Partial<TrialWorld['spare'] & TrialWorld['left']>;
  readonly autoscaling?: { min: number; max: number };
  readonly gpuBudget?: number;
  readonly drops?: (typeof DROPS)[number];
}

function start({ roles, rollout, autoscaling, gpuBudget, events, drops = 'unready-first', ...changes }: TrialPlan) {
  const { order = 0, pause = 0, scale = 0, ...left } = events;
  const plain = smallGraph(roles, drops, { lag: 1, ...changes }, { edit: 1, failure: 0, ...left });
  const rules: TrialRules = {
    ...plain.rules,
    generations: changes.generations,
    shapes: Object.fromEntries(GENERATIONS.map((id) => [id, plain.rules.shapes.a])),
    settings: RolloutConfig.parse({ ...rollout, checks: rollout.steps?.length ? [CHECK] : [] }),
    autoscaling: autoscaling && AutoscalingConfig.parse(autoscaling),
  };
  const source = { ...plain.world.goal, gpuBudget, autoscaled: autoscaling && Object.keys(roles) };
  const world: TrialWorld = {
    ...plain.world,
    source,
    goal: source,
    policy: { lastGood: { generation: 'a', roles: structuredClone(roles) as never } },
    isHeard: false,
    isOverdue: false,
    asks: Object.fromEntries(Object.entries(roles).map(([name, { replicas }]) => [name, replicas])),
    grants: NO_GRANTS,
    spare: { order, pause, scale },
  };
  return { name: `${plain.name}, with ${JSON.stringify({ rollout, autoscaling, gpuBudget })}`, world, rules };
}

/** Visits every reachable state, and gives their number. */
export function exploreTrial(plan: TrialPlan): number {
  const { name, world, rules } = start(plan);
  const plainKey = stateKeys();
  const keyOf = (at: TrialWorld) =>
    plainKey(at) + JSON.stringify([at.source, at.policy, at.isHeard, at.isOverdue, at.asks, at.grants, at.spare]);
  return visitAll(name, world, keyOf, (at) => Object.values(trialEvents(at, rules)).flat()).states;
}

const roleGoal = fc
  .tuple(fc.integer({ min: 1, max: 4 }), fc.integer({ min: 1, max: 2 }), fc.nat(1))
  .map(([replicas, surge, unavailable]) => budget(replicas, surge, unavailable));

export const trialWalks = fc.record({
  roles: fc.oneof(fc.record({ worker: roleGoal }), fc.record({ prefill: roleGoal, decode: roleGoal })),
  rollout: fc.record({
    steps: fc.subarray([TIMED, UNTIMED, { percent: 100, holdSeconds: 0 }]),
    routable: fc.boolean(),
    onFailure: fc.constantFrom('hold', 'rollback'),
  }),
  autoscaling: fc.option(fc.record({ min: fc.nat(1), max: fc.integer({ min: 4, max: 7 }) }), {
    nil: undefined,
    freq: 2,
  }),
  gpuBudget: fc.option(fc.integer({ min: 10, max: 13 }), { nil: undefined, freq: 2 }),
  drops: fc.constantFrom(...DROPS),
  calm: fc.constantFrom(3, 10, 40),
  seed: fc.noBias(fc.integer({ min: 1, max: 2 ** 31 - 2 })),
});

/** Plays all kinds of events in a seeded order, then lets things calm down. Returns the labels. */
export function walkTrial({ calm, seed, ...plan }): string[] {
  const events = { edit: 4, failure: 2, termination: 1, order: 4, pause: 2, scale: 5 };
  const {
    name,
    rules,
    world: first,
  } = start({ ...plan, generations: GENERATIONS, events, lag: 3, partial: true } as never);
  const weights = {
    commit: 2 * calm,
    sync: calm,
    pod: 2 * calm,
    time: calm,
    ...events,
    edit: 2,
    order: 1,
    pause: 0.3,
    scale: 2,
  };
  const random = lehmer(seed);
  const trail: [string, TrialWorld][] = [];
  try {
    for (let world = first; trail.length < MOST_EVENTS;) {
      const { calm: due, others } = trialEvents(world, rules);
      if (due.length + others.length === 0) return trail.map(([label]) => label);
      const event = pick([...due, ...others], weights, random);
      trail.push([event.label, world]);
      world = event.happen();
    }
    throw new Violation('target: the rollout does not end');
  } catch (error) {
    throw withTrail(error, name, trail);
  }
}
