import { mapValues } from '../base/records.js';
import type { Config } from '../config/config.js';
import { nextUpgrade } from '../planner/budget-check.js';
import { projectRollout, type ProjectionInput } from '../planner/projection.js';
import { autoscaledOf, withCounts, type RoleCounts } from '../project/autoscaling.js';
import type { ProjectGraph } from '../project/project.js';
import { resolveRollout } from '../project/rollout.js';
import { nextScale } from './demand.js';

export interface Peak {
  /** The highest counts that `max` and `gpuBudget` allow. */
  readonly counts: RoleCounts;
  readonly gpus: number;
}

/** Status asks at every pod's event, none of which changes the answer. */
const peaks = new WeakMap<ProjectGraph, Peak>();

/** What a rollout of an autoscaled graph takes when its autoscalers ask for all that they may. */
export function peakAtMax(graph: ProjectGraph, config: Config): Peak | undefined {
  const { source } = graph;
  const settings = autoscaledOf(source, config);
  if (!source || !settings || peaks.has(graph)) return peaks.get(graph);
  const steps = config.rollout?.steps;
  const { goal, shapes } = resolveRollout({ ...graph, ledger: undefined }, config);
  const rolloutAt = (counts: RoleCounts): ProjectionInput =>
    nextUpgrade({ ...goal, roles: withCounts(source, counts).roles }, shapes[goal.generation ?? ''] ?? {}, steps);
  const [least, asks] = [mapValues(settings.roles, () => settings.min), mapValues(settings.roles, () => settings.max)];
  const { counts } = nextScale({ settings, counts: least, asks, isCooling: false, steps, rolloutAt });
  const peak = { counts, gpus: projectRollout(rolloutAt(counts)).peakGpus };
  peaks.set(graph, peak);
  return peak;
}
