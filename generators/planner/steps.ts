import type { WorkloadState } from '../ledger/state.js';
import { countOf, heldGpus, heldReplicas, serving, survivors, UNCHANGED, type Counts } from './capacity.js';
import type { Step } from './decision.js';
import type { Move } from './moves.js';
import { describeCounts, nextStep } from './next-step.js';
import type { Survey, SurveyedGeneration, Workload } from './view.js';

export function moveStep(survey: Survey, move: Move): Step {
  const { phase, counts, receiver } = move;
  const purpose = receiver === survey.target ? '' : ` (consolidating into ${receiver?.id})`;
  return nextStep(survey, {
    phase,
    summary: counts.size > 0 ? describeCounts(counts) + purpose : `record ${receiver?.id}`,
    evidence: [liveEvidence(survey), ...(phase === 'surge' ? surgeEvidence : drainEvidence)(survey, counts)],
    change: (workload) => ({
      replicas: countOf(counts, workload),
      ...(phase === 'drain' && { wave: waveOf(workload, counts, receiver) }),
      ...(phase === 'surge' && workload.generation === receiver?.id && { withdrawnAt: undefined }),
    }),
  });
}

/** A syncer reads the prune guard from the live object, so one commit lifts it and a later one drops the object. */
export function cleanupStep(survey: Survey): Step | undefined {
  const empty = survey.generations.filter(
    (generation) =>
      generation !== survey.target &&
      generation.workloads.every(({ asked, replicas }) => asked === 0 && replicas.length === 0),
  );
  if (empty.length === 0) return undefined;
  const lift = empty.filter(({ workloads }) => workloads.some(({ rendered, entry }) => rendered && entry?.guarded));
  const drop = empty.filter((generation) => !lift.includes(generation));
  return nextStep(survey, {
    phase: 'cleanup',
    summary: [...lift.map(({ id }) => `lift the prune guard of ${id}`), ...drop.map(({ id }) => `drop ${id}`)].join(
      ', ',
    ),
    evidence: [liveEvidence(survey), ...empty.map(({ id }) => `${id} has no replicas and no pods`)],
    change: (workload) => ({
      replicas: workload.asked,
      wave: waveOf(workload, UNCHANGED, survey.target),
      ...(workload.rendered && lift.some(({ id }) => id === workload.generation) && { guarded: false }),
    }),
    drop,
  });
}

/** An early wave would make every later sync wait for its workloads' health, so it ends with its step. */
export function settleStep(survey: Survey): Step | undefined {
  const early = survey.workloads.filter(isInEarlyWave);
  const unguarded = survey.target?.workloads.some(({ entry }) => entry?.guarded === false);
  if (early.length === 0 && !unguarded) return undefined;
  // A drain lasts until its pods are gone, and then another step follows. A settle in between would only delay that.
  const draining = survey.workloads.some(({ leaving }) => leaving > 0);
  if (draining && !survey.state.paused && early.every((workload) => isHealthyAt(workload, workload.asked))) {
    return undefined;
  }
  return nextStep(survey, {
    phase: 'settle',
    summary: early.length > 0 ? 'return all workloads to wave 0' : `restore the prune guard of ${survey.target?.id}`,
    evidence: [liveEvidence(survey)],
  });
}

export function isInEarlyWave({ entry }: Workload): boolean {
  return entry !== undefined && entry.wave !== 'cleanup';
}

/** Argo CD waits without limit for an early wave, so only a workload that will be healthy at once gets one. */
function waveOf(workload: Workload, counts: Counts, receiver: SurveyedGeneration | undefined): WorkloadState['wave'] {
  const count = countOf(counts, workload);
  if (!workload.rendered || !isHealthyAt(workload, count)) return 'cleanup';
  if (count < workload.asked) return 'drain';
  return workload.generation === receiver?.id && count > 0 ? 'surge' : 'cleanup';
}

function isHealthyAt(workload: Workload, count: number): boolean {
  return workload.live?.reconciled === true && survivors(workload, count, 'ready') >= count;
}

function liveEvidence({ state }: Survey): string {
  return `step ${state.sequence} is live`;
}

function surgeEvidence(survey: Survey, counts: Counts): string[] {
  const lines = [...counts.keys()].map(
    ({ role }) =>
      `${role.name}: ${heldReplicas(survey, role)} replicas held, ${heldReplicas(survey, role, counts)} after this step, ceiling ${role.ceiling}`,
  );
  const { gpuBudget } = survey.goal;
  if (gpuBudget === undefined) return lines;
  return [...lines, `${heldGpus(survey)} GPUs held, ${heldGpus(survey, counts)} after this step, budget ${gpuBudget}`];
}

function drainEvidence(survey: Survey, counts: Counts): string[] {
  return survey.roles.map((role) => {
    const bound = role.retired ? 'no longer in the source' : `floor ${role.floor}`;
    return `${role.name}: ${serving(survey, role)} serving, ${serving(survey, role, counts)} after this step, ${bound}`;
  });
}
