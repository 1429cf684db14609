import type { RolloutState } from '../../generators/ledger/ledger.js';
import type { Decision } from '../../generators/planner/decision.js';
import { pursue } from '../../generators/planner/pursue.js';
import { joinPlannerView } from '../../generators/planner/view.js';
import { calmEvents, disturbances } from '../support/simulation/events.js';
import { checkRest, Violation } from '../support/simulation/oracle.js';
import { ask, describeGoal, describeLive, type Rules, type World } from '../support/simulation/world.js';

export interface Scenario {
  readonly name: string;
  readonly world: World;
  readonly rules: Rules;
}

export interface Exploration {
  readonly states: number;
  /** False if it was stopped before every reachable state was seen. */
  readonly complete: boolean;
}

/**
 * Visits every reachable state, depth first. Disturbances are finite, so a cycle would be a rollout that commits for
 * ever. With no cycle, every path ends in a state of rest, and each of those must be at the target.
 */
export function explore({ name, world: start, rules }: Scenario, shouldStop?: () => boolean): Exploration {
  function eventsOf(world: World) {
    const decision = ask(world, rules);
    const calm = calmEvents(world, decision, rules);
    if (calm.length === 0) checkEnd(world, decision, rules);
    return [...calm, ...disturbances(world, rules)];
  }
  return visitAll(name, start, stateKeys(), eventsOf, shouldStop);
}

export function visitAll<State extends World>(
  name: string,
  start: State,
  keyOf: (world: State) => string,
  eventsOf: (world: State) => { label: string; happen(): State }[],
  shouldStop = () => false,
): Exploration {
  const finished = new Map<string, boolean>();
  const trail: [string, World][] = [];

  function visit(world: State): boolean {
    const key = keyOf(world);
    const seen = finished.get(key);
    if (seen) return true;
    if (seen === false) throw new Violation('target: the rollout can go round in circles');
    if (shouldStop()) return false;
    finished.set(key, false);
    for (const event of eventsOf(world)) {
      trail.push([event.label, world]);
      if (!visit(event.happen())) return false;
      trail.pop();
    }
    finished.set(key, true);
    return true;
  }

  try {
    const complete = visit(start);
    return { states: finished.size, complete };
  } catch (error) {
    throw withTrail(error, name, trail);
  }
}

/** The promises of a state of rest. And a refusal must not be needless: pressing on must not finish the rollout. */
export function checkEnd(start: World, decision: Decision, rules: Rules): void {
  checkRest(start, decision, rules);
  if (decision.kind !== 'wait' || decision.reason !== 'BudgetTooSmall') return;
  const heedless: Rules = { ...rules, planner: (input) => pursue(joinPlannerView(input)) };
  for (let world: World | undefined = start; world;) {
    const next = ask(world, heedless);
    if (next.kind === 'done') throw new Violation('fix: a rollout that can finish was refused');
    world = calmEvents(world, next, heedless).at(0)?.happen();
  }
}

export function withTrail(error: unknown, name: string, trail: readonly [string, World][]): unknown {
  if (!(error instanceof Violation)) return error;
  const lines = trail.map(([label, before]) => `  ${describeLive(before.live).padEnd(60)} ${label}`);
  return new Violation([error.message, `in ${name}, after:`, ...lines].join('\n'));
}

/** Worlds get one key if they differ only in how high their sequences have risen: the planner compares them, no more. */
export function stateKeys(): (world: World) => string {
  const numbers = new Map<string, number>();
  const cache = new WeakMap<object, number>();
  function numbered<Part extends object>(part: Part, spell: (part: Part) => string): number {
    let number = cache.get(part);
    if (number !== undefined) return number;
    const text = spell(part);
    number = numbers.get(text) ?? numbers.size;
    numbers.set(text, number);
    cache.set(part, number);
    return number;
  }
  return ({ goal, state, queue, outstanding, anchor, live, syncEnded, unused, drained, left }) => {
    const oldest = Math.max(1, queue.length);
    const parts: unknown[] = [numbered(goal, describeGoal), numbered(state, spellState), Number(syncEnded)];
    parts.push(left.edit, left.failure, left.termination, Math.min(oldest, state.sequence - (anchor ?? -oldest)));
    parts.push(unused.join('+'), Number(drained === true), outstanding && numbered(outstanding, JSON.stringify));
    for (const { state: queued, bounds, since } of queue) {
      parts.push(numbered(queued, spellState), numbered(bounds, JSON.stringify), since[0]);
    }
    for (const { generation, role, sequence, guarded, pods, terminating } of live) {
      parts.push(generation + role, Math.min(oldest, state.sequence - sequence), Number(guarded), pods, terminating);
    }
    return parts.join();
  };
}

function spellState({ desired, generations, paused }: RolloutState): string {
  return JSON.stringify([desired, generations, paused]).replace(/"withdrawnAt":\d+/g, 'withdrawn');
}
