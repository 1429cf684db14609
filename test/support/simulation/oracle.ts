import type { RolloutState } from '../../../generators/ledger/ledger.js';
import type { Decision } from '../../../generators/planner/decision.js';
import type { Goal } from '../../../generators/planner/goal.js';
import {
  applyWorkload,
  isBroken,
  lookUp,
  rendered,
  type Bounds,
  type Commit,
  type Live,
  type Rules,
  type World,
} from './world.js';

// The promises, judged by applying commits to pods and counting them. None of the planner's arithmetic is used.

export class Violation extends Error {}

export function demand(holds: unknown, promise: string, detail: string): void {
  if (!holds) throw new Violation(`${promise}: ${detail}`);
}

function floorOf(goal: Goal, role: string): number {
  const wanted = goal.roles[role];
  return !wanted || wanted.recreate ? 0 : Math.max(0, wanted.replicas - wanted.unavailable);
}

/** Pods of a role in one of the `letters`, in generations that have a ready pod of each of their own roles. */
function countServing(
  live: readonly Live[],
  role: string,
  letters: string,
  { exempt, unrouted }: Pick<Bounds, 'exempt' | 'unrouted'>,
  rules: Rules,
) {
  let count = 0;
  for (const { generation, pods } of live.filter((one) => one.role === role && !unrouted?.includes(one.generation))) {
    const own = Object.keys(rules.shapes[generation]).filter((name) => !exempt.includes(name));
    if (!own.every((name) => /[rK]/.test(lookUp(live, { generation, role: name })?.pods ?? ''))) continue;
    for (const pod of pods) if (letters.includes(pod)) count += 1;
  }
  return count;
}

function countPods(live: readonly Live[], weigh: (one: Live) => number): number {
  return live.reduce((total, one) => total + (one.pods.length + one.terminating) * weigh(one), 0);
}

/** A commit that follows one not yet applied carries that one's replicas too, under the ceilings that they had. */
export function boundsAt({ goal, live, outstanding, unused, unrouted }: World, rules: Rules): Bounds {
  const least = {};
  // To be dropped from the source excuses no role, unless it had been scaled to zero.
  const exempt = [
    ...Object.keys(goal.roles).filter((role) => floorOf(goal, role) === 0),
    ...unused.filter((role) => !(role in goal.roles)),
  ];
  for (const role of Object.keys(goal.roles)) {
    least[role] = Math.min(floorOf(goal, role), countServing(live, role, 'K', { exempt, unrouted }, rules));
  }
  const most = { ...outstanding?.most };
  for (const [role, { replicas, surge }] of Object.entries(goal.roles)) {
    most[role] = Math.max(replicas + surge, most[role] ?? 0);
  }
  return { least, most, exempt, unrouted, gpus: Math.max(goal.gpuBudget ?? Infinity, outstanding?.gpus ?? 0) };
}

/** Promises 1, 2 and 4, whenever the syncer changes the cluster. */
export function checkSync(before: readonly Live[], after: readonly Live[], { bounds, since }: Commit, rules: Rules) {
  // The floor is promised as of the observation. A pod that became ready since may survive in place of a soaked one.
  const letters = since === 'nothing' ? 'K' : 'rK';
  for (const role of since === 'failed' ? [] : Object.keys(bounds.least)) {
    const serving = countServing(after, role, letters, bounds, rules);
    demand(serving >= bounds.least[role], 'floor', `${role} serves ${serving}, not ${bounds.least[role]}`);
  }
  for (const role of new Set(after.map((one) => one.role))) {
    const [was, is] = [before, after].map((live) => countPods(live, (one) => Number(one.role === role)));
    demand(is <= Math.max(was, bounds.most[role] ?? 0), 'ceiling', `${role} rose to ${is}`);
  }
  const [was, is] = [before, after].map((live) =>
    countPods(live, (one) => rules.shapes[one.generation][one.role].gpus),
  );
  demand(is <= Math.max(was, bounds.gpus), 'ceiling', `GPUs rose to ${is}`);
  for (const one of before.filter((old) => !lookUp(after, old))) {
    demand(one.pods === '' && one.terminating === 0, 'cleanup', `${one.generation}/${one.role} was pruned with pods`);
  }
}

/** Promises 1, 2, 4 and 7, for a step at the moment that it is committed. */
export function checkCommit(world: World, commit: Commit, rules: Rules): void {
  const { state } = commit;
  demand(state.sequence === world.state.sequence + 1, 'ledger', 'the sequence must rise by one');
  const workloads = rendered(state);
  const applied = workloads.reduce((live, wanted) => applyWorkload(live, wanted, state.sequence), world.live);
  checkSync(world.live, applied, commit, rules);
  for (const wanted of workloads) {
    const { pods, terminating } = lookUp(applied, wanted)!;
    const name = `${wanted.generation}/${wanted.role}`;
    demand(wanted.guarded || pods.length + terminating === 0, 'cleanup', `${name} has pods and no prune guard`);
    demand(wanted.wave === 'cleanup' || !pods.includes('s'), 'fix', `${name} would hold its wave`);
  }
  for (const gone of rendered(world.state).filter((old) => !lookUp(workloads, old))) {
    const live = lookUp(world.live, gone);
    const spent = live?.sequence === world.state.sequence && !live.guarded && live.pods.length + live.terminating === 0;
    demand(!live || spent, 'cleanup', `${gone.generation}/${gone.role} left the render too early`);
  }
  checkOneThing(world, state);
}

/** Whether a drain takes serving replicas that the source did not ask to be rid of by lowering a count. */
export function givesUpCapacity({ goal, live }: World, { state, bounds }: Commit, rules: Rules): boolean {
  if (state.phase !== 'drain') return false;
  return rendered(state).some((wanted) => {
    const own = live.filter(({ generation }) => generation === wanted.generation);
    const [before, after] = [own, applyWorkload(own, wanted, state.sequence)].map((pods) =>
      countServing(pods, wanted.role, 'rK', bounds, rules),
    );
    return after < before && wanted.replicas < (goal.roles[wanted.role]?.replicas ?? 0);
  });
}

function checkOneThing({ state: last }: World, state: RolloutState): void {
  const changes = rendered(state).map(({ generation, role, replicas }) => {
    const before = rendered(last).find((old) => old.generation === generation && old.role === role);
    return replicas - (before?.replicas ?? 0);
  });
  const allowed = { surge: (by) => by >= 0, drain: (by) => by <= 0, cleanup: (by) => by === 0, settle: () => true };
  demand(changes.every(allowed[state.phase]), 'ledger', `a ${state.phase} commit changes counts by ${changes}`);
}

/** Promises 3 and 7, once nothing more will happen by itself. */
export function checkRest(world: World, decision: Decision, rules: Rules): void {
  const { goal, state, live } = world;
  const early = rendered(state).filter(({ wave }) => wave !== 'cleanup');
  demand(early.length === 0, 'fix', 'an early wave outlived its step');
  if (state.paused || rules.refused.some((name) => name.startsWith(`${goal.generation}/`))) return;

  const roles = Object.entries(goal.roles);
  const landed = roles.every(
    ([role]) => lookUp(live, { generation: goal.generation!, role })?.sequence === state.sequence,
  );
  const reason = decision.kind === 'wait' ? decision.reason : decision.kind;
  const isRefused = reason === 'BudgetTooSmall';
  demand(!isRefused || !world.drained, 'refusal', 'workers were drained for a rollout that cannot finish');
  demand((landed || isRefused) && world.anchor === state.sequence, 'fix', 'the target never reached the cluster');
  const isDoomed = roles.some(([role]) => isBroken({ generation: goal.generation!, role }, rules));
  if (isDoomed || needsLargerBudget(world, decision)) return;

  demand(reason === 'done', 'target', `the rollout rests at ${reason}`);
  demand(
    live.length === roles.length &&
      live.every(
        (one) => one.guarded && one.terminating === 0 && one.pods === 'K'.repeat(goal.roles[one.role].replicas),
      ),
    'target',
    'the rollout is done, but the cluster is not at the target',
  );
  demand(
    state.generations.every(({ id }) => id === goal.generation),
    'target',
    'an old generation is still recorded',
  );
}

/**
 * Two kinds of budget may be too small for any plan: a `gpuBudget`, and a ceiling that is filled by two old generations
 * with a role that has left the source, since that role may not grow. The walks check that the advice then helps.
 */
export function needsLargerBudget({ goal, state }: World, decision: Decision): boolean {
  const old = state.generations.filter(({ id }) => id !== goal.generation);
  const unmergeable = old.length > 1 && rendered(state).some(({ role }) => !(role in goal.roles));
  const advises = decision.kind === 'wait' && /raise .* to \d+/.test(decision.message);
  return advises && (goal.gpuBudget !== undefined || unmergeable);
}
