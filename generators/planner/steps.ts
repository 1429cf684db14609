import type { WorkloadState } from '../ledger/ledger.js';
import { occupiedGpus, occupiedReplicas, proposedCount, serving, survivors, type Counts } from './capacity.js';
import type { Step } from './decision.js';
import { companionOf, isCapped, isPaused, servesAsWanted } from './holds.js';
import type { Move } from './moves.js';
import { describeCounts, nextStep } from './next-step.js';
import type { GenerationView, PlannerView, WorkloadView } from './view.js';

export function moveStep(view: PlannerView, move: Move): Step {
  const { phase, counts, receiver } = move;
  const purpose =
    receiver === view.desiredGeneration || receiver === companionOf(view)
      ? ''
      : ` (consolidating into ${receiver?.id})`;
  const waveOf = (workload: WorkloadView): WorkloadState['wave'] => chooseStepWave(workload, counts, receiver);
  // Each wave costs a sleep, and a drain's is of use only behind a check of the new workers.
  const usesWaves =
    phase === 'drain' && !view.observation.ignoresWaves && view.workloads.some((each) => waveOf(each) === 'surge');
  return nextStep(view, {
    phase,
    summary: counts.size > 0 ? describeCounts(counts) + purpose : `record ${receiver?.id}`,
    evidence: [liveEvidence(view), ...(phase === 'surge' ? surgeEvidence : drainEvidence)(view, counts)],
    change: (workload) => ({
      replicas: proposedCount(counts, workload),
      ...(usesWaves && { wave: waveOf(workload) }),
      ...(phase === 'surge' && workload.generation === receiver?.id && { withdrawnAt: undefined }),
    }),
  });
}

/**
 * A syncer reads the prune guard from the live object, so one commit lifts it and a later one drops the object.
 * No pod is at stake, so neither needs a wave, and the last drop leaves the graph settled.
 */
export function cleanupStep(view: PlannerView): Step | undefined {
  const kept = isCapped(view) || !servesAsWanted(view) ? view.goal.fallback : undefined;
  const empty = view.generations.filter(
    (generation) =>
      generation !== view.desiredGeneration &&
      generation.id !== kept &&
      generation.workloads.every(({ recordedCount, replicas }) => recordedCount === 0 && replicas.length === 0),
  );
  if (empty.length === 0) return undefined;
  const lift = empty.filter(({ workloads }) => workloads.some(({ rendered, entry }) => rendered && entry?.guarded));
  const drop = empty.filter((generation) => !lift.includes(generation));
  const isLast = view.desiredGeneration !== undefined && drop.length === view.generations.length - 1;
  return nextStep(view, {
    phase: isLast ? 'settle' : 'cleanup',
    summary: [...lift.map(({ id }) => `lift the prune guard of ${id}`), ...drop.map(({ id }) => `drop ${id}`)].join(
      ', ',
    ),
    evidence: [liveEvidence(view), ...empty.map(({ id }) => `${id} has no replicas and no pods`)],
    change: (workload) => ({
      replicas: workload.recordedCount,
      ...(workload.rendered && lift.some(({ id }) => id === workload.generation) && { guarded: false }),
    }),
    drop,
  });
}

/** An early wave would make every later sync wait for its workloads' health, so it ends with its step. */
export function settleStep(view: PlannerView): Step | undefined {
  const early = view.workloads.filter(isInEarlyWave);
  const unguarded = view.desiredGeneration?.workloads.some(({ entry }) => entry?.guarded === false);
  if (early.length === 0 && !unguarded) return undefined;
  // A drain lasts until its pods are gone, and then another step follows. A settle in between would only delay that.
  const draining = view.workloads.some(({ leaving }) => leaving > 0);
  if (draining && !isPaused(view) && early.every((workload) => isHealthyAt(workload, workload.recordedCount))) {
    return undefined;
  }
  return nextStep(view, {
    phase: 'settle',
    summary:
      early.length > 0 ? 'return all workloads to wave 0' : `restore the prune guard of ${view.desiredGeneration?.id}`,
    evidence: [liveEvidence(view)],
  });
}

export function isInEarlyWave({ entry }: WorkloadView): boolean {
  return entry !== undefined && entry.wave !== 'cleanup';
}

/** Argo CD waits without limit for an early wave, so only a workload that will be healthy at once gets one. */
function chooseStepWave(
  workload: WorkloadView,
  counts: Counts,
  receiver: GenerationView | undefined,
): WorkloadState['wave'] {
  const count = proposedCount(counts, workload);
  if (!workload.rendered || !isHealthyAt(workload, count)) return 'cleanup';
  if (count < workload.recordedCount) return 'drain';
  return workload.generation === receiver?.id && count > 0 ? 'surge' : 'cleanup';
}

function isHealthyAt(workload: WorkloadView, count: number): boolean {
  return workload.live?.reconciled === true && survivors(workload, count, 'ready') >= count;
}

function liveEvidence({ state }: PlannerView): string {
  return `step ${state.sequence} is live`;
}

export function surgeEvidence(view: PlannerView, counts: Counts): string[] {
  const lines = [...counts.keys()].map(
    ({ role }) =>
      `${role.name}: ${occupiedReplicas(view, role)} replicas held, ${occupiedReplicas(view, role, counts)} after this step, ceiling ${role.ceiling}`,
  );
  const { gpuBudget } = view.goal;
  if (gpuBudget === undefined) return lines;
  return [
    ...lines,
    `${occupiedGpus(view)} GPUs held, ${occupiedGpus(view, counts)} after this step, budget ${gpuBudget}`,
  ];
}

function drainEvidence(view: PlannerView, counts: Counts): string[] {
  return view.roles.map((role) => {
    const bound = role.retired ? 'no longer in the source' : `floor ${role.floor}`;
    return `${role.name}: ${serving(view, role)} serving, ${serving(view, role, counts)} after this step, ${bound}`;
  });
}
