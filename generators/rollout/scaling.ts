import { filterKeys, mapValues } from '../base/records.js';
import type { Config } from '../config/config.js';
import { RENDERED_REPLICAS_ANNOTATION } from '../kube/keys.js';
import { DEPLOYMENT, SCALING_ADAPTER } from '../kube/kinds.js';
import { namespacedName, type Manifest } from '../kube/manifest.js';
import { gpusOfRise, nextScale, type ScaleLimit } from '../policy/demand.js';
import { withFrontendCounts } from '../project/autoscaled-frontends.js';
import { autoscaledOf, withCounts, type RoleCounts } from '../project/autoscaling.js';
import type { ProjectGraph } from '../project/project.js';
import { restrained } from '../project/restraint.js';
import { resolveRollout } from '../project/rollout.js';
import { adapterWrite, findScale, type AdapterWrite } from './adapters.js';
import type { GraphAssessment } from './assess-graph.js';
import type { ClusterView } from './cluster-view.js';

/** This is also the format of `autoscaling` in `status -o json`. */
export interface ScaleStatus {
  readonly role: string;
  readonly adapter: string;
  readonly min: number;
  readonly max: number;
  /** N. */
  readonly replicas: number;
  /** The adapter's count. Absent while it is missing or cannot be read. */
  readonly asked?: number;
  readonly limitedBy?: ScaleLimit;
}

export interface Scaling {
  readonly roles: readonly ScaleStatus[];
  readonly writes: readonly AdapterWrite[];
  /** The GPUs that the new counts add. */
  readonly riseGpus?: number;
  /** When the cooldown ends, in epoch milliseconds, if a scale down waits for that. */
  readonly coolsAt?: number;
  /** The graph at the counts to commit, if any differs. */
  readonly rescaled?: ProjectGraph;
  /** For that commit: what changes, and who asked. */
  readonly summaries: readonly string[];
  readonly evidence: readonly string[];
}

/** Git cuts a commit's time to whole seconds. */
const COMMIT_ROUNDING_MS = 999;

function atCounts(graph: ProjectGraph, counts: RoleCounts): ProjectGraph {
  const { source, ledger } = graph;
  if (!source || !ledger) return graph;
  const state = { ...ledger.state, desired: { ...ledger.state.desired, ...counts } };
  return { ...graph, source: withCounts(source, counts), ledger: { ...ledger, state } };
}

/**
 * Follows the autoscaler's count, until the syncer has applied it and the autoscaler still manages the field. From then
 * on the two share it, and the syncer can let go. A count of 1 is the default, and so can go at once.
 */
function nextFrontendCount(name: string, rendered: number, objects: readonly Manifest[]): number | null {
  const live = findScale(objects, DEPLOYMENT.kind, name);
  if (!live) return rendered;
  if (live.replicas !== rendered) return live.scaler === undefined ? rendered : live.replicas;
  const isApplied = objects.some(
    ({ metadata }) => metadata.name === name && metadata.annotations?.[RENDERED_REPLICAS_ANNOTATION] === `${rendered}`,
  );
  return isApplied && (live.scaler !== undefined || rendered === 1) ? null : rendered;
}

function withFrontendsScaled(scaling: Scaling, asRecorded: ProjectGraph, objects: readonly Manifest[]): Scaling {
  const graph = scaling.rescaled ?? asRecorded;
  const before = graph.source?.frontendCounts ?? {};
  const after = mapValues(before, (count, name) => (count === null ? null : nextFrontendCount(name, count, objects)));
  const summaries = Object.entries(after)
    .filter(([name, count]) => count !== before[name])
    .map(([name, count]) =>
      count === null ? `leave ${name} to its autoscaler` : `${name}: ${before[name]} -> ${count}`,
    );
  if (!graph.source || summaries.length === 0) return scaling;
  const rescaled = { ...graph, source: withFrontendCounts(graph.source, after) };
  return { ...scaling, rescaled, summaries: [...scaling.summaries, ...summaries] };
}

function workerScaling(assessed: GraphAssessment, config: Config, view: ClusterView, now: number): Scaling {
  const { graph, objects, rollout, restraint, sequenceConfigMap: anchor } = assessed;
  const settings = autoscaledOf(graph.source, config);
  if (!settings || !anchor) return { roles: [], writes: [], summaries: [], evidence: [] };
  // After a rollback, last good may lack a role of the source.
  const scalable = filterKeys(settings.roles, (role) => role in rollout.goal.roles);
  const before = mapValues(scalable, (_role, name) => graph.source?.roles[name]?.replicas ?? 0);
  const adapters = mapValues(scalable, ({ adapter }) => findScale(objects, SCALING_ADAPTER.kind, adapter));
  const steppedAt = view.waitTimes?.get(namespacedName(graph))?.steppedAt ?? Infinity;
  const coolsAt = settings.cooldownSeconds > 0 ? steppedAt + COMMIT_ROUNDING_MS + settings.cooldownSeconds * 1000 : 0;
  const { counts, limits } = nextScale({
    settings,
    counts: before,
    asks: mapValues(adapters, (adapter) => adapter?.replicas),
    isCooling: now < coolsAt,
    steps: config.rollout?.steps,
    pool: restraint,
    rolloutAt(proposed) {
      const rescaled = atCounts(graph, proposed);
      return restrained(resolveRollout(rescaled, config), rescaled.ledger, { stance: restraint?.stance });
    },
  });
  const { min, max } = settings;
  const roles = Object.entries(scalable).map(([role, { adapter }]): ScaleStatus => {
    const [replicas = 0, asked] = [counts[role], adapters[role]?.replicas];
    return { role, adapter, min, max, replicas, asked, limitedBy: limits[role] };
  });
  const changed = roles.filter(({ role, replicas }) => replicas !== before[role]);
  const isReadable = !view.unreadable?.has(namespacedName(graph));
  return {
    roles,
    writes: Object.entries(isReadable ? scalable : {}).flatMap(
      (entry) => adapterWrite(graph, entry, before[entry[0]] ?? 0, objects, anchor) ?? [],
    ),
    riseGpus: gpusOfRise(rollout, before, counts),
    coolsAt: roles.some(({ limitedBy }) => limitedBy === 'cooldown') ? coolsAt : undefined,
    rescaled: changed.length > 0 ? atCounts(graph, counts) : undefined,
    summaries: changed.map(({ role, replicas }) => `${role}: ${before[role]} -> ${replicas}`),
    evidence: changed.map(({ role, adapter, asked, limitedBy }) => {
      const asker = adapters[role]?.scaler ?? 'an edit of the adapter';
      return `${asker} asked ${adapter} for ${asked}${limitedBy ? `, which ${limitedBy} limits` : ''}`;
    }),
  };
}

/** What the graph's autoscalers ask for. `assessed` is of the graph as it is recorded. */
export function scalingOf(assessed: GraphAssessment, view: ClusterView, now: number): Scaling {
  const { project, graph, objects } = assessed;
  return withFrontendsScaled(workerScaling(assessed, project.config, view, now), graph, objects);
}
