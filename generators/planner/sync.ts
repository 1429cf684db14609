import type { Wait } from './decision.js';
import type { ObservedRole } from './observation.js';
import { describeWorkload, type PlannerView, type WorkloadView } from './view.js';

const ADOPT = 'Restore the ledger from Git, or run "wavegate adopt" to rebuild it from the cluster.';

/** Why the ledger cannot be trusted to describe this cluster. */
export function mismatch({ state, observation, unrecorded }: PlannerView): Wait | undefined {
  const live = Math.max(
    observation.liveSequence ?? 0,
    ...observation.roles.map(({ workload }) => workload?.sequence ?? 0),
  );
  if (live > state.sequence) {
    const message = `The cluster is at step ${live}, but the ledger is at step ${state.sequence}. ${ADOPT}`;
    return { kind: 'wait', reason: 'ClusterAhead', message };
  }
  const unknown = unrecorded.filter((observed) => !awaitsPruning(observed));
  if (unknown.length === 0) return undefined;
  const message = `The cluster runs ${describeUnrecorded(unknown)}, which the ledger does not hold. ${ADOPT}`;
  return { kind: 'wait', reason: 'UnknownGeneration', message };
}

/** What is missing before the ledger's step is live. Until then a lagging syncer could still apply an older one. */
export function awaitedSync(view: PlannerView): Wait | undefined {
  const { sequence } = view.state;
  const { liveSequence } = view.observation;
  const gaps = view.workloads
    .filter(({ rendered }) => rendered)
    .flatMap((workload) => describeSyncGap(workload, sequence) ?? []);
  if (liveSequence !== sequence) {
    gaps.unshift(`the anchor ${liveSequence === undefined ? 'does not exist' : `is at step ${liveSequence}`}`);
  }
  if (gaps.length === 0) return undefined;
  const message = `Step ${sequence} is not live yet: ${gaps.join('; ')}.`;
  return { kind: 'wait', reason: 'WaitingForSync', message };
}

/** Dropped workloads hold up no step, but the rollout is not done while they exist. */
export function awaitedPrune({ unrecorded }: PlannerView): Wait | undefined {
  const left = unrecorded.filter(({ workload }) => workload);
  if (left.length === 0) return undefined;
  const message = `The syncer has yet to prune ${describeUnrecorded(left)}. If this lasts, turn pruning on.`;
  return { kind: 'wait', reason: 'WaitingForSync', message };
}

function describeSyncGap(workload: WorkloadView, sequence: number): string | undefined {
  const { live, entry, recordedCount, replicas } = workload;
  const name = describeWorkload(workload);
  if (!live) return `${name} does not exist`;
  if (live.sequence !== sequence) return `${name} is at step ${live.sequence}`;
  if (live.replicas !== recordedCount)
    return `${name} was scaled to ${live.replicas} outside Git and needs a sync back to ${recordedCount}`;
  if (live.guarded && !entry?.guarded) return `${name} still has its prune guard`;
  // A controller that rejects a workload never reports on it. With no pods at stake, that must not block the fix.
  if (!live.reconciled && replicas.length > 0) return `the controller of ${name} has not seen the change`;
  return undefined;
}

/** All that a dropped generation leaves until it is pruned. */
function awaitsPruning({ workload, replicas }: ObservedRole): boolean {
  return replicas.length === 0 && (!workload || (workload.replicas === 0 && !workload.guarded));
}

function describeUnrecorded(unrecorded: readonly ObservedRole[]): string {
  return unrecorded.map(({ role, generation }) => `${role} of ${generation}`).join(', ');
}
