import { nearestAcceptable } from '../base/arithmetic.js';
import { SURGE_ANNOTATION, UNAVAILABLE_ANNOTATION } from '../kube/keys.js';
import type { RolloutState } from '../ledger/ledger.js';
import { EMPTY_CLUSTER } from './cluster-model.js';
import type { Goal, RoleGoal, Shapes } from './goal.js';
import { firstInstall } from './next-step.js';
import { projectRollout, type ProjectionInput } from './projection.js';
import { desiredGpus } from './surge.js';
import { joinPlannerView } from './view.js';

/** The planner asks at every pod's event, none of which changes the answer. */
const lastChecks = new WeakMap<RolloutState, { readonly key: string; readonly refusal: string | undefined }>();

/** If no plan can keep the budgets, says so and names the smallest change that works. */
export function checkBudgets(input: ProjectionInput): string | undefined {
  if (alwaysHasRoom(input)) return undefined;
  const key = JSON.stringify([input.goal, input.shapes]);
  const last = lastChecks.get(input.state);
  const refusal = last?.key === key ? last.refusal : refusalOf(input);
  lastChecks.set(input.state, { key, refusal });
  return refusal;
}

function refusalOf(input: ProjectionInput): string | undefined {
  const { state, goal } = input;
  const gpus = desiredGpus(joinPlannerView({ ...input, observation: EMPTY_CLUSTER }));
  const overBudget = gpus > (goal.gpuBudget ?? Infinity);
  if (state.sequence === 0) {
    return overBudget
      ? `the workers need ${gpus} GPUs, but gpuBudget is ${goal.gpuBudget}: raise it to ${gpus}`
      : undefined;
  }
  if (canFinish(input)) return undefined;
  const recreated = Object.entries(goal.roles).find(([, { recreate, replicas }]) => recreate && replicas > 0)?.[0];
  if (recreated && goal.holds?.length)
    return `steps run old and new workers side by side, but ${recreated} uses Recreate: remove one or the other`;

  const remedies = [
    gpuRemedy(input),
    ...Object.entries(goal.roles).flatMap(([name, role]) => [
      roleRemedy(input, name, role, 'surge', role.surge + state.generations.length),
      overBudget ? undefined : roleRemedy(input, name, role, 'unavailable', role.replicas),
    ]),
  ].filter((remedy) => remedy !== undefined);
  const task = goal.holds?.length ? 'keep these budgets and hold its steps' : 'keep these budgets';
  return `no rollout can ${task}: ${remedies.length > 0 ? remedies.join(', or ') : combinedRemedy(input)}`;
}

/** A rollout that nobody has asked for yet: from rest at the goal's counts, to workers of the same shape. */
export function nextUpgrade(goal: Goal, shape: Shapes[string], holds: Goal['holds']): ProjectionInput {
  const { roles, soakSeconds, gpuBudget } = goal;
  const settled = { generation: 'old', roles, soakSeconds, gpuBudget };
  return {
    state: { ...firstInstall(settled), sequence: 1 },
    goal: { ...settled, generation: 'new', fallback: 'old', holds },
    shapes: { old: shape, new: shape },
  };
}

/** Spares the usual graph a projection: beside one old generation, a role with any budget has room for a new replica. */
function alwaysHasRoom({ state, goal }: ProjectionInput): boolean {
  return (
    goal.gpuBudget === undefined &&
    !goal.holds?.length &&
    state.generations.filter(({ id }) => id !== goal.generation).length <= 1 &&
    Object.values(goal.roles).every(({ surge, unavailable, recreate }) => recreate || surge + unavailable > 0)
  );
}

export function canFinish(input: ProjectionInput, change: Partial<Goal> = {}): boolean {
  return !projectRollout({ ...input, goal: { ...input.goal, ...change } }).blocked;
}

function gpuRemedy(input: ProjectionInput): string | undefined {
  const { gpuBudget, ...unbounded } = input.goal;
  if (gpuBudget === undefined) return undefined;
  const { blocked, peakGpus } = projectRollout({ ...input, goal: unbounded });
  if (blocked) return undefined;
  const least = nearestAcceptable(peakGpus, gpuBudget, (budget) => canFinish(input, { gpuBudget: budget }));
  return least > gpuBudget ? `raise gpuBudget from ${gpuBudget} to ${least}` : undefined;
}

function roleRemedy(
  input: ProjectionInput,
  name: string,
  role: RoleGoal,
  budget: 'surge' | 'unavailable',
  most: number,
): string | undefined {
  function worksAt(value: number): boolean {
    return canFinish(input, { roles: { ...input.goal.roles, [name]: { ...role, [budget]: value } } });
  }
  if (most <= role[budget] || !worksAt(most)) return undefined;
  const least = nearestAcceptable(most, role[budget], worksAt);
  const cost = budget === 'unavailable' && least >= role.replicas ? ' (which means downtime)' : '';
  return `raise ${budget === 'surge' ? SURGE_ANNOTATION : UNAVAILABLE_ANNOTATION} of ${name} from ${role[budget]} to ${least}${cost}`;
}

/** No one budget is enough. Each role gets the least surge that a rollout needs, and then the GPUs follow. */
function combinedRemedy(input: ProjectionInput): string {
  function withSurge(names: readonly string[]): Goal['roles'] {
    const entries = Object.entries(input.goal.roles).map(([name, role]) => {
      const surge = role.surge + (names.includes(name) ? input.state.generations.length : 0);
      return [name, { ...role, surge }] as const;
    });
    return Object.fromEntries(entries);
  }
  let raised = Object.keys(input.goal.roles);
  for (const name of [...raised]) {
    const others = raised.filter((other) => other !== name);
    if (canFinish(input, { roles: withSurge(others), gpuBudget: undefined })) raised = others;
  }
  const roles = withSurge(raised);
  const changes = raised.map((name) => `raise ${SURGE_ANNOTATION} of ${name} to ${roles[name]?.surge}`);
  const gpus = gpuRemedy({ ...input, goal: { ...input.goal, roles } });
  return [...changes, ...(gpus ? [gpus] : [])].join(', and ');
}
