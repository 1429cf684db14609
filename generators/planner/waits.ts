import { sum } from '../base/arithmetic.js';
import { SURGE_ANNOTATION, UNAVAILABLE_ANNOTATION } from '../kube/dynamo-keys.js';
import { heldGpus, heldReplicas } from './capacity.js';
import { startReplicas } from './cluster-model.js';
import type { Wait, WaitReason } from './decision.js';
import { nextMove, receiverOf } from './moves.js';
import { countReplicas, type ObservedReplica } from './observation.js';
import { firstClaim, limitOf, targetGpus } from './surge.js';
import { soakEnd, takeSurvey, type Survey, type Workload } from './view.js';

type Cause = readonly [WaitReason, string];

/** Why there is no step although the last one is live. Undefined when the target alone is left, and serves in full. */
export function awaitedPods(survey: Survey): Wait | undefined {
  const cause = causeOf(survey);
  if (!cause) return undefined;
  const soaking = survey.workloads.flatMap(({ ready, soaked }) => (soaked.length < ready.length ? ready : []));
  const retryAt = soaking
    .map((replica) => soakEnd(survey, replica))
    .reduce((first, end) => (end > survey.observation.now ? Math.min(first, end) : first), Infinity);
  return { kind: 'wait', reason: cause[0], message: cause[1], ...(retryAt < Infinity && { retryAt }) };
}

function causeOf(survey: Survey): Cause | undefined {
  const { target, workloads } = survey;
  const receiver = receiverOf(survey);
  const unready = unreadyCause(receiver?.workloads ?? []);
  if (unready && receiver !== target) {
    const detour = `Old generations leave ${target?.id} no room, so they are being merged into ${receiver?.id} first.`;
    return [unready[0], `${unready[1]} ${detour} To skip that, ${budgetAdvice(survey)}.`];
  }
  const inFlight = unready ?? soakingCause(survey) ?? terminatingCause(workloads);
  if (inFlight) return inFlight;
  if (workloads.every(({ generation, asked, role }) => asked === (generation === target?.id ? role.desired : 0))) {
    return undefined;
  }
  const advice = budgetAdvice(survey);
  const old = unreadyCause(workloads);
  if (old && movesOnceReady(survey)) return [old[0], `${old[1]} To go on without waiting, ${advice}.`];
  return ['BudgetTooSmall', `No replica can start within the budgets, and none can stop above the floor: ${advice}.`];
}

function movesOnceReady(survey: Survey): boolean {
  const observation = startReplicas(survey.observation, survey.goal.soakSeconds);
  return nextMove(takeSurvey({ ...survey, observation })) !== undefined;
}

function unreadyCause(workloads: readonly Workload[]): Cause | undefined {
  const failing = tally(workloads, (workload) => countUnready(workload, (replica) => replica.failing));
  if (failing) {
    return [
      'PodsFailing',
      `${failing} crashed or cannot pull an image. Read the pods' logs and events, then fix or revert the source.`,
    ];
  }
  const pending = tally(workloads, (workload) => countUnready(workload, (replica) => replica.unschedulable));
  if (pending) {
    return [
      'PodsUnschedulable',
      `No node has room for ${pending}. Add GPUs, or raise ${UNAVAILABLE_ANNOTATION} so that old replicas stop first.`,
    ];
  }
  const starting = tally(workloads, ({ asked, ready }) => asked - countReplicas(ready));
  return starting ? ['PodsStarting', `Waiting for ${starting} to become ready.`] : undefined;
}

function soakingCause({ workloads, goal }: Survey): Cause | undefined {
  const soaking = tally(workloads, ({ ready, soaked }) => countReplicas(ready) - countReplicas(soaked));
  return soaking ? ['Soaking', `Waiting for ${soaking} to stay ready for ${goal.soakSeconds} s.`] : undefined;
}

function terminatingCause(workloads: readonly Workload[]): Cause | undefined {
  const leaving = tally(workloads, (workload) => workload.leaving);
  return leaving ? ['PodsTerminating', `Waiting for ${leaving} to terminate.`] : undefined;
}

function countUnready({ replicas }: Workload, test: (replica: ObservedReplica) => boolean | undefined): number {
  return countReplicas(replicas.filter((one) => !one.terminating && one.readySince === undefined && test(one)));
}

/** Such as `2 replicas of decode (1a2b3c4d)`, or an empty string if there are none. */
function tally(workloads: readonly Workload[], countIn: (workload: Workload) => number): string {
  return workloads
    .map((workload) => ({ workload, count: countIn(workload) }))
    .filter(({ count }) => count > 0)
    .map(
      ({ workload, count }) =>
        `${count} ${count === 1 ? 'replica' : 'replicas'} of ${workload.role.name} (${workload.generation})`,
    )
    .join(' and ');
}

/** The budget that keeps the target's next replica from starting, and the value that would let it. */
function budgetAdvice(survey: Survey): string {
  const short = survey.target?.workloads.filter(({ asked, role }) => asked < role.desired) ?? [];
  // A generation starts with a replica of each role at once. Later, any one role that is behind will do.
  const missing = short.filter(({ asked, role }) => asked === 0 && role.paired);
  const behind = short.filter(({ asked, role }) => asked < firstClaim(role));
  const next = missing.length > 0 ? missing : [...behind, ...short].slice(0, 1);
  const changes = next
    .filter((workload) => limitOf(survey, workload) <= workload.asked)
    .map(({ role }) => `${SURGE_ANNOTATION} of ${role.name} to ${heldReplicas(survey, role) + 1 - role.desired}`);
  const gpus = Math.max(targetGpus(survey), heldGpus(survey) + sum(next, ({ shape }) => shape.gpus));
  if (gpus > (survey.goal.gpuBudget ?? Infinity)) changes.push(`gpuBudget to ${gpus}`);
  return `raise ${changes.join(' and ') || UNAVAILABLE_ANNOTATION}`;
}
