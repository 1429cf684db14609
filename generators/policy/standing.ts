import { mapValues, unlessEmpty, withoutUndefined } from '../base/records.js';
import type { GenerationState } from '../ledger/ledger.js';
import type { Candidate, LastGood, PolicyState } from '../ledger/policy-state.js';
import { servingIn } from '../planner/capacity.js';
import type { Goal } from '../planner/goal.js';
import { isCapped, servesAsWanted } from '../planner/holds.js';
import type { GenerationView, PlannerView } from '../planner/view.js';
import { hasAnyReplica, oldestAsLastGood, type Trial } from '../project/trial.js';
import type { Routing } from './routing.js';

/** Whether each of its roles that should have replicas has one that serves. */
export function servesAtAll(generation: GenerationView | undefined): boolean {
  const needed = generation?.workloads.filter(({ role }) => role.desired > 0) ?? [];
  return needed.length > 0 && needed.every(({ role }) => servingIn(generation, role) > 0);
}

/** The policy that holds `candidate`, and all else as it stands. */
export function policyWith({ policy, lastGood }: Trial, candidate: Candidate | undefined): PolicyState {
  return withoutUndefined({ ...policy, lastGood: lastGood ?? null, candidate });
}

function sourceCounts({ asked }: Trial): Record<string, number> {
  return mapValues(asked.roles, ({ replicas }) => replicas);
}

export function rejecting(
  trial: Trial,
  candidate: Candidate,
  cause: string,
  evidence: readonly string[],
  goesBack: boolean,
): Candidate {
  return { ...candidate, rejection: { cause, evidence: [...evidence], goesBack, replicas: sourceCounts(trial) } };
}

function lastGoodAfter(trial: Trial, view: PlannerView, models: readonly string[] = []): LastGood | undefined {
  const { lastGood, policy, state } = trial;
  const { goal, desiredGeneration, workloads } = view;
  const desired =
    goal.generation === null
      ? undefined
      : { generation: goal.generation, roles: mapValues(goal.roles, (role) => ({ ...role })) };
  const isAlone = workloads.every(
    ({ generation, recordedCount }) => generation === goal.generation || recordedCount === 0,
  );
  // A first install that never worked must not hold its fix to steps, but one pod that is down must not excuse a change from them.
  const isFirst = !lastGood || (!policy && lastGood.generation === goal.generation && view.generations.length === 1);
  if (isFirst) {
    // A first install may begin to serve only after the source has moved on.
    const serves = ({ id }: GenerationState): boolean => servesAtAll(view.generations.find((each) => each.id === id));
    return servesAtAll(desiredGeneration) ? desired : oldestAsLastGood(trial, state.generations.filter(serves));
  }
  if (lastGood.generation === goal.generation) return desired;
  if (isAlone && !isCapped(view) && !goal.paused && servesAsWanted(view)) return desired;
  return { ...lastGood, models: unlessEmpty([...models]) ?? lastGood.models };
}

/** The policy to record with `view.state`. */
export function policyAfter(trial: Trial, view: PlannerView, routing?: Routing): PolicyState | undefined {
  const { candidate, policy, stepsAhead, asked } = trial;
  if (!trial.hasSettings && !candidate?.rejection) return undefined;
  const lastGood = lastGoodAfter(trial, view, routing?.required);
  const hasBegun = view.state.generations.some(({ id }) => id === asked.generation);
  const stands =
    candidate && lastGood?.generation !== asked.generation && (hasBegun || candidate === policy?.candidate);
  // A release of the frontends must outlast the trial, for as long as old workers are in the ledger.
  const release =
    policy?.candidate?.isFrontendReleased &&
    policy.candidate.fingerprint === trial.fingerprint &&
    view.generations.length > 1;
  const noted = stands ? candidate : release ? policy.candidate : undefined;
  return policyWith(
    { ...trial, lastGood },
    noted && {
      ...noted,
      // Steps that are added later are for the next rollout.
      passed: stepsAhead.length === 0 && hasBegun && hasAnyReplica(asked.roles) ? 'all' : noted.passed,
      dropsModels:
        routing?.unrouted === 0 && routing.offered.length > 0 && !routing.dropsModels ? undefined : noted.dropsModels,
      rejection: noted.rejection && { ...noted.rejection, replicas: sourceCounts(trial) },
    },
  );
}

/** While a new generation waits to start, only last good's counts change. */
export function standingPolicy(policy: PolicyState | undefined, { generation, roles }: Goal): PolicyState | undefined {
  if (policy?.lastGood?.generation !== generation) return policy;
  return { ...policy, lastGood: { ...policy.lastGood, roles: mapValues(roles, (role) => ({ ...role })) } };
}
