import { mapValues, withoutUndefined } from '../base/records.js';
import type { Custody, Ledger, RolloutState } from '../ledger/ledger.js';
import type { Decision } from '../planner/decision.js';
import type { Observation } from '../planner/observation.js';
import { custodyAfter, isOnOtherCluster, isUnusedCopy, isWorthACommit } from '../policy/custody.js';
import { decideOnEvidence, isRefusal, type Surroundings } from '../policy/decide-on-evidence.js';
import type { Project, ProjectGraph } from '../project/project.js';
import { isLedgerDisposable, ledgerWith, sameShared, type Rollout } from '../project/rollout.js';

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

export interface ProjectChange extends LedgerChange {
  /** The path of the graph's project. */
  readonly path: string;
}

/** A workload that has been seen can no longer be withdrawn, by any release. */
function withSeenWorkloads(state: RolloutState, { roles: seen }: Observation): RolloutState {
  const generations = state.generations.map(({ id, roles }) => ({
    id,
    roles: mapValues(roles, ({ neverSeen, ...entry }, name) => {
      const isSeen = seen.some(({ generation, role, workload }) => generation === id && role === name && workload);
      return { ...entry, ...(neverSeen && !isSeen && { neverSeen }) };
    }),
  }));
  return { ...state, generations };
}

function describeNews(before: Custody | undefined, { removal, folder, hasSettings }: Custody = {}): string {
  if (removal?.kind === 'replaced') return `note that ${removal.by.join(' and ')} replaces it`;
  if (removal?.kind !== before?.removal?.kind) return `note that it is ${removal?.kind ?? 'back in the source'}`;
  if (before?.folder !== undefined && before.hasSettings !== hasSettings) return 'note that its folder has settings';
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
): { decision: Decision; change?: LedgerChange } {
  const decision = decideOnEvidence(graph, rollout, observation, around);
  if (isUnusedCopy(graph, around.uids) && project.graphs.some(({ source }) => source)) {
    const summary = `drop the ledger that was copied from ${graph.provenance?.copyOf}`;
    return { decision, change: { graph, action: 'cleanup', summary, evidence: [] } };
  }
  if (isRefusal(decision) || isOnOtherCluster(graph, around.uids)) return { decision };
  const isSyncing = decision.kind === 'wait' && decision.reason === 'WaitingForSync';
  const custody = custodyAfter(
    project,
    graph,
    around,
    observation.liveSequence === rollout.state.sequence && !isSyncing,
  );
  if (decision.kind !== 'step') return { decision, change: bookkeeping(project, graph, rollout, observation, custody) };
  const { state, summary, evidence } = decision;
  const ledger = isLedgerDisposable(project, graph, state)
    ? undefined
    : ledgerWith(project, graph, rollout, state, custody && withoutUndefined({ ...custody, stall: undefined }));
  return { decision, change: { graph, action: state.phase, summary, evidence, ledger } };
}
