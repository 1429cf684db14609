import type { RolloutState } from '../../../generators/ledger/ledger.js';
import { decide } from '../../../generators/planner/decide.js';
import type { Decision } from '../../../generators/planner/decision.js';
import type { Goal, RoleShape } from '../../../generators/planner/goal.js';
import { firstInstall } from '../../../generators/planner/next-step.js';
import { calmEvents } from './events.js';
import { checkRest, Violation } from './oracle.js';
import { ask, isBroken, settledWorld, type Rules, type World } from './world.js';

const MOST_STEPS = 200;

export interface Story extends Partial<Pick<Rules, 'broken' | 'refused' | 'syncer'>> {
  /** What serves at the start. */
  readonly from: Goal;
  /** Each is made once so many steps were committed in all, or else when the rollout rests. The first is made at once. */
  readonly edits: readonly { readonly goal: Goal; readonly after?: number }[];
  readonly shape?: RoleShape;
  /** By generation, the GPUs of a replica, where they differ from the shape's. */
  readonly gpus?: Readonly<Record<string, number>>;
}

export interface Playback {
  readonly states: RolloutState[];
  readonly rounds: number;
  readonly end: Decision;
}

/** One order of events under the oracle: a prompt syncer, and pods that stop before others start, all at one pace. */
export function playBack(story: Story): Playback {
  const { from, edits, shape = { gpus: 1, drops: 'unready-first' }, gpus, ...changes } = story;
  const shapes = Object.fromEntries(
    [from, ...edits.map(({ goal }) => goal)].map(({ generation, roles }) => [
      generation,
      Object.fromEntries(
        Object.keys(roles).map((role) => [role, { ...shape, gpus: gpus?.[generation!] ?? shape.gpus }]),
      ),
    ]),
  );
  const rules: Rules = {
    planner: decide,
    shapes,
    broken: [],
    refused: [],
    syncer: 'argocd',
    lag: 1,
    partial: false,
    edits: () => [],
    ...changes,
  };
  let world = settledWorld(from, { ...firstInstall(from), sequence: 1 }, rules, {
    edit: 0,
    failure: 0,
    termination: 0,
  });
  const states: RolloutState[] = [];
  let rounds = 0;

  function passTime(): World {
    const stopping = world.live.some(({ terminating }) => terminating > 0);
    if (!stopping) rounds += 1;
    const live = world.live.map((one) =>
      stopping || isBroken(one, rules) ? { ...one, terminating: 0 } : { ...one, pods: 'K'.repeat(one.pods.length) },
    );
    return { ...world, live };
  }

  for (const [index, { goal }] of edits.entries()) {
    world = { ...world, goal, drained: false };
    for (;;) {
      const decision = ask(world, rules);
      const [event] = calmEvents(world, decision, rules);
      if (!event) checkRest(world, decision, rules);
      if (!event || (event.kind !== 'sync' && states.length === edits[index + 1]?.after)) break;
      world = event.kind === 'pod' ? passTime() : event.happen();
      if (event.kind === 'commit') states.push(world.state);
      if (states.length > MOST_STEPS) throw new Violation('target: the rollout does not end');
    }
  }
  return { states, rounds, end: ask(world, rules) };
}

/** Such as `drain a=1+6 b=1+2`: the counts of each generation's roles, with `~` for a withdrawn one. */
export function spell({ phase, generations }: RolloutState): string {
  const parts = generations.map(({ id, roles }) => {
    const counts = Object.values(roles).map(({ replicas, withdrawnAt }) => (withdrawnAt ? '~' : replicas));
    return `${id}=${counts.join('+')}`;
  });
  return [phase, ...parts].join(' ');
}
