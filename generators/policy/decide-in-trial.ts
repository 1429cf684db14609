import type { PolicyState } from '../ledger/policy-state.js';
import { waitsFor, type Decision, type PlannerInput } from '../planner/decision.js';
import { isPaused } from '../planner/holds.js';
import { joinPlannerView, type PlannerView } from '../planner/view.js';
import type { Trial } from '../project/trial.js';
import { judge, noAnswer, type TrialEvidence, type Judgement } from './judge.js';
import { policyAfter, policyWith, servesAtAll } from './standing.js';

export interface TrialOutcome extends Judgement {
  /** What the next commit records, be it the ruling's or the step's. */
  readonly policy?: PolicyState;
}

function takesReadyReplicas({ workloads }: PlannerView, decision: Decision): boolean {
  if (decision.kind !== 'step' || decision.state.phase !== 'drain') return false;
  return workloads.some(({ generation, role, ready, recordedCount }) => {
    const count = decision.state.generations.find(({ id }) => id === generation)?.roles[role.name]?.replicas ?? 0;
    return count < Math.min(recordedCount, ready.length);
  });
}

/** Asks the planner, through `decide`, about the replicas that get requests, and judges the trial by its answer. */
export function decideInTrial(
  trial: Trial,
  seen: PlannerInput,
  evidence: TrialEvidence,
  decide: (input: PlannerInput) => Decision,
): TrialOutcome {
  const { routing } = evidence;
  const raw = joinPlannerView(seen);
  // That nobody has answered yet is no reason to start old workers again.
  const isMerelyUnheard = routing?.problem && !isPaused(raw) && servesAtAll(raw.desiredGeneration);
  const goal = isMerelyUnheard ? { ...seen.goal, autoscaled: undefined } : seen.goal;
  const input = { ...seen, goal, observation: routing?.observation ?? seen.observation };
  const view = joinPlannerView(input);
  let planned = decide(input);
  if (routing?.problem && takesReadyReplicas(raw, planned)) {
    // Under a pause, the planner still ends an early wave.
    const held = decide({ ...input, goal: { ...input.goal, paused: true } });
    planned = waitsFor(held, 'Paused') ? noAnswer(routing.problem) : held;
  }
  const judgement = judge(trial, { view, raw }, planned, evidence);
  const { ruling, decision } = judgement;
  if (ruling) return { ...judgement, policy: policyWith(trial, ruling.candidate) };
  const after = decision.kind === 'step' ? joinPlannerView({ ...input, state: decision.state }) : view;
  return { ...judgement, policy: policyAfter(trial, after, routing) };
}
