import { isDeepStrictEqual } from 'node:util';
import { asStored } from '../base/records.js';
import type { Custody } from '../ledger/custody.js';
import type { Ledger } from '../ledger/ledger.js';
import type { RolloutState } from '../ledger/state.js';
import type { Project, ProjectGraph } from './project.js';
import { rollerOf } from './roller.js';
import { resolveRollout, type Rollout } from './rollout.js';

/** The ledger that records `state`. */
export function ledgerWith(
  project: Project,
  graph: ProjectGraph,
  rollout: Rollout,
  state: RolloutState,
  custody?: Custody,
): Ledger {
  const generations = state.generations.flatMap(({ id }) => rollout.generations.filter((frozen) => frozen.id === id));
  const shared = rollerOf(graph).sharedToRecord(project, graph, generations, custody);
  return { namespace: graph.namespace, name: graph.name, state, generations, shared, ...(custody && { custody }) };
}

/**
 * Whether a removed graph's empty ledger can go. The last one in a folder stays, and renders its anchor:
 * an empty folder is an error, and Argo CD would refuse to prune everything.
 */
export function isLedgerDisposable(project: Project, graph: ProjectGraph, state: RolloutState): boolean {
  if (graph.source || state.generations.length > 0) return false;
  return project.passthrough.length > 0 || project.graphs.some(({ source }) => source);
}

export function sameShared(left: Ledger, right: Ledger): boolean {
  return isDeepStrictEqual(asStored(left.shared), asStored(right.shared));
}

/** The ledger that records a first install as it stands. */
export function firstLedger(project: Project, graph: ProjectGraph): Ledger {
  const rollout = resolveRollout(graph, project.config);
  return ledgerWith(project, graph, rollout, { ...rollout.state, sequence: 1 });
}
