import { isEmpty } from '../base/records.js';
import { namespacedName } from '../kube/manifest.js';
import type { Decision, Wait, WaitReason } from '../planner/decision.js';
import type { Observation } from '../planner/observation.js';
import { hasReplicas, holdMessage } from '../project/absence.js';
import type { ProjectGraph } from '../project/project.js';
import { rollerOf } from '../project/roller.js';
import { isAtRest, type Rollout } from '../project/rollout.js';
import { copyRefusal, isOnOtherCluster, OTHER_CLUSTER, type Sighting } from './custody.js';
import { gatheringWait } from './gather.js';

/** What only the reader of the cluster and of the other graphs can tell. */
export interface Surroundings extends Sighting {
  /** A syncer on this cluster is pointed at the folder, and fails to apply it. */
  readonly syncerFails: boolean;
  /** Whether another graph of the folder, by `namespace/name`, serves in full. */
  serves(key: string): boolean;
}

const MISMATCHES = new Set<WaitReason>([
  'ClusterAhead',
  'UnknownGeneration',
  'WrongCluster',
  'CopiedLedger',
  'Unreadable',
]);

const OTHER_REFUSALS = new Set<WaitReason>(['BudgetTooSmall', 'SourceMissing', 'PoolTooSmall', 'FleetBroken']);

/** Whether the ledger fails to describe the cluster, so that nothing rendered from it is safe to apply. */
export function isMismatch(decision: Decision): boolean {
  return decision.kind === 'wait' && MISMATCHES.has(decision.reason);
}

/** Whether only a person can end this wait. */
export function isRefusal(decision: Decision): boolean {
  return isMismatch(decision) || (decision.kind === 'wait' && OTHER_REFUSALS.has(decision.reason));
}

/** A ledger at rest may be installed on any cluster, as after a disaster. It is stepped only on its own. */
function otherClusterRefusal(rollout: Rollout, { liveSequence }: Observation, planned: Decision): Wait | undefined {
  const isInstalling =
    planned.kind !== 'step' &&
    !isMismatch(planned) &&
    (liveSequence ?? rollout.state.sequence) === rollout.state.sequence;
  return isInstalling && isAtRest(rollout)
    ? undefined
    : { kind: 'wait', reason: 'WrongCluster', message: OTHER_CLUSTER };
}

/** Finding nothing of a graph may mean that admission refused all of it, or that this is not its cluster. */
function unseenGraphRefusal(
  { state }: Rollout,
  { liveSequence, roles }: Observation,
  planned: Decision,
): Wait | undefined {
  const hasWorkloads = state.sequence > 0 && state.generations.some((generation) => !isEmpty(generation.roles));
  if (planned.kind !== 'step' || !hasWorkloads || liveSequence !== undefined || roles.length > 0) return undefined;
  const message =
    'This cluster has nothing of it, so nothing is taken back. Check the context, and that a syncer applies this folder. If it has never run anywhere, delete its ledger and run "wavegate init" again.';
  return { kind: 'wait', reason: 'WrongCluster', message };
}

function absenceWait(graph: ProjectGraph, { state }: Rollout, { serves }: Surroundings): Wait | undefined {
  const { absence } = graph;
  if (absence?.kind === 'held') return { kind: 'wait', reason: 'SourceMissing', message: holdMessage(graph, absence) };
  const awaited = absence?.kind === 'replaced' && hasReplicas(state) ? absence.by.filter((key) => !serves(key)) : [];
  if (awaited.length === 0) return undefined;
  const message = `It is drained once ${awaited.join(' and ')}, which replaces it, serves. To drain it now, run \`wavegate retire --graph ${namespacedName(graph)}\`.`;
  return { kind: 'wait', reason: 'AwaitingSuccessor', message };
}

/** The planner's decision, unless the evidence for acting on it is lacking. */
export function decideOnEvidence(
  graph: ProjectGraph,
  rollout: Rollout,
  observation: Observation,
  around: Surroundings,
): Decision {
  const planned = rollerOf(graph).decide({ ...rollout, observation });
  return (
    copyRefusal(graph, around) ??
    (isOnOtherCluster(graph, around.uids) ? otherClusterRefusal(rollout, observation, planned) : undefined) ??
    (isMismatch(planned) ? planned : absenceWait(graph, rollout, around)) ??
    (around.syncerFails ? undefined : unseenGraphRefusal(rollout, observation, planned)) ??
    gatheringWait(rollout, observation, planned) ??
    planned
  );
}
