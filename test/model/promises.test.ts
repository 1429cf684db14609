import assert from 'node:assert/strict';
import { decide } from '../../generators/planner/decide.js';
import type { Decision, PlannerInput } from '../../generators/planner/decision.js';
import type { ObservedRole } from '../../generators/planner/observation.js';
import { pursue } from '../../generators/planner/pursue.js';
import { joinPlannerView } from '../../generators/planner/view.js';
import { inEveryState, onWalks } from './checks.js';
import { explore } from './explorer.js';
import { reshapedGraph, smallGraph, tightGraph, upgrades } from './scenarios.js';
import { budget } from '../support/simulation/world.js';

describe('the promises hold', () => {
  inEveryState('one replica under the default budgets, through edits of every kind', 5000, () => [
    smallGraph({ worker: budget(1, 1, 0) }, 'unready-first'),
  ]);
  inEveryState('two groups that go by index, through upgrades and reverts', 500, () => [
    smallGraph({ worker: budget(2, 1, 0) }, 'highest-index', { edits: upgrades, lag: 1 }),
  ]);
  inEveryState('a graph whose prefill is dropped, and returns under another name', 1000, () => [reshaped()]);
  inEveryState('one replica with no surge in a tight gpuBudget', 1000, () => [tight()]);
  onWalks({ seed: 5, numRuns: 40 });
});

function reshaped(planner = decide) {
  return reshapedGraph(budget(1, 1, 0), budget(1, 1, 0), ['e'], 'unready-first', { planner, lag: 1 });
}

function tight(planner = decide) {
  return tightGraph(budget(1, 0, 1), 1, 'unready-first', { planner, lag: 1 });
}

function misinformed(distort: (role: ObservedRole) => ObservedRole) {
  return (input: PlannerInput) =>
    decide({ ...input, observation: { ...input.observation, roles: input.observation.roles.map(distort) } });
}

/** Takes the cluster's counts for the ledger's, and so drains on the strength of pods that the last step removes. */
function drainsBeforeLive(input: PlannerInput): Decision {
  const honest = decide(input);
  const { state, observation } = input;
  if (honest.kind !== 'wait' || honest.reason !== 'WaitingForSync') return honest;
  const generations = structuredClone(state.generations);
  const roles = observation.roles.map((seen) => {
    const entry = generations.find(({ id }) => id === seen.generation)?.roles[seen.role];
    if (entry) entry.replicas = seen.workload!.replicas;
    return { ...seen, workload: { ...seen.workload!, sequence: state.sequence } };
  });
  const hasty = decide({
    ...input,
    state: { ...state, generations },
    observation: { ...observation, roles, liveSequence: state.sequence },
  });
  if (hasty.kind !== 'step' || hasty.state.phase !== 'drain') return honest;
  let lowers = false;
  for (const { id, roles: entries } of hasty.state.generations) {
    const asked = state.generations.find((generation) => generation.id === id)!.roles.worker.replicas;
    lowers ||= entries.worker.replicas < asked;
    entries.worker.replicas = Math.min(asked, entries.worker.replicas);
  }
  return lowers ? hasty : honest;
}

function settlesForEver(input: PlannerInput): Decision {
  const decision = decide(input);
  if (decision.kind !== 'done') return decision;
  return {
    kind: 'step',
    summary: 'again',
    evidence: [],
    state: { ...input.state, sequence: input.state.sequence + 1 },
  };
}

function neverWithdraws(input: PlannerInput): Decision {
  const decision = decide(input);
  const withdraws = decision.kind === 'step' && decision.summary.startsWith('withdraw');
  return withdraws ? { kind: 'wait', reason: 'WaitingForSync', message: '' } : decision;
}

function excusesDroppedRoles(input: PlannerInput): Decision {
  const survey = joinPlannerView(input);
  for (const role of survey.roles) Object.assign(role, { essential: role.floor > 0 });
  return pursue(survey);
}

describe('the exhaustive check catches a planner that', () => {
  const faults: [string, typeof decide, RegExp][] = [
    ['drains before the last step is live', drainsBeforeLive, /^floor/],
    ['does not wait for the soak', (input) => decide({ ...input, goal: { ...input.goal, soakSeconds: 0 } }), /^floor/],
    [
      'overlooks terminating pods',
      misinformed((seen) => ({ ...seen, replicas: seen.replicas.filter(({ terminating }) => !terminating) })),
      /^(ceiling|cleanup)/,
    ],
    ['never withdraws a refused workload', neverWithdraws, /^(fix|target)/],
    ['commits for ever', settlesForEver, /^target: .* circles/],
  ];
  for (const [name, planner, message] of faults) {
    it(name, () => {
      const scenario = smallGraph({ worker: budget(2, 1, 0) }, 'unready-first', { planner }, { failure: 0 });
      assert.throws(() => explore(scenario), { message });
    });
  }

  it('lets a generation serve without a role that the source has dropped', () => {
    assert.throws(() => explore(reshaped(excusesDroppedRoles)), { message: /^floor/ });
  });

  it('drains for a rollout that cannot finish', () => {
    const scenario = tight((input) => pursue(joinPlannerView(input)));
    assert.throws(() => explore(scenario), { message: /^refusal/ });
  });

  it('takes a LeaderWorkerSet for a Deployment', () => {
    const { shapes } = smallGraph({ worker: budget(2, 1, 1) }, 'unready-first').rules;
    const scenario = smallGraph({ worker: budget(2, 1, 1) }, 'highest-index', {
      planner: (input) => decide({ ...input, shapes }),
    });
    assert.throws(() => explore(scenario), { message: /^floor/ });
  });
});
