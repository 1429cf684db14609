import type { RolloutState } from '../../../generators/ledger/ledger.js';
import type { Decision } from '../../../generators/planner/decision.js';
import { checkRest, demand } from './oracle.js';
import type { TrialRules, TrialWorld } from './trial-world.js';
import { applyWorkload, lookUp, rendered, type Live } from './world.js';

// Promise 13, and those of autoscaling, judged by the oracle's own record of what was granted.

function countOf(state: RolloutState, generation: string | null | undefined, role: string): number {
  return lookUp(rendered(state), { generation: generation ?? '', role })?.replicas ?? 0;
}

/** Last good, while the source asks for another generation and both are meant to have replicas. */
function rivalOf({ policy, source }: TrialWorld): string | undefined {
  const isIdle = (roles) => Object.values<{ replicas: number }>(roles).every(({ replicas }) => replicas === 0);
  const lastGood = policy?.lastGood;
  if (!lastGood || lastGood.generation === source.generation) return undefined;
  return isIdle(source.roles) || isIdle(lastGood.roles) ? undefined : lastGood.generation;
}

export function checkTrialStep(world: TrialWorld, state: RolloutState, rules: TrialRules): void {
  const { source, grants, policy, live } = world;
  // After an ended sync, the ledger only returns to what is live.
  if (world.syncEnded && state.phase === 'settle') return;
  const rival = rivalOf(world);
  const step = rival && !grants.rejected ? rules.settings.steps[grants.steps] : undefined;
  const applied = rendered(state).reduce((all, wanted) => applyWorkload(all, wanted, state.sequence), live);
  const hasReady = (pods: readonly Live[], role: string) =>
    /[rK]/.test(lookUp(pods, { generation: rival!, role })?.pods ?? '');
  for (const [role, { replicas }] of Object.entries(source.roles)) {
    const [recorded, after] = [world.state, state].map((each) => countOf(each, source.generation, role));
    // What a late sync has made of a withdrawn workload returns to the ledger.
    const before = Math.max(recorded, lookUp(live, { generation: source.generation!, role })?.pods.length ?? 0);
    demand(after <= before || !grants.rejected, 'canary', `a rejected ${role} rose to ${after}`);
    if (!step) continue;
    const cap = step.replicas ?? Math.ceil((replicas * step.percent!) / 100);
    demand(after <= Math.max(before, cap), 'canary', `${role} rose to ${after}, above its step's ${cap}`);
    const isLost = replicas > 0 && hasReady(live, role) && !hasReady(applied, role);
    demand(!isLost, 'canary', `last good lost its last ${role} before the last step`);
  }
  if (world.state.paused && !policy?.candidate?.rejection?.overridesPause) {
    for (const { generation, role, replicas } of rendered(state)) {
      const rise = replicas - countOf(world.state, generation, role);
      demand(rise === 0 || (rise > 0 && source.autoscaled?.includes(role)), 'pause', `${generation}/${role} moved`);
    }
  }
}

export function checkPass({ source, isHeard, state, grants }: TrialWorld, rules: TrialRules): void {
  const isTimed = rules.settings.steps[grants.steps]?.holdSeconds !== undefined;
  demand(isTimed && isHeard && !state.paused, 'canary', 'a step was passed out of its time');
  demand(!['f', 'n'].includes(source.generation!), 'canary', 'a step was passed with no good verdict');
}

export function checkScale(world: TrialWorld, counts: Readonly<Record<string, number>>, rules: TrialRules): void {
  const { min, max } = rules.autoscaling!;
  const running = new Set(rendered(world.state).flatMap(({ generation, replicas }) => (replicas ? generation : [])));
  const isRolling = running.size > 1 && running.has(world.goal.generation!);
  for (const [role, count] of Object.entries(counts)) {
    const [before, asked] = [world.source.roles[role].replicas, world.asks[role]];
    demand(count >= min && count <= max, 'scale', `${role} went to ${count}`);
    demand(count >= before || !isRolling, 'scale', `${role} fell in a rollout`);
    demand(count >= before || asked > 0 || min === 0, 'scale', `${role} fell for a count of 0 below min`);
  }
}

function isAloneAtCounts({ live, goal }: TrialWorld): boolean {
  return live.every(
    (one) => one.generation === goal.generation && one.pods === 'K'.repeat(goal.roles[one.role].replicas),
  );
}

/** Once nothing more happens by itself, the rollout has ended or waits for a person, and for a true reason. */
export function checkTrialRest(world: TrialWorld, decision: Decision, rules: TrialRules): void {
  const { source, grants, state, policy, live } = world;
  const reason = decision.kind === 'wait' ? decision.reason : decision.kind;
  const step = rules.settings.steps[grants.steps];
  const lastGoodServes = Object.keys(source.roles).every((role) =>
    lookUp(live, { generation: policy?.lastGood?.generation ?? '', role })?.pods.includes('K'),
  );
  const isTrue = {
    Paused: state.paused,
    AwaitingPromotion: step && step.holdSeconds === undefined,
    NoVerdict: source.generation === 'n',
    ModelsDropped: !grants.mayDropModels && [source.generation, policy?.lastGood?.generation].includes('t'),
    CanaryFailed: grants.rejected && (rules.settings.onFailure === 'hold' || state.paused || !lastGoodServes),
    RolledBack: grants.rejected && isAloneAtCounts(world),
  }[reason];
  if (isTrue === undefined) checkRest(world, decision, rules);
  else demand(isTrue, 'target', `the rollout rests at ${reason} for no cause`);
  demand(
    rendered(state).every(({ wave }) => wave === 'cleanup'),
    'fix',
    'an early wave outlived its step',
  );
  demand(reason !== 'done' || !grants.rejected, 'canary', 'a rejected generation reads as done');
  if (source.gpuBudget !== undefined) return;
  for (const role of source.autoscaled ?? []) {
    const { replicas, surge } = source.roles[role];
    const asked = Math.min(world.asks[role], rules.autoscaling!.max);
    demand(replicas >= asked, 'scale', `${role} rests at ${replicas}, below the ${asked} that were asked for`);
    const pods = live.reduce((total, one) => total + (one.role === role ? one.pods.length : 0), 0);
    demand(pods >= replicas || pods >= replicas + surge, 'scale', `${role} rests with ${pods} pods of ${replicas}`);
  }
}
