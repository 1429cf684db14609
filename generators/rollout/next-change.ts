import { isDeepStrictEqual } from 'node:util';
import { mapValues, unlessEmpty, withoutUndefined } from '../base/records.js';
import type { Custody, Ledger, RolloutState } from '../ledger/ledger.js';
import type { PolicyState } from '../ledger/policy-state.js';
import type { Decision, PlannerInput } from '../planner/decision.js';
import type { Observation } from '../planner/observation.js';
import {
  custodyAfter,
  isOnOtherCluster,
  isUnusedCopy,
  isWorthACommit,
  notingOutgoing,
  notingReplaced,
} from '../policy/custody.js';
import { decideInTrial, type TrialOutcome } from '../policy/decide-in-trial.js';
import { decideOnEvidence, isRefusal, type Surroundings } from '../policy/decide-on-evidence.js';
import type { TrialEvidence } from '../policy/judge.js';
import { standingPolicy } from '../policy/standing.js';
import { frontendSecretsOf } from '../project/frontends.js';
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

function describePolicy(before: PolicyState | undefined, after: PolicyState | undefined): string {
  const id = after?.lastGood?.generation;
  if (id !== undefined && id !== before?.lastGood?.generation) return `note that ${id} is last good`;
  return before?.candidate?.rejection && !after?.candidate
    ? 'note that the rejected workers have left the source'
    : 'note its rollout policy';
}

/** A graph that is held keeps its policy. Once one is drained, nothing of it is good to go back to. */
function decideWithPolicy(
  project: Project,
  graph: ProjectGraph,
  rollout: Rollout,
  observation: Observation,
  around: Surroundings,
  evidence: TrialEvidence,
): TrialOutcome {
  const decide = (input: PlannerInput): Decision =>
    decideOnEvidence(graph, { ...rollout, ...input }, input.observation, around);
  const input = { ...rollout, observation };
  if (rollout.isStandingBy)
    return { decision: decide(input), policy: standingPolicy(graph.ledger?.policy, rollout.goal) };
  if (!rollout.trial) {
    const [decision, policy] = [decide(input), graph.ledger?.policy];
    return { decision, policy: policy && decision.kind === 'step' ? { lastGood: null } : policy };
  }
  const outcome = decideInTrial(rollout.trial, input, evidence, decide);
  const needsSecrets = rollout.trial.settings.frontend === 'last';
  const frontendSecrets = needsSecrets ? unlessEmpty(frontendSecretsOf(graph, project.passthrough)) : undefined;
  return { ...outcome, policy: outcome.policy && withoutUndefined({ ...outcome.policy, frontendSecrets }) };
}

/** Changes that leave the sequence alone, since no count moves. */
function bookkeeping(
  project: Project,
  graph: ProjectGraph,
  rollout: Rollout,
  observation: Observation,
  custody: Custody | undefined,
  policy: PolicyState | undefined,
): LedgerChange | undefined {
  if (!graph.ledger) return undefined;
  if (isLedgerDisposable(project, graph, rollout.state)) {
    return { graph, action: 'cleanup', summary: 'drop the empty ledger', evidence: [] };
  }
  const ledger = ledgerWith(project, graph, rollout, withSeenWorkloads(rollout.state, observation), custody, policy);
  if (rollout.state.generations.length > 0 && isWorthACommit(graph, custody)) {
    return { graph, action: 'settle', summary: describeNews(graph.ledger.custody, custody), evidence: [], ledger };
  }
  if (!isDeepStrictEqual(policy, graph.ledger.policy)) {
    return { graph, action: 'settle', summary: describePolicy(graph.ledger.policy, policy), evidence: [], ledger };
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
  heard: TrialEvidence = project.config,
): { decision: Decision; change?: LedgerChange; isRuling?: boolean; holdEndsAt?: number } {
  const { decision, ruling, policy, holdEndsAt } = decideWithPolicy(
    project,
    graph,
    rollout,
    observation,
    around,
    heard,
  );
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
  const unstalled = custody && withoutUndefined({ ...custody, stall: undefined });
  if (ruling) {
    const { action, summary, evidence } = ruling;
    const ledger = ledgerWith(project, graph, rollout, rollout.state, unstalled, policy);
    return { decision, holdEndsAt, isRuling: true, change: { graph, action, summary, evidence, ledger } };
  }
  if (decision.kind !== 'step')
    return { decision, holdEndsAt, change: bookkeeping(project, graph, rollout, observation, custody, policy) };
  const { state, summary, evidence } = decision;
  const noted = project.config.rollout ? unstalled : notingOutgoing(unstalled, graph, state, rollout.goal.generation);
  const ledger = isLedgerDisposable(project, graph, state)
    ? undefined
    : ledgerWith(project, graph, rollout, state, notingReplaced(noted, graph, state), policy);
  return { decision, change: { graph, action: state.phase, summary, evidence, ledger } };
}
