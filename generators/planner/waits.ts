import { sum } from '../base/arithmetic.js';
import { counted } from '../base/text.js';
import { SURGE_ANNOTATION, UNAVAILABLE_ANNOTATION } from '../kube/keys.js';
import { occupiedGpus, occupiedReplicas } from './capacity.js';
import { startReplicas } from './cluster-model.js';
import type { Wait, WaitReason } from './decision.js';
import { isCapped, servesAsWanted, wantedCount } from './holds.js';
import { chooseReceiver, nextMove } from './moves.js';
import { countReplicas, type ObservedReplica } from './observation.js';
import { desiredGpus, priorityReplicas, surgeLimit } from './surge.js';
import { joinPlannerView, soakEnd, type PlannerView, type WorkloadView } from './view.js';

type Cause = readonly [WaitReason, string];

/** Why there is no step although the last one is live. Undefined when the desired generation alone is left, and serves in full. */
export function awaitedPods(view: PlannerView): Wait | undefined {
  const cause = causeOf(view);
  if (!cause) return undefined;
  const soaking = view.workloads.flatMap(({ ready, soaked }) => (soaked.length < ready.length ? ready : []));
  const retryAt = soaking
    .map((replica) => soakEnd(view, replica))
    .reduce((first, end) => (end > view.observation.now ? Math.min(first, end) : first), Infinity);
  return { kind: 'wait', reason: cause[0], message: cause[1], ...(retryAt < Infinity && { retryAt }) };
}

function causeOf(view: PlannerView): Cause | undefined {
  const { desiredGeneration, workloads } = view;
  if (isCapped(view) && servesAsWanted(view)) return ['Holding', 'The new generation serves at its cap.'];
  const receiver = chooseReceiver(view);
  const unready = unreadyCause(receiver?.workloads ?? []);
  if (unready && receiver !== desiredGeneration) {
    const detour = `Old generations leave ${desiredGeneration?.id} no room, so they are being merged into ${receiver?.id} first.`;
    return [unready[0], `${unready[1]} ${detour} To skip that, ${budgetAdvice(view)}.`];
  }
  const inFlight = unready ?? soakingCause(view) ?? terminatingCause(workloads);
  if (inFlight) return inFlight;
  if (
    workloads.every(
      ({ generation, recordedCount, role }) =>
        recordedCount === (generation === desiredGeneration?.id ? role.desired : 0),
    )
  ) {
    return undefined;
  }
  const advice = budgetAdvice(view);
  const old = unreadyCause(workloads);
  if (old && movesOnceReady(view)) return [old[0], `${old[1]} To go on without waiting, ${advice}.`];
  return ['BudgetTooSmall', `No replica can start within the budgets, and none can stop above the floor: ${advice}.`];
}

function movesOnceReady(view: PlannerView): boolean {
  const observation = startReplicas(view.observation, view.goal.soakSeconds);
  return nextMove(joinPlannerView({ ...view, observation })) !== undefined;
}

function unreadyCause(workloads: readonly WorkloadView[]): Cause | undefined {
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
  const starting = tally(workloads, ({ recordedCount, ready }) => recordedCount - countReplicas(ready));
  return starting ? ['PodsStarting', `Waiting for ${starting} to become ready.`] : undefined;
}

function soakingCause({ workloads, goal }: PlannerView): Cause | undefined {
  const soaking = tally(workloads, ({ ready, soaked }) => countReplicas(ready) - countReplicas(soaked));
  return soaking ? ['Soaking', `Waiting for ${soaking} to stay ready for ${goal.soakSeconds} s.`] : undefined;
}

function terminatingCause(workloads: readonly WorkloadView[]): Cause | undefined {
  const leaving = tally(workloads, (workload) => workload.leaving);
  return leaving ? ['PodsTerminating', `Waiting for ${leaving} to terminate.`] : undefined;
}

function countUnready({ replicas }: WorkloadView, test: (replica: ObservedReplica) => boolean | undefined): number {
  return countReplicas(replicas.filter((one) => !one.terminating && one.readySince === undefined && test(one)));
}

/** Such as `2 replicas of decode (1a2b3c4d)`, or an empty string if there are none. */
function tally(workloads: readonly WorkloadView[], countIn: (workload: WorkloadView) => number): string {
  return workloads
    .map((workload) => ({ workload, count: countIn(workload) }))
    .filter(({ count }) => count > 0)
    .map(({ workload, count }) => `${counted(count, 'replica')} of ${workload.role.name} (${workload.generation})`)
    .join(' and ');
}

/** The budget that keeps the desired generation's next replica from starting, and the value that would let it. */
function budgetAdvice(view: PlannerView): string {
  const short =
    view.desiredGeneration?.workloads.filter((workload) => workload.recordedCount < wantedCount(view, workload)) ?? [];
  // A generation starts with a replica of each role at once. Later, any one role that is behind will do.
  const missing = short.filter(({ recordedCount, role }) => recordedCount === 0 && role.paired);
  const behind = short.filter(({ recordedCount, role }) => recordedCount < priorityReplicas(role));
  const next = missing.length > 0 ? missing : [...behind, ...short].slice(0, 1);
  const changes = next
    .filter((workload) => surgeLimit(view, workload) <= workload.recordedCount)
    .map(({ role }) => `${SURGE_ANNOTATION} of ${role.name} to ${occupiedReplicas(view, role) + 1 - role.desired}`);
  const gpus = Math.max(desiredGpus(view), occupiedGpus(view) + sum(next, ({ shape }) => shape.gpus));
  if (gpus > (view.goal.gpuBudget ?? Infinity)) changes.push(`gpuBudget to ${gpus}`);
  return `raise ${changes.join(' and ') || UNAVAILABLE_ANNOTATION}`;
}
