import { isDeepStrictEqual } from 'node:util';
import type { Diagnostic } from '../base/diagnostics.js';
import { isFields } from '../base/records.js';
import { ROLE_ANNOTATION, TYPE_LABEL } from '../kube/keys.js';
import { isWorkload } from '../kube/kinds.js';
import { isGraphDocument, namespacedName, type Manifest, type ObjectName } from '../kube/manifest.js';
import { fieldChanges, type FieldChange } from '../plan/changes.js';
import { modelNameWarning } from '../plan/holds.js';
import { downtimeNotes, planGraph, refusalFaults, type RolloutPlan, type Verdict } from '../plan/plan-graph.js';
import { holdMessage } from '../project/absence.js';
import { desiredGenerationId } from '../project/desired-generation.js';
import type { ProjectGraph } from '../project/project.js';
import { rollerOf } from '../project/roller.js';
import { resolveGoal } from '../project/rollout.js';
import { changedPairs, diffOf, type ObjectPair } from './diff-objects.js';
import type { EndState } from './end-state.js';
import type { Callout, GraphPreview } from './report.js';
import { Secrets } from './secrets.js';

/** A graph on one side of the change. */
export interface GraphSide {
  readonly graph: ProjectGraph;
  readonly outcome: EndState;
}

export interface GraphChange extends ObjectName {
  readonly folder: string;
  readonly before?: GraphSide;
  readonly after?: GraphSide;
  /** The base could not be read, so the ledger alone says what is running. */
  readonly baseBroken: boolean;
  /** The change deletes its ledger, which `after` still has. */
  readonly losesLedger: boolean;
}

const UNDER_WAY = 'An earlier change is still rolling out, and carries on.';
const OTHERS_RESTART = 'Frontends and other components that are not workers follow the source at once.';

function rescalesOf({ before, after }: GraphChange): FieldChange[] {
  return Object.entries(after?.graph.source?.roles ?? {}).flatMap(([role, { replicas }]) => {
    const earlier = before?.graph.source?.roles[role]?.replicas;
    return earlier === undefined ? [] : fieldChanges(earlier, replicas, [role, 'replicas']);
  });
}

function previewVerdict(change: GraphChange, plan: RolloutPlan | undefined): Verdict {
  const [before, after] = [change.before?.graph, change.after?.graph];
  if (change.baseBroken && plan) return plan.verdict;
  if (!after?.source) return plan?.verdict === 'held' ? 'held' : 'remove';
  if (!before?.source) return before?.ledger?.generations.length && plan ? plan.verdict : 'install';
  // The ledger decides, since a change that `advance` never took up can be reverted for nothing.
  if (before.source.fingerprint !== after.source.fingerprint) return before.ledger && plan ? plan.verdict : 'rollout';
  return rescalesOf(change).length > 0 ? 'rescale' : 'unchanged';
}

function causesOf(change: GraphChange, verdict: Verdict, predecessor: unknown, secrets: Secrets): FieldChange[] {
  const source = change.after?.graph.source;
  if (verdict === 'rescale') return rescalesOf(change);
  if (verdict !== 'rollout' || !source || !predecessor) return [];
  return [...fieldChanges(secrets.hide(predecessor), secrets.hide(source.workerSource)), ...rescalesOf(change)];
}

function restartsOthers({ before, after }: ObjectPair): boolean {
  if (!before || before.metadata.annotations?.[ROLE_ANNOTATION] !== undefined) return false;
  if (!after) return isWorkload(before);
  const runsPods = isGraphDocument(after) || isWorkload(after);
  return runsPods && fieldChanges(before.spec, after.spec).some(({ field }) => !/(^|\.)replicas$/.test(field));
}

/** The frontends and EPPs that stop with no successor of the same kind and name. Requests enter through them. */
function closedEntrances(pairs: readonly ObjectPair[]): string[] {
  const runs = (workload?: Manifest): boolean => isFields(workload?.spec) && workload.spec.replicas !== 0;
  return pairs.flatMap(({ before, after, name }) => {
    const type = before && isWorkload(before) && before.metadata.labels?.[TYPE_LABEL];
    if ((type !== 'frontend' && type !== 'epp') || !runs(before) || runs(after)) return [];
    return [`${before?.kind} ${name} is ${after ? 'scaled to zero' : 'removed'} at once`];
  });
}

function goalChanged({ before, after }: GraphChange): boolean {
  const goalAt = (side?: GraphSide): unknown => side && resolveGoal(side.graph, side.outcome.project.config);
  return !isDeepStrictEqual(goalAt(before), goalAt(after));
}

function isRangeChanged({ before, after }: GraphChange): boolean {
  return !isDeepStrictEqual(before?.outcome.project.config.autoscaling, after?.outcome.project.config.autoscaling);
}

/** What the graph is compared with: the base's source, or else the generation that the ledger would replace. */
function findBaseline(
  change: GraphChange,
  plan?: RolloutPlan,
): { id: string; source: unknown; objects: Manifest[] } | undefined {
  const { before, after } = change;
  const id = before && desiredGenerationId(before.graph);
  if (id)
    return {
      id,
      source: before.graph.source?.workerSource,
      objects: before.outcome.owned.get(namespacedName(change)) ?? [],
    };
  const frozen = after?.graph.ledger?.generations.find((other) => other.id === (plan?.predecessor ?? plan?.generation));
  return frozen && { id: frozen.id, source: frozen.source, objects: [] };
}

function absenceMessage({ after, losesLedger, ...graph }: GraphChange): string {
  const absence = after?.graph.absence;
  if (losesLedger && after)
    return 'leaves the source with its ledger, so nothing drains it: its workers are left running. Keep the ledger.';
  if (!absence) return 'leaves the source, and Wavegate will not drain it: the syncer deletes or abandons its objects.';
  if (absence.kind === 'held') return `is held. ${holdMessage(graph, absence)}`;
  const when = absence.kind === 'replaced' ? ` once ${absence.by.join(' and ')} serves` : '';
  return `leaves the source. Its workers are drained${when}, and then all its objects are deleted.`;
}

/** `init` records workloads that nothing has seen yet, and `adopt` those that run. */
function wasAdopted({ ledger }: ProjectGraph): boolean {
  return (
    ledger?.state.generations.some(({ roles }) => Object.values(roles).some(({ neverSeen }) => !neverSeen)) ?? false
  );
}

function calloutsOf(
  change: GraphChange,
  { verdict, plan }: GraphPreview,
  pairs: readonly ObjectPair[],
  baseline: unknown,
): Callout[] {
  const callouts: Callout[] = [];
  function add(kind: Callout['kind'], message: string, details: readonly string[] = []): void {
    callouts.push({ kind, subject: namespacedName(change), message, details });
  }
  const graph = change.after?.graph;
  const rolledHere = graph !== undefined && !rollerOf(graph).delegate;
  if (verdict === 'remove' || verdict === 'held') {
    add(verdict === 'held' ? 'held' : 'removed', absenceMessage(change));
    return callouts;
  }
  const optOuts = verdict === 'rollout' && plan ? downtimeNotes(plan.roles) : [];
  const toZero = rescalesOf(change).flatMap(({ field, after }) => (after === 0 ? field : []));
  if (plan?.projection?.downtime) add('downtime', 'serves nothing for a time.', optOuts);
  else if (optOuts.length > 0) add('downtime', 'may serve nothing for a time.', optOuts);
  else if (toZero.length > 0) add('downtime', 'is scaled to zero.', toZero);
  const renamed = graph && verdict === 'rollout' && modelNameWarning(graph, baseline, plan?.routable);
  if (renamed) add('model', 'stops serving a model name.', [renamed]);
  const closed = closedEntrances(pairs);
  if (closed.length > 0) add('downtime', 'stops taking requests where it takes them now.', closed);
  if (plan?.projection?.blocked) add('blocked', 'cannot finish its rollout.', [plan.projection.blocked.message]);
  if (rolledHere && change.before?.graph.source?.target === 'operator' && !wasAdopted(graph)) {
    add(
      'downtime',
      "leaves Dynamo's operator, so the syncer prunes its DGD and its workers. Run `wavegate adopt --detach` first.",
    );
  } else if (rolledHere && verdict === 'rollout' && !change.baseBroken && !change.before?.graph.ledger) {
    add('downtime', 'has no ledger on the base, so all its workers start anew at once. Merge `wavegate init` first.');
  } else if (rolledHere && !graph.ledger) {
    add(
      'unrecorded',
      'has no ledger. Until `wavegate init` or `advance` records it, an edit restarts all its workers at once.',
    );
  }
  return callouts;
}

/** Undefined for a graph that had left the source before this change, unless the change ends its hold. */
export function compareGraph(
  change: GraphChange,
  secrets: Secrets,
): { preview: GraphPreview; callouts: Callout[]; refusals: Diagnostic[] } | undefined {
  const { folder, namespace, name, before, after, baseBroken } = change;
  const [wasHeld, isHeld] = [before, after].map((side) => side?.graph.absence?.kind === 'held');
  const isNews = before ? wasHeld && after && !isHeld : isHeld;
  if (!before?.graph.source && !after?.graph.source && !baseBroken && !isNews) return undefined;
  const isAbandoned = change.losesLedger && !after?.graph.source;
  const plan = after && !isAbandoned ? planGraph(after.outcome.project, after.graph) : undefined;
  const verdict = previewVerdict(change, plan);
  const predecessor = findBaseline(change, plan);
  const generation = plan?.generation ?? null;
  const isReplaced = predecessor !== undefined && generation !== null && predecessor.id !== generation;
  const ids = isReplaced ? { before: predecessor.id, after: generation } : undefined;
  const pairs =
    baseBroken || verdict === 'held'
      ? []
      : changedPairs(predecessor?.objects ?? [], after?.outcome.owned.get(namespacedName(change)) ?? [], ids);
  const hasSteps = verdict !== 'install' && (plan?.projection?.steps.length ?? 0) > 0;
  const othersRestart = pairs.some(restartsOthers);
  const preview: GraphPreview = {
    folder,
    namespace,
    name,
    verdict,
    generation,
    predecessor: isReplaced || verdict === 'remove' ? predecessor?.id : undefined,
    causes: causesOf(change, verdict, predecessor?.source, secrets),
    restartsOthers: othersRestart,
    plan: plan && hasSteps && goalChanged(change) ? withoutCauses(plan) : undefined,
    autoscaling: verdict !== 'unchanged' || isRangeChanged(change) ? plan?.autoscaling : undefined,
    notes: [
      ...(verdict !== 'rollout' && plan?.verdict === 'rollout' && before?.graph.ledger ? [UNDER_WAY] : []),
      ...((verdict === 'unchanged' && !isRangeChanged(change)) || verdict === 'held' ? [] : (plan?.notes ?? [])),
      ...(verdict !== 'rollout' && othersRestart ? [OTHERS_RESTART] : []),
    ],
    diffs: pairs.flatMap((pair) => diffOf(pair, secrets)),
  };
  const refusals = after ? refusalFaults(after.graph, plan?.refusal) : [];
  return { preview, callouts: calloutsOf(change, preview, pairs, predecessor?.source), refusals };
}

/** They are the only part of a plan that holds the user's values, and a preview has its own, with secrets hidden. */
function withoutCauses({ causes, ...plan }: RolloutPlan): GraphPreview['plan'] {
  return plan;
}
