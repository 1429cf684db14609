import { nearestAcceptable, sum } from '../base/arithmetic.js';
import { canFinish, checkBudgets } from './budget-check.js';
import { changesIn, proposedCount, servingIn, survivors, UNCHANGED, type Counts } from './capacity.js';
import type { Decision, PlannerInput, Step, Wait, WaitReason } from './decision.js';
import { ALL_DRAIN_RULES, planDrain } from './drain.js';
import { isPaused } from './holds.js';
import { isAtStandstill, nextMove, type Move } from './moves.js';
import { pursue } from './pursue.js';
import { cleanupStep, moveStep, settleStep } from './steps.js';
import { topUpStep } from './top-up.js';
import { joinPlannerView, type PlannerView, type WorkloadView } from './view.js';
import { awaitedPods } from './waits.js';

/** These come before the budgets: until they end, no count would move anyway. */
const PRIOR_WAITS: readonly WaitReason[] = ['ClusterAhead', 'UnknownGeneration', 'WaitingForSync', 'Paused'];

/**
 * The next commit of one graph, or the reason to wait. For a role with N desired replicas, surge S and unavailable
 * budget U, no step takes its serving replicas below the floor N - U, or its replicas above the ceiling N + S.
 * Nor does one give up a serving replica for a rollout that these budgets cannot finish.
 */
export function decide(input: PlannerInput): Decision {
  const view = joinPlannerView(input);
  const decision = decideWithinBudgets(input, view);
  const isRefused = decision.kind === 'wait' && decision.reason === 'BudgetTooSmall';
  const topUp = topUpStep(view, isRefused || isPaused(view));
  // It must not take the room that the rollout needs to end.
  const isHarmless = topUp && (!checkBudgets({ ...input, state: topUp.state }) || checkBudgets(input));
  return isHarmless ? topUp : decision;
}

function decideWithinBudgets(input: PlannerInput, view: PlannerView): Decision {
  const decision = pursue(view);
  if (!restsOnBudgets(view, decision)) return decision;
  const refusal = checkBudgets(input);
  if (refusal === undefined) return insteadOfDeadEnd(view, decision) ?? decision;
  const wait: Wait = { kind: 'wait', reason: 'BudgetTooSmall', message: `The rollout is refused, since ${refusal}.` };
  return input.state.sequence === 0 ? wait : (despiteRefusal(view, decision) ?? wait);
}

/** Repairs, withdrawals and cleanup do not: they go on under any budget. */
function restsOnBudgets({ state }: PlannerView, decision: Decision): boolean {
  if (decision.kind !== 'step') return decision.kind === 'wait' && !PRIOR_WAITS.includes(decision.reason);
  return state.sequence === 0 || decision.state.phase === 'surge' || decision.state.phase === 'drain';
}

/** While pods hold one role back, another can take the GPUs that it will need. Such a step waits for those pods. */
function insteadOfDeadEnd(view: PlannerView, decision: Decision): Decision | undefined {
  if (decision.kind !== 'step' || !view.desiredGeneration || isAtStandstill(view, view.desiredGeneration))
    return undefined;
  if (checkBudgets({ ...view, state: decision.state }) === undefined) return undefined;
  return settleStep(view) ?? awaitedPods(view);
}

/** What costs no capacity, or was asked for. */
function despiteRefusal(view: PlannerView, decision: Decision): Decision | undefined {
  const { desiredGeneration } = view;
  // The check takes every old replica to serve. Those that do not may leave the room that a fix needs.
  const old = view.workloads.filter(({ generation }) => generation !== desiredGeneration?.id);
  const lean = changesIn(new Map(old.map((workload) => [workload, servingCount(view, workload)])));
  const isFix = lean.size > 0 && canFinish({ ...view, state: drainTo(view, lean).state });
  if (isFix && decision.kind === 'wait' && decision.reason !== 'BudgetTooSmall') return decision;
  const move = nextMove(view);
  if (move?.phase === 'surge' && (isFix || refills(view, move))) return decision;

  const wanted = move?.phase === 'drain' ? move.counts : planDrain(view, desiredGeneration, ALL_DRAIN_RULES);
  const allowed = [...wanted].map(([workload, count]): [WorkloadView, number] => {
    const kept = Math.min(workload.role.desired, proposedCount(isFix ? lean : UNCHANGED, workload));
    return [workload, Math.max(count, kept)];
  });
  const counts = changesIn(new Map(allowed));
  return counts.size > 0 ? drainTo(view, counts) : (cleanupStep(view) ?? settleStep(view));
}

/** The lowest count at which a workload keeps all its replicas that serve, or will once they have soaked. */
function servingCount({ generations }: PlannerView, workload: WorkloadView): number {
  const generation = generations.find(({ id }) => id === workload.generation);
  const serving = servingIn(generation, workload.role, UNCHANGED, 'ready');
  return nearestAcceptable(workload.recordedCount, 0, (count) => survivors(workload, count, 'ready') >= serving);
}

/** Whether a surge gives a role back replicas that an earlier drain took. */
function refills({ state, workloads }: PlannerView, { counts }: Move): boolean {
  return [...counts.keys()].some(
    ({ role }) =>
      sum(workloads, (own) => (own.role === role ? own.recordedCount : 0)) < (state.desired?.[role.name] ?? 0),
  );
}

function drainTo(view: PlannerView, counts: Counts): Step {
  return moveStep(view, { phase: 'drain', counts, receiver: view.desiredGeneration });
}
