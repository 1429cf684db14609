import type { RolloutState } from '../ledger/ledger.js';
import { occupiedGpus, serving } from './capacity.js';
import { applyState, EMPTY_CLUSTER, passTime, steadyCluster } from './cluster-model.js';
import type { PlannerInput, Wait } from './decision.js';
import type { Goal } from './goal.js';
import { pursue } from './pursue.js';
import { joinPlannerView, type PlannerView } from './view.js';

export type ProjectionInput = Omit<PlannerInput, 'observation'>;

export interface ProjectedStep {
  readonly state: RolloutState;
  readonly summary: string;
  /** By role, just after the step is applied. */
  readonly serving: Readonly<Record<string, number>>;
  /** Held just after the step is applied, by terminating replicas too. */
  readonly gpus: number;
}

export type Standing = Pick<ProjectedStep, 'serving' | 'gpus'>;

export interface Projection {
  /** Before the first step, and once the pods of the last have started or stopped. */
  readonly start: Standing;
  readonly end: Standing;
  readonly steps: readonly ProjectedStep[];
  /** For each of the goal's holds, how many steps come before it. */
  readonly holdsAfter: readonly number[];
  /** For each role in the source, from the start on. */
  readonly lowestServing: Readonly<Record<string, number>>;
  readonly peakGpus: number;
  /** How many times the rollout waits for pods to start. */
  readonly rounds: number;
  /** The graph serves at the start, and at some step no generation has a ready replica of each of its roles. */
  readonly downtime: boolean;
  /** Why the rollout cannot end, if it cannot. */
  readonly blocked?: Wait;
}

/** Runs the planner against the cluster model, from a cluster on which `state` is live and serves. A pause is ignored, and each hold passes. */
export function projectRollout({ state: recorded, goal: first, shapes }: ProjectionInput): Projection {
  let state = { ...recorded, paused: false };
  let goal: Goal = { ...first, paused: false };
  let observation = state.sequence === 0 ? EMPTY_CLUSTER : steadyCluster(state, goal.soakSeconds);
  const start = joinPlannerView({ state, goal, shapes, observation });
  const steps: ProjectedStep[] = [];
  const holdsAfter: number[] = [];
  let [rounds, interrupted] = [0, false];
  let decision = pursue(start);

  while (decision.kind !== 'done') {
    if (decision.kind === 'step') {
      state = decision.state;
      observation = applyState(observation, state);
      const view = joinPlannerView({ state, goal, shapes, observation });
      steps.push({ state, summary: decision.summary, ...standingOf(view) });
      interrupted ||= !answersRequests(view, start);
    } else {
      const later = passTime(observation, goal.soakSeconds);
      if (later) {
        observation = later.cluster;
        if (later.round) rounds += 1;
      } else if (decision.reason === 'Holding') {
        holdsAfter.push(steps.length);
        goal = { ...goal, holds: goal.holds?.slice(1) };
      } else break;
    }
    decision = pursue(joinPlannerView({ state, goal, shapes, observation }));
  }

  const lowestServing = Object.entries(servingByRole(start))
    .filter(([role]) => Object.hasOwn(goal.roles, role))
    .map(
      ([role, first]) => [role, steps.reduce((low, step) => Math.min(low, step.serving[role] ?? 0), first)] as const,
    );
  return {
    start: standingOf(start),
    end: standingOf(joinPlannerView({ state, goal, shapes, observation })),
    steps,
    holdsAfter,
    lowestServing: Object.fromEntries(lowestServing),
    peakGpus: steps.reduce((peak, { gpus }) => Math.max(peak, gpus), occupiedGpus(start)),
    rounds,
    downtime: interrupted && answersRequests(start, start),
    ...(decision.kind === 'wait' && { blocked: decision }),
  };
}

function standingOf(view: PlannerView): Standing {
  return { serving: servingByRole(view), gpus: occupiedGpus(view) };
}

function servingByRole(view: PlannerView): Record<string, number> {
  return Object.fromEntries(view.roles.map((role) => [role.name, serving(view, role)]));
}

/** Stricter than serving: a floor of 0 excuses a role from the promise, but requests still need it. */
function answersRequests(view: PlannerView, start: PlannerView): boolean {
  const unused = start.roles
    .filter((role) => !start.workloads.some((workload) => workload.role === role && workload.recordedCount > 0))
    .filter(({ name }) => start.state.generations.some(({ roles }) => Object.hasOwn(roles, name)))
    .map(({ name }) => name);
  return view.generations.some(({ workloads }) => {
    const needed = workloads.filter(({ role }) => role.desired > 0 && !unused.includes(role.name));
    return needed.length > 0 && needed.every(({ ready }) => ready.length > 0);
  });
}
