import type { AutoscalingConfig } from '../../../generators/config/autoscaling-config.js';
import type { RolloutConfig } from '../../../generators/config/rollout-config.js';
import type { PolicyState } from '../../../generators/ledger/policy-state.js';
import type { Goal } from '../../../generators/planner/goal.js';
import { decideInTrial, type TrialOutcome } from '../../../generators/policy/decide-in-trial.js';
import { nextScale } from '../../../generators/policy/demand.js';
import type { TrialEvidence } from '../../../generators/policy/judge.js';
import { judgeRouting } from '../../../generators/policy/routing.js';
import { trialGoal, trialOf, type Trial } from '../../../generators/project/trial.js';
import { observe, type Rules, type World } from './world.js';

// The simulated graph with rollout settings, a person and an autoscaler. Generation f fails its check, n gets no
// requests, t serves another model name, and x never starts.

export interface TrialRules extends Rules {
  readonly settings: RolloutConfig;
  readonly autoscaling?: AutoscalingConfig;
  /** The generations that an edit may ask for. */
  readonly generations: readonly string[];
  /** Stand in for the product's own, to plant a fault. */
  readonly judge?: typeof decideInTrial;
  readonly scale?: typeof nextScale;
}

/** What the oracle knows the source's generation to have been granted. It lapses with an edit. */
export interface Grants {
  readonly steps: number;
  readonly mayDropModels: boolean;
  readonly rejected: boolean;
}

export interface TrialWorld extends World {
  /** What the source asks for, at the ledger's N. `goal` is what the policy makes of it. */
  readonly source: Goal;
  readonly policy?: PolicyState;
  /** The hold in force has had its time, and its check has been read. */
  readonly isHeard: boolean;
  readonly isOverdue: boolean;
  readonly asks: Readonly<Record<string, number>>;
  readonly grants: Grants;
  readonly spare: { readonly order: number; readonly pause: number; readonly scale: number };
}

export function trialIn({ source, state, policy }: TrialWorld, { settings }: TrialRules): Trial {
  return trialOf({ asked: source, fingerprint: source.generation!, state, policy, settings });
}

const modelOf = (generation: string) => (generation === 't' ? 'typo' : 'chat');

export function withGoal(world: TrialWorld, rules: TrialRules): TrialWorld {
  const { source, policy, grants } = world;
  const lacksModel = (id: string) =>
    modelOf(id) !== modelOf(policy!.lastGood!.generation) && !(id === source.generation && grants.mayDropModels);
  const isAwake = Object.values(source.roles).every(({ replicas }) => replicas > 0);
  const isJudged =
    rules.settings.routable && isAwake && !grants.rejected && source.generation !== policy?.lastGood?.generation;
  const unrouted = isJudged ? Object.keys(rules.shapes).filter(lacksModel) : undefined;
  return { ...world, unrouted, goal: trialGoal(trialIn(world, rules), rules.settings.routable) };
}

export function atCounts(world: TrialWorld, counts: Readonly<Record<string, number>>, rules: TrialRules): TrialWorld {
  const roles = Object.fromEntries(
    Object.entries(world.source.roles).map(([name, role]) => [
      name,
      { ...role, replicas: counts[name] ?? role.replicas },
    ]),
  );
  const state = { ...world.state, desired: { ...world.state.desired, ...counts } };
  return withGoal({ ...world, state, source: { ...world.source, roles } }, rules);
}

/** The counts that `advance` would commit now, if they differ. Time passes freely, so no cooldown is in the way. */
export function dueCounts(world: TrialWorld, rules: TrialRules) {
  const { autoscaling: settings, scale = nextScale, shapes } = rules;
  if (!settings) return undefined;
  const before = Object.fromEntries(world.source.autoscaled!.map((role) => [role, world.source.roles[role].replicas]));
  const { counts } = scale({
    settings,
    counts: before,
    asks: world.asks,
    isCooling: false,
    steps: rules.settings.steps,
    rolloutAt: (proposed) => ({ ...atCounts(world, proposed, rules), shapes }),
  });
  return Object.keys(before).some((role) => counts[role] !== before[role]) ? counts : undefined;
}

/** One frontend, which lists each generation that has a ready pod of all its roles. */
function routingIn(world: TrialWorld, trial: Trial, rules: TrialRules) {
  const observation = observe(world, rules);
  const ids = [...new Set(world.live.map(({ generation }) => generation))];
  const typesOf = (id: string) => new Map(Object.keys(rules.shapes[id]).map((role) => [role, role]));
  const routes = ids.flatMap((id) => {
    const own = world.live.filter(({ generation }) => generation === id);
    const workers = new Map(own.map(({ role, pods }) => [role, pods.replaceAll('s', '').length]));
    const isComplete = [...typesOf(id).keys()].every((role) => workers.get(role));
    return isComplete ? [{ model: modelOf(id), dynamoNamespace: id, workers }] : [];
  });
  return judgeRouting(
    trial,
    observation,
    new Map(ids.map((id) => [id, { dynamoNamespace: id, types: typesOf(id) }])),
    { frontends: [{ namespace: 'n', name: 'frontend', port: 1 }], adapterHosts: [] },
    { at: observation.now, routes: new Map([['frontend', { value: routes }]]), adapters: [] },
  );
}

function evidenceIn(world: TrialWorld, trial: Trial, rules: TrialRules): TrialEvidence {
  const answer = { f: { value: 1 }, n: { problem: 'no data' } }[world.source.generation!] ?? { value: 0 };
  const reading = { at: observe(world, rules).now, totals: [], queries: [answer], problems: [] };
  const measurement = { key: '', startedAt: 0, latest: new Map(), readings: [reading, reading, reading] };
  return {
    routing: world.goal.provesFirst && !trial.candidate?.rejection ? routingIn(world, trial, rules) : undefined,
    ...(world.isHeard && { measurement, ruledAt: 0 }),
    awaitedSince: world.isOverdue ? 0 : undefined,
    deadlineSeconds: 1,
  };
}

export function askInTrial(world: TrialWorld, rules: TrialRules): TrialOutcome {
  const { judge = decideInTrial, shapes, planner } = rules;
  const trial = trialIn(world, rules);
  const input = { state: world.state, goal: world.goal, shapes, observation: observe(world, rules) };
  return judge(trial, input, evidenceIn(world, trial, rules), planner);
}
