import { isDeepStrictEqual } from 'node:util';
import { AT_HOLD, AWAITS_REPLICAS, waitsFor } from '../../../generators/planner/decision.js';
import type { Ruling } from '../../../generators/policy/judge.js';
import { abandonment, promotion, retrial } from '../../../generators/policy/orders.js';
import { policyWith } from '../../../generators/policy/standing.js';
import { calmEvents, disturbances } from './events.js';
import { checkPass, checkScale, checkTrialRest, checkTrialStep } from './trial-oracle.js';
import {
  askInTrial,
  atCounts,
  dueCounts,
  trialIn,
  withGoal,
  type Grants,
  type TrialRules,
  type TrialWorld,
} from './trial-world.js';

export interface TrialEvent {
  readonly kind: string;
  readonly label: string;
  readonly happen: () => TrialWorld;
}

export const NO_GRANTS: Grants = { steps: 0, mayDropModels: false, rejected: false };
const UNHEARD = { isHeard: false, isOverdue: false };

/** What `advance` commits, and what the syncer, pods and time do. */
function progress(world: TrialWorld, rules: TrialRules): TrialEvent[] {
  const counts = dueCounts(world, rules);
  const { decision, ruling, policy } = askInTrial(world, rules);
  const events: TrialEvent[] = [];
  const add = (kind: string, label: string, change: () => Partial<TrialWorld>) =>
    events.push({ kind, label, happen: () => withGoal({ ...world, ...change() }, rules) });

  if (counts) {
    add('commit', `scale to ${Object.values(counts)}`, () => {
      checkScale(world, counts, rules);
      return { ...atCounts(world, counts, rules), drained: false };
    });
  } else if (ruling) {
    add('commit', `${ruling.action}: ${ruling.summary}`, () => {
      const isPass = ruling.action === 'promote';
      if (isPass) checkPass(world, rules);
      const rejected = ruling.candidate?.rejection !== undefined;
      const grants = { ...world.grants, steps: world.grants.steps + Number(isPass), rejected };
      return { policy, grants, drained: false, ...UNHEARD };
    });
  } else if (decision.kind !== 'step' && !isDeepStrictEqual(policy, world.policy)) {
    add('commit', 'note the policy', () => ({ policy }));
  }
  for (const { kind, label, happen } of calmEvents(world, counts || ruling ? { kind: 'done' } : decision, rules)) {
    add(kind, label, () => {
      if (kind !== 'commit') return happen();
      const after = happen();
      checkTrialStep(world, after.state, rules);
      return { ...after, policy, isOverdue: false };
    });
  }
  if (!world.isHeard && waitsFor(decision, ...AT_HOLD)) add('time', 'the check is read', () => ({ isHeard: true }));
  if (events.length === 0 && !world.isOverdue && waitsFor(decision, ...AWAITS_REPLICAS))
    add('time', 'the deadline passes', () => ({ isOverdue: true }));
  if (events.length === 0) checkTrialRest(world, decision, rules);
  return events;
}

function orders(world: TrialWorld, rules: TrialRules): [string, Ruling, Grants][] {
  const trial = trialIn(world, rules);
  const { grants, policy } = world;
  const isForModels = policy?.candidate?.dropsModels === true && !grants.mayDropModels;
  const promoted = isForModels ? { ...grants, mayDropModels: true } : { ...grants, steps: grants.steps + 1 };
  const retried = { ...grants, rejected: false, steps: trial.candidate?.rejection?.goesBack ? 0 : grants.steps };
  const outcomes = [
    ['promote', promotion(trial, {}), promoted],
    ['promote --full', promotion(trial, { full: true }), { ...promoted, steps: rules.settings.steps.length }],
    ['abort', abandonment(trial), { ...grants, rejected: true }],
    ['retry', retrial(trial), retried],
  ] as const;
  return outcomes.flatMap(([name, outcome, granted]) => ('action' in outcome ? [[name, outcome, granted]] : []));
}

/** Edits, commands, the autoscaler's asks, and pods that fail. */
function interventions(world: TrialWorld, rules: TrialRules): TrialEvent[] {
  const { source, spare, left, state, policy } = world;
  const events: TrialEvent[] = [];
  const add = (kind: string, label: string, change: () => Partial<TrialWorld>) =>
    events.push({ kind, label, happen: () => withGoal({ ...world, drained: false, ...change() }, rules) });
  const spending = (kind: keyof typeof spare) => ({ spare: { ...spare, [kind]: spare[kind] - 1 } });

  // The oracle forgets what a generation was granted when the source moves on, and the ledger does so a commit later.
  const isNoted = policy?.candidate === undefined || policy.candidate.fingerprint === source.generation;
  for (const generation of left.edit > 0 && isNoted ? rules.generations : []) {
    if (generation === source.generation) continue;
    const edited = { source: { ...source, generation }, left: { ...left, edit: left.edit - 1 } };
    add('edit', `edit to ${generation}`, () => ({ ...edited, grants: NO_GRANTS, ...UNHEARD }));
  }
  for (const [name, { candidate }, grants] of spare.order > 0 ? orders(world, rules) : []) {
    const ordered = policyWith(trialIn(world, rules), candidate);
    add('order', name, () => ({ policy: ordered, grants, ...UNHEARD, ...spending('order') }));
  }
  if (spare.pause > 0) {
    const toggled = { ...state, paused: !state.paused };
    add('pause', state.paused ? 'resume' : 'pause', () => ({ state: toggled, isHeard: false, ...spending('pause') }));
  }
  for (const role of spare.scale > 0 ? (source.autoscaled ?? []) : []) {
    for (let count = 0; count <= rules.autoscaling!.max + 1; count++) {
      if (count === world.asks[role]) continue;
      add('scale', `ask for ${count} of ${role}`, () => ({
        asks: { ...world.asks, [role]: count },
        ...spending('scale'),
      }));
    }
  }
  for (const { kind, label, happen } of disturbances(world, { ...rules, edits: () => [] })) add(kind, label, happen);
  return events;
}

export function trialEvents(world: TrialWorld, rules: TrialRules) {
  return { calm: progress(world, rules), others: interventions(world, rules) };
}
