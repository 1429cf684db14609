import type { Wait } from './decision.js';
import type { ObservedRole } from './observation.js';
import { describeWorkload, type Survey, type Workload } from './view.js';

const ADOPT = 'Restore the ledger from Git, or run "wavegate adopt" to rebuild it from the cluster.';

/** Why the ledger cannot be trusted to describe this cluster. */
export function mismatch({ state, observation, strays }: Survey): Wait | undefined {
  const live = Math.max(
    observation.anchorSequence ?? 0,
    ...observation.roles.map(({ workload }) => workload?.sequence ?? 0),
  );
  if (live > state.sequence) {
    const message = `The cluster is at step ${live}, but the ledger is at step ${state.sequence}. ${ADOPT}`;
    return { kind: 'wait', reason: 'ClusterAhead', message };
  }
  const unknown = strays.filter((stray) => !isSpent(stray));
  if (unknown.length === 0) return undefined;
  const message = `The cluster runs ${describeStrays(unknown)}, which the ledger does not hold. ${ADOPT}`;
  return { kind: 'wait', reason: 'UnknownGeneration', message };
}

/** What is missing before the ledger's step is live. Until then a lagging syncer could still apply an older one. */
export function awaitedSync(survey: Survey): Wait | undefined {
  const { sequence } = survey.state;
  const { anchorSequence } = survey.observation;
  const gaps = survey.workloads
    .filter(({ rendered }) => rendered)
    .flatMap((workload) => gapOf(workload, sequence) ?? []);
  if (anchorSequence !== sequence) {
    gaps.unshift(`the anchor ${anchorSequence === undefined ? 'does not exist' : `is at step ${anchorSequence}`}`);
  }
  if (gaps.length === 0) return undefined;
  const message = `Step ${sequence} is not live yet: ${gaps.join('; ')}. If this lasts, check that it was pushed and look for a sync error.`;
  return { kind: 'wait', reason: 'WaitingForSync', message };
}

/** Dropped workloads hold up no step, but the rollout is not done while they exist. */
export function awaitedPrune({ strays }: Survey): Wait | undefined {
  const left = strays.filter(({ workload }) => workload);
  if (left.length === 0) return undefined;
  const message = `The syncer has yet to prune ${describeStrays(left)}. If this lasts, turn pruning on.`;
  return { kind: 'wait', reason: 'WaitingForSync', message };
}

function gapOf(workload: Workload, sequence: number): string | undefined {
  const { live, entry, asked, replicas } = workload;
  const name = describeWorkload(workload);
  if (!live) return `${name} does not exist (admission may have refused it)`;
  if (live.sequence !== sequence) return `${name} is at step ${live.sequence}`;
  if (live.replicas !== asked)
    return `${name} was scaled to ${live.replicas} outside Git and needs a sync back to ${asked}`;
  if (live.guarded && !entry?.guarded) return `${name} still has its prune guard`;
  // A controller that rejects a workload never reports on it. With no pods at stake, that must not block the fix.
  if (!live.reconciled && replicas.length > 0) return `the controller of ${name} has not seen the change`;
  return undefined;
}

/** All that a dropped generation leaves until it is pruned. */
function isSpent({ workload, replicas }: ObservedRole): boolean {
  return replicas.length === 0 && (!workload || (workload.replicas === 0 && !workload.guarded));
}

function describeStrays(strays: readonly ObservedRole[]): string {
  return strays.map(({ role, generation }) => `${role} of ${generation}`).join(', ');
}
