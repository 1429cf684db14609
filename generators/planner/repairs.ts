import { changesIn } from './capacity.js';
import type { Step } from './decision.js';
import { describeCounts, nextStep } from './next-step.js';
import { isInEarlyWave } from './steps.js';
import { describeWorkload, desiredReplicas, type PlannerView } from './view.js';

/** After a held sync was ended, its drain rests on an observation that no longer holds: start again from what is live. */
export function recoveryStep(view: PlannerView): Step | undefined {
  if (!view.observation.syncEnded) return undefined;
  const rendered = view.workloads.filter((workload) => workload.rendered);
  const counts = changesIn(
    new Map(rendered.map((workload) => [workload, workload.live?.replicas ?? workload.recordedCount])),
  );
  if (counts.size === 0 && !rendered.some(isInEarlyWave)) return undefined;
  return nextStep(view, {
    phase: 'settle',
    summary: `return to the live counts in wave 0${counts.size > 0 ? ` (${describeCounts(counts)})` : ''}`,
    evidence: [`the sync of step ${view.state.sequence} was held by a wave and has been ended`],
    change: (workload) => {
      const replicas = counts.get(workload);
      return replicas === undefined ? undefined : { replicas, guarded: true };
    },
  });
}

/**
 * Takes back what the syncer has not applied and the source no longer wants. Admission may be refusing it, and then
 * the step would never be live; under Flux, nothing else in the commit would be either.
 */
export function retractionStep(view: PlannerView): Step | undefined {
  return withdrawalStep(view) ?? takeBackStep(view);
}

function withdrawalStep(view: PlannerView): Step | undefined {
  const absent = view.workloads.filter(
    ({ generation, rendered, entry, live, replicas }) =>
      generation !== view.desiredGeneration?.id && rendered && entry?.neverSeen && !live && replicas.length === 0,
  );
  if (absent.length === 0) return undefined;
  return nextStep(view, {
    phase: 'cleanup',
    summary: `withdraw ${absent.map(describeWorkload).join(', ')}`,
    evidence: absent.map((workload) => `${describeWorkload(workload)} was never seen live and is no longer the target`),
    change: (workload) => (absent.includes(workload) ? { withdrawnAt: view.state.sequence + 1 } : undefined),
  });
}

function takeBackStep(view: PlannerView): Step | undefined {
  const counts = new Map(
    view.workloads
      .filter(
        ({ rendered, entry, live }) => rendered && (live ? live.sequence < view.state.sequence : entry?.neverSeen),
      )
      .map((workload) => [workload, Math.max(workload.live?.replicas ?? 0, desiredReplicas(workload.role))] as const)
      .filter(([{ recordedCount }, count]) => count < recordedCount),
  );
  if (counts.size === 0) return undefined;
  return nextStep(view, {
    phase: 'settle',
    summary: `take back replicas that were never applied (${describeCounts(counts)})`,
    evidence: [`step ${view.state.sequence} is not live, and the source now asks for fewer replicas`],
    change: (workload) => (counts.has(workload) ? { replicas: counts.get(workload) } : undefined),
  });
}

/** A lagging syncer created a workload after it was withdrawn. It returns to the render, to be drained like any other. */
export function reinstatementStep(view: PlannerView): Step | undefined {
  const appeared = view.workloads.filter(({ entry, live }) => entry?.withdrawnAt !== undefined && live);
  if (appeared.length === 0) return undefined;
  return nextStep(view, {
    phase: 'settle',
    summary: `render ${appeared.map(describeWorkload).join(', ')} again`,
    evidence: appeared.map((workload) => `${describeWorkload(workload)} was withdrawn, but exists`),
    change: (workload) =>
      appeared.includes(workload)
        ? { replicas: workload.recordedCount, guarded: true, withdrawnAt: undefined }
        : undefined,
  });
}
