import { isDeepStrictEqual } from 'node:util';
import { sum } from '../base/arithmetic.js';
import type { Diagnostic } from '../base/diagnostics.js';
import { ROLE_ANNOTATION } from '../kube/keys.js';
import { isWorkload } from '../kube/kinds.js';
import { isGraphDocument, namespacedName, type Manifest } from '../kube/manifest.js';
import { fieldChanges, type FieldChange } from '../plan/changes.js';
import { gpuRestartNote, gpuRestartsBetween, gpuRestartsOf, type GpuRestarts } from '../plan/gpu-restarts.js';
import { planGraph, refusalFaults, withGpuRestarts, type RolloutPlan, type Verdict } from '../plan/plan-graph.js';
import { desiredGenerationId } from '../project/desired-generation.js';
import { resolveGoal, resolveRollout } from '../project/rollout.js';
import { changedPairs, diffOf, type ObjectPair } from './diff-objects.js';
import { calloutsOf } from './graph-callouts.js';
import { rescalesOf, type GraphChange, type GraphSide } from './graph-change.js';
import type { Callout, GraphPreview } from './report.js';
import { Secrets } from './secrets.js';

const UNDER_WAY = 'An earlier change is still rolling out, and carries on.';
const OTHERS_RESTART = 'Frontends and other components that are not workers follow the source at once.';

function previewVerdict(change: GraphChange, plan: RolloutPlan | undefined): Verdict {
  const [before, after] = [change.before?.graph, change.after?.graph];
  if (change.baseBroken && plan) return plan.workersVerdict;
  if (!after?.source) return plan?.verdict === 'held' ? 'held' : 'remove';
  if (!before?.source) return before?.ledger?.generations.length && plan ? plan.workersVerdict : 'install';
  // The ledger decides, since a change that `advance` never took up can be reverted for nothing.
  if (before.source.fingerprint !== after.source.fingerprint)
    return before.ledger && plan ? plan.workersVerdict : 'rollout';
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

function gpuRestartsIn({ before, after, baseBroken, ...graph }: GraphChange): GpuRestarts {
  if (baseBroken && after) return gpuRestartsOf(after.graph);
  const [earlier, later] = [before, after].map((side) => side?.outcome.owned.get(namespacedName(graph)));
  return earlier && later ? gpuRestartsBetween(earlier, later) : gpuRestartsBetween([], []);
}

function goalChanged({ before, after }: GraphChange): boolean {
  const goalAt = (side?: GraphSide): unknown => side && resolveGoal(side.graph, side.outcome.project.config);
  return !isDeepStrictEqual(goalAt(before), goalAt(after));
}

function isRangeChanged({ before, after }: GraphChange): boolean {
  return !isDeepStrictEqual(before?.outcome.project.config.autoscaling, after?.outcome.project.config.autoscaling);
}

/** Undefined where Wavegate renders no worker itself. */
function gpusOfInstall({ graph, outcome }: GraphSide): number | undefined {
  const { goal, shapes } = resolveRollout(graph, outcome.project.config);
  const roles = Object.entries(shapes[goal.generation ?? ''] ?? {});
  return roles.length > 0 ? sum(roles, ([role, { gpus }]) => gpus * (goal.roles[role]?.replicas ?? 0)) : undefined;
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
  const inPlace = gpuRestartsIn(change);
  const gpuRestarts = Object.keys(inPlace.before);
  const shownPlan = plan && hasSteps && goalChanged(change) ? withoutCauses(plan) : undefined;
  const preview: GraphPreview = {
    folder,
    namespace,
    name,
    verdict: withGpuRestarts(verdict, gpuRestarts),
    generation,
    predecessor: isReplaced || verdict === 'remove' ? predecessor?.id : undefined,
    causes: [
      ...causesOf(change, verdict, predecessor?.source, secrets),
      ...secrets.changes({ components: inPlace.before }, { components: inPlace.after }),
    ],
    restartsOthers: othersRestart,
    plan: shownPlan,
    peakGpus: verdict === 'install' && after ? gpusOfInstall(after) : shownPlan?.projection?.peakGpus,
    refusal: plan?.refusal,
    autoscaling: verdict !== 'unchanged' || isRangeChanged(change) ? plan?.autoscaling : undefined,
    notes: [
      ...new Set([
        ...gpuRestarts.map(gpuRestartNote),
        ...(verdict !== 'rollout' && plan?.workersVerdict === 'rollout' && before?.graph.ledger ? [UNDER_WAY] : []),
        ...((verdict === 'unchanged' && !isRangeChanged(change)) || verdict === 'held' ? [] : (plan?.notes ?? [])),
        ...(verdict !== 'rollout' && othersRestart ? [OTHERS_RESTART] : []),
      ]),
    ],
    diffs: pairs.flatMap((pair) => diffOf(pair, secrets)),
  };
  const refusals = after ? refusalFaults(after.graph, plan?.refusal) : [];
  return { preview, callouts: calloutsOf(change, { ...preview, verdict }, pairs, predecessor?.source), refusals };
}

/** They are the only part of a plan that holds the user's values, and a preview has its own, with secrets hidden. */
function withoutCauses({ causes, ...plan }: RolloutPlan): GraphPreview['plan'] {
  return plan;
}
