import { namespacedName } from '../kube/object-name.js';
import type { Custody } from '../ledger/custody.js';
import type { Ledger } from '../ledger/ledger.js';
import type { RolloutState } from '../ledger/state.js';
import { decide } from '../planner/decide.js';
import type { Decision, Wait, WaitReason } from '../planner/decision.js';
import type { Observation } from '../planner/observation.js';
import {
  copyRefusal,
  custodyAfter,
  isOnOtherCluster,
  isUnusedCopy,
  isWorthACommit,
  OTHER_CLUSTER,
  type Sighting,
} from '../policy/custody.js';
import { hasReplicas, holdMessage } from '../project/absence.js';
import type { Project, ProjectGraph } from '../project/project.js';
import { isLedgerDisposable, ledgerWith, sameShared } from '../project/record.js';
import { isOperatorManaged, isRecorded, type Rollout } from '../project/rollout.js';

/** One graph's part of a commit. */
export interface LedgerChange {
  readonly graph: ProjectGraph;
  /** A phase, or what else the commit does, in a word. */
  readonly action: string;
  readonly summary: string;
  readonly evidence: readonly string[];
  /** Absent if the ledger is to be deleted. */
  readonly ledger?: Ledger;
}

export interface Outcome {
  readonly rollout: Rollout;
  readonly decision: Decision;
  readonly change?: LedgerChange;
}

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

/** Whether the ledger fails to describe the cluster, so that nothing rendered from it is safe to apply. */
export function isMismatch(decision: Decision): boolean {
  return decision.kind === 'wait' && MISMATCHES.has(decision.reason);
}

/** Whether only a person can end this wait. */
export function isRefusal(decision: Decision): boolean {
  return (
    isMismatch(decision) ||
    (decision.kind === 'wait' && (decision.reason === 'BudgetTooSmall' || decision.reason === 'SourceMissing'))
  );
}

/** The operator does the rolling. The ledger only notes the latest generation, to explain the next change by. */
function decideForOperator(graph: ProjectGraph, { state, goal }: Rollout): Decision {
  if (isRecorded(graph) || graph.absence?.kind === 'held') return { kind: 'done' };
  const generations = goal.generation ? [{ id: goal.generation, roles: {} }] : [];
  return {
    kind: 'step',
    state: { ...state, sequence: state.sequence + 1, phase: 'settle', generations },
    summary: goal.generation
      ? `record ${goal.generation}, which Dynamo's operator rolls`
      : 'the DGD has left the source',
    evidence: [],
  };
}

function isAtRest({ state, goal }: Rollout): boolean {
  return state.generations.every(
    ({ id, roles }) =>
      id === goal.generation &&
      Object.entries(goal.roles).every(([role, { replicas }]) => roles[role]?.replicas === replicas),
  );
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
  if (planned.kind !== 'step' || state.sequence === 0 || liveSequence !== undefined || roles.length > 0)
    return undefined;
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
function decideOnEvidence(
  graph: ProjectGraph,
  rollout: Rollout,
  observation: Observation,
  around: Surroundings,
): Decision {
  const isOperators = isOperatorManaged(graph);
  const planned = isOperators ? decideForOperator(graph, rollout) : decide({ ...rollout, observation });
  return (
    copyRefusal(graph, around) ??
    (isOnOtherCluster(graph, around.uids) ? otherClusterRefusal(rollout, observation, planned) : undefined) ??
    (isMismatch(planned) ? planned : absenceWait(graph, rollout, around)) ??
    (isOperators || around.syncerFails ? undefined : unseenGraphRefusal(rollout, observation, planned)) ??
    planned
  );
}

/** A workload that has been seen can no longer be withdrawn, by any release. */
function withSeenWorkloads(state: RolloutState, { roles: seen }: Observation): RolloutState {
  const generations = state.generations.map(({ id, roles }) => {
    const entries = Object.entries(roles).map(([name, { neverSeen, ...entry }]) => {
      const isSeen = seen.some(({ generation, role, workload }) => generation === id && role === name && workload);
      return [name, { ...entry, ...(neverSeen && !isSeen && { neverSeen }) }];
    });
    return { id, roles: Object.fromEntries(entries) };
  });
  return { ...state, generations };
}

function describeNews(before: Custody | undefined, { removal, folder }: Custody = {}): string {
  if (removal?.kind === 'replaced') return `note that ${removal.by.join(' and ')} replaces it`;
  if (removal?.kind !== before?.removal?.kind) return `note that it is ${removal?.kind ?? 'back in the source'}`;
  return before?.folder === undefined || before.folder === folder
    ? 'note the cluster that it runs on'
    : 'note its new folder';
}

/** Changes that leave the sequence alone, since no count moves. */
function bookkeeping(
  project: Project,
  graph: ProjectGraph,
  rollout: Rollout,
  observation: Observation,
  custody: Custody | undefined,
): LedgerChange | undefined {
  if (!graph.ledger) return undefined;
  if (isLedgerDisposable(project, graph, rollout.state)) {
    return { graph, action: 'cleanup', summary: 'drop the empty ledger', evidence: [] };
  }
  const ledger = ledgerWith(project, graph, rollout, withSeenWorkloads(rollout.state, observation), custody);
  if (rollout.state.generations.length > 0 && isWorthACommit(graph, custody)) {
    return { graph, action: 'settle', summary: describeNews(graph.ledger.custody, custody), evidence: [], ledger };
  }
  if (sameShared(ledger, graph.ledger)) return undefined;
  return { graph, action: 'settle', summary: 'record its frontends and shared objects', evidence: [], ledger };
}

/** What the planner makes of an observation, and the change to the ledger that follows from it, if any. */
export function nextChange(
  project: Project,
  graph: ProjectGraph,
  rollout: Rollout,
  observation: Observation,
  around: Surroundings,
): Outcome {
  const decision = decideOnEvidence(graph, rollout, observation, around);
  if (isUnusedCopy(graph, around.uids) && project.graphs.some(({ source }) => source)) {
    const summary = `drop the ledger that was copied from ${graph.provenance?.copyOf}`;
    return { rollout, decision, change: { graph, action: 'cleanup', summary, evidence: [] } };
  }
  if (isRefusal(decision) || isOnOtherCluster(graph, around.uids)) return { rollout, decision };
  const isSyncing = decision.kind === 'wait' && decision.reason === 'WaitingForSync';
  const custody = custodyAfter(graph, around, observation.liveSequence === rollout.state.sequence && !isSyncing);
  if (decision.kind !== 'step')
    return { rollout, decision, change: bookkeeping(project, graph, rollout, observation, custody) };
  const { state, summary, evidence } = decision;
  const ledger = isLedgerDisposable(project, graph, state)
    ? undefined
    : ledgerWith(project, graph, rollout, state, custody);
  return { rollout, decision, change: { graph, action: state.phase, summary, evidence, ledger } };
}
