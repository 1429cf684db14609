import { isDeepStrictEqual } from 'node:util';
import { fieldsOf, isFields } from '../base/records.js';
import { TYPE_LABEL } from '../kube/keys.js';
import { isWorkload } from '../kube/kinds.js';
import { namespacedName, type Manifest } from '../kube/manifest.js';
import { modelNameWarning } from '../plan/holds.js';
import { downtimeNotes } from '../plan/plan-graph.js';
import { roleFloor } from '../planner/goal.js';
import { holdMessage } from '../project/absence.js';
import type { ProjectGraph } from '../project/project.js';
import { rollerOf } from '../project/roller.js';
import { askedGoal } from '../project/rollout.js';
import type { ObjectPair } from './diff-objects.js';
import { rescalesOf, type GraphChange } from './graph-change.js';
import type { Callout, GraphPreview } from './report.js';

function runs(workload?: Manifest): boolean {
  return isFields(workload?.spec) && workload.spec.replicas !== 0;
}

/** Requests enter through frontends and EPPs. */
function isEntrance({ before }: ObjectPair): boolean {
  const type = before && isWorkload(before) && before.metadata.labels?.[TYPE_LABEL];
  return (type === 'frontend' || type === 'epp') && runs(before);
}

function recreates(workload?: Manifest): boolean {
  return fieldsOf(fieldsOf(workload?.spec).strategy).type === 'Recreate';
}

function keepsPods({ before, after }: ObjectPair): boolean {
  return isDeepStrictEqual(fieldsOf(before?.spec).template, fieldsOf(after?.spec).template);
}

/** Those whose pods all stop, with none to take their place at once. */
function closedEntrances(pairs: readonly ObjectPair[]): string[] {
  return pairs.filter(isEntrance).flatMap((pair) => {
    const { before, after, name } = pair;
    if (!runs(after)) return `${before?.kind} ${name} is ${after ? 'scaled to zero' : 'removed'} at once`;
    return recreates(after) && !keepsPods(pair) ? `${before?.kind} ${name} restarts with Recreate` : [];
  });
}

function entrancesTurnedToRecreate(pairs: readonly ObjectPair[]): string[] {
  return pairs
    .filter((pair) => isEntrance(pair) && keepsPods(pair) && recreates(pair.after) && !recreates(pair.before))
    .map(({ name }) => `${name} uses Recreate, which means downtime: its old pods stop before new ones start.`);
}

/** Such a change restarts nothing, and the one that pays for it will not show it. A rescale moves a floor as a matter of course. */
function loweredFloors({ before, after }: GraphChange): string[] {
  const [earlier = {}, later = {}] = [before, after].map(
    (side) => side?.graph.source && askedGoal(side.graph, side.outcome.project.config).roles,
  );
  return Object.entries(later).flatMap(([role, goal]) => {
    const was = earlier[role];
    if (!was || roleFloor(goal) >= roleFloor(was)) return [];
    if (roleFloor(goal) === 0) return downtimeNotes({ [role]: goal });
    return goal.replicas < was.replicas
      ? []
      : `The floor of ${role} falls from ${roleFloor(was)} to ${roleFloor(goal)}.`;
  });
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

export function calloutsOf(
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
  const renamed =
    graph && verdict === 'rollout' && (graph.ledger && plan ? plan.modelWarning : modelNameWarning(graph, baseline));
  if (renamed) add('model', 'stops serving a model name.', [renamed]);
  const closed = closedEntrances(pairs);
  if (closed.length > 0) add('downtime', 'stops taking requests where it takes them now.', closed);
  const lowered = [...(verdict === 'rollout' ? [] : loweredFloors(change)), ...entrancesTurnedToRecreate(pairs)];
  if (lowered.length > 0) add('floor', 'gives up capacity in later rollouts.', lowered);
  if (plan?.projection?.blocked) add('blocked', 'cannot finish its rollout.', [plan.projection.blocked.message]);
  const stuck = plan?.contentions.flatMap(({ isCertain, message }) => (isCertain ? message : [])) ?? [];
  if (stuck.length > 0) add('blocked', 'cannot surge.', stuck);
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
