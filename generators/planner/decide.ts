import { nearestAcceptable, sum } from '../base/arithmetic.js';
import { canFinish, checkBudgets } from './budget-check.js';
import { changesIn, countOf, servingIn, survivors, UNCHANGED, type Counts } from './capacity.js';
import type { Decision, PlannerInput, Step, Wait, WaitReason } from './decision.js';
import { FULL_RESTRAINT, planDrain } from './drain.js';
import { isAtStandstill, nextMove, type Move } from './moves.js';
import { pursue } from './pursue.js';
import { cleanupStep, moveStep, settleStep } from './steps.js';
import { takeSurvey, type Survey, type Workload } from './view.js';
import { awaitedPods } from './waits.js';

/** These come before the budgets: until they end, no count would move anyway. */
const PRIOR_WAITS: readonly WaitReason[] = ['ClusterAhead', 'UnknownGeneration', 'WaitingForSync', 'Paused'];

/**
 * The next commit of one graph, or the reason to wait. For a role with N desired replicas, surge S and unavailable
 * budget U, no step takes its serving replicas below the floor N - U, or its replicas above the ceiling N + S.
 * Nor does one give up a serving replica for a rollout that these budgets cannot finish.
 */
export function decide(input: PlannerInput): Decision {
  const survey = takeSurvey(input);
  const decision = pursue(survey);
  if (!restsOnBudgets(survey, decision)) return decision;
  const refusal = checkBudgets(input);
  if (refusal === undefined) return insteadOfDeadEnd(survey, decision) ?? decision;
  const wait: Wait = { kind: 'wait', reason: 'BudgetTooSmall', message: `The rollout is refused, since ${refusal}.` };
  return input.state.sequence === 0 ? wait : (despiteRefusal(survey, decision) ?? wait);
}

/** Repairs, withdrawals and cleanup do not: they go on under any budget. */
function restsOnBudgets({ state }: Survey, decision: Decision): boolean {
  if (decision.kind !== 'step') return decision.kind === 'wait' && !PRIOR_WAITS.includes(decision.reason);
  return state.sequence === 0 || decision.state.phase === 'surge' || decision.state.phase === 'drain';
}

/** While pods hold one role back, another can take the GPUs that it will need. Such a step waits for those pods. */
function insteadOfDeadEnd(survey: Survey, decision: Decision): Decision | undefined {
  if (decision.kind !== 'step' || !survey.target || isAtStandstill(survey, survey.target)) return undefined;
  if (checkBudgets({ ...survey, state: decision.state }) === undefined) return undefined;
  return settleStep(survey) ?? awaitedPods(survey);
}

/** What costs no capacity, or was asked for. */
function despiteRefusal(survey: Survey, decision: Decision): Decision | undefined {
  const { target } = survey;
  // The check takes every old replica to serve. Those that do not may leave the room that a fix needs.
  const old = survey.workloads.filter(({ generation }) => generation !== target?.id);
  const lean = changesIn(new Map(old.map((workload) => [workload, servingCount(survey, workload)])));
  const isFix = lean.size > 0 && canFinish({ ...survey, state: drainTo(survey, lean).state });
  if (isFix && decision.kind === 'wait' && decision.reason !== 'BudgetTooSmall') return decision;
  const move = nextMove(survey);
  if (move?.phase === 'surge' && (isFix || refills(survey, move))) return decision;

  const wanted = move?.phase === 'drain' ? move.counts : planDrain(survey, target, FULL_RESTRAINT);
  const allowed = [...wanted].map(([workload, count]): [Workload, number] => {
    const kept = Math.min(workload.role.desired, countOf(isFix ? lean : UNCHANGED, workload));
    return [workload, Math.max(count, kept)];
  });
  const counts = changesIn(new Map(allowed));
  return counts.size > 0 ? drainTo(survey, counts) : (cleanupStep(survey) ?? settleStep(survey));
}

/** The lowest count at which a workload keeps all its replicas that serve, or will once they have soaked. */
function servingCount({ generations }: Survey, workload: Workload): number {
  const generation = generations.find(({ id }) => id === workload.generation);
  const serving = servingIn(generation, workload.role, UNCHANGED, 'ready');
  return nearestAcceptable(workload.asked, 0, (count) => survivors(workload, count, 'ready') >= serving);
}

/** Whether a surge gives a role back replicas that an earlier drain took. */
function refills({ state, workloads }: Survey, { counts }: Move): boolean {
  return [...counts.keys()].some(
    ({ role }) => sum(workloads, (own) => (own.role === role ? own.asked : 0)) < (state.desired?.[role.name] ?? 0),
  );
}

function drainTo(survey: Survey, counts: Counts): Step {
  return moveStep(survey, { phase: 'drain', counts, receiver: survey.target });
}
