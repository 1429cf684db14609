import { sum } from '../base/arithmetic.js';
import { UNCHANGED } from './capacity.js';
import type { Step } from './decision.js';
import { totalServing } from './drain.js';
import { isCapped } from './holds.js';
import { describeCounts, nextStep } from './next-step.js';
import { surgeEvidence } from './steps.js';
import { lacksRole, raiseWithinGpus, surgeLimit } from './surge.js';
import { awaitedSync, mismatch } from './sync.js';
import type { GenerationView, PlannerView, RoleView, WorkloadView } from './view.js';

function isAutoscaled({ goal }: PlannerView, { role }: WorkloadView): boolean {
  return goal.autoscaled?.includes(role.name) ?? false;
}

/** A generation that could serve with more of the autoscaled roles alone. */
function canGrow(view: PlannerView, { workloads }: GenerationView): boolean {
  return workloads.every(
    (each) =>
      each.rendered && each.entry?.guarded && (isAutoscaled(view, each) || !each.role.paired || each.recordedCount > 0),
  );
}

/** Last good first, then the oldest that serves. A canary that is capped or has failed gets nothing. */
function chooseServer(view: PlannerView, isHeld: boolean): GenerationView | undefined {
  const { generations, desiredGeneration, goal } = view;
  const mayTakeDesired = isHeld && !isCapped(view) && !goal.paused;
  const able = generations
    .filter((generation) => canGrow(view, generation) && (mayTakeDesired || generation !== desiredGeneration))
    .sort((a, b) => Number(b.id === goal.fallback) - Number(a.id === goal.fallback));
  return able.find((generation) => totalServing(generation) > 0) ?? (isHeld ? able[0] : undefined);
}

/** A hold refills its own companion, and a new generation that lacks a role needs the room more. */
function isStarving(view: PlannerView): boolean {
  const { desiredGeneration: desired, state } = view;
  if (!desired || isCapped(view) || totalServing(desired) > 0) return false;
  return !lacksRole(desired) || !state.generations.some(({ id }) => id === desired.id);
}

/**
 * An autoscaler's replicas are needed now, so they go to a generation that serves: up to N while the rollout is held,
 * and up to the floor while the desired generation has yet to serve.
 */
export function topUpStep(view: PlannerView, isHeld: boolean): Step | undefined {
  if (!view.goal.autoscaled || !(isHeld || isStarving(view))) return undefined;
  if (view.observation.syncEnded || mismatch(view) || awaitedSync(view)) return undefined;
  const server = chooseServer(view, isHeld);
  if (!server) return undefined;
  const useful = view.generations.filter((generation) => generation === server || totalServing(generation) > 0);
  const recordedIn = (generations: readonly GenerationView[], role: RoleView): number =>
    sum(generations, ({ workloads }) => sum(workloads, (each) => (each.role === role ? each.recordedCount : 0)));

  function limitOf(workload: WorkloadView): number {
    const { role, recordedCount } = workload;
    const belowFloor = role.floor - recordedIn(useful, role);
    const belowDesired = isHeld ? role.desired - recordedIn(view.generations, role) : 0;
    return surgeLimit(view, workload, UNCHANGED, recordedCount + Math.max(belowFloor, belowDesired));
  }
  const growing = server.workloads.filter((workload) => isAutoscaled(view, workload));
  const counts = raiseWithinGpus(view, new Map(growing.map((workload) => [workload, limitOf(workload)])));
  if (counts.size === 0) return undefined;
  return nextStep(view, {
    phase: 'surge',
    summary: describeCounts(counts),
    evidence: [`step ${view.state.sequence} is live`, ...surgeEvidence(view, counts)],
    change: (workload) => (counts.has(workload) ? { replicas: counts.get(workload) } : undefined),
    // The rollout itself does not start with this.
    drop: view.generations.filter(({ workloads }) => workloads.every(({ entry }) => !entry)),
  });
}
