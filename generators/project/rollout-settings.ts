import type { Report } from '../base/diagnostics.js';
import type { RolloutConfig } from '../config/rollout-config.js';
import { flagValues } from '../graph/launch-flags.js';
import { workersOf, type Component, type Graph } from '../graph/model.js';
import { isStockEngine } from '../graph/sidecar-mode.js';
import { canaryCount } from '../planner/goal.js';

/** What a worker lacks for its engine to publish metrics. A variable may come from elsewhere, and a flag from a file. */
function metricsRemedy({ spec }: Component): string | undefined {
  if (isStockEngine(spec)) return "a sidecar does not pass on its engine's, so use a prometheus check on them";
  const { backend, main } = spec;
  const has = (...flags: string[]): boolean => flags.some((flag) => flagValues(main, flag));
  const variables = Object.keys(main.env ?? {});
  if (backend === 'vllm') return has('--disable-log-stats') ? 'remove --disable-log-stats' : undefined;
  // With no model among the flags, they are in a script that cannot be seen from here.
  if (!has('--model', '--model-path') || has('--config')) return undefined;
  if (backend === 'sglang') return has('--enable-metrics') ? undefined : 'add --enable-metrics';
  const mayPublish =
    has('--publish-metrics', '--publish-events-and-metrics') ||
    variables.some((name) => /^DYN_TRTLLM_PUBLISH_(EVENTS_AND_)?METRICS$/.test(name));
  return backend === 'trtllm' && !mayPublish
    ? 'add --publish-metrics, or --publish-events-and-metrics on an older Dynamo'
    : undefined;
}

function checkStepsRise(
  { name, replicas }: Component,
  { steps }: RolloutConfig,
  graph: Graph,
  report: Report,
): boolean {
  const counts = steps.map((step) => canaryCount(step, replicas));
  const at = counts.findIndex((count, position) => count < (counts[position - 1] ?? 0));
  if (at < 0) return true;
  const message = `steps must rise, but for ${name} of ${graph.settings.name} this comes to ${counts[at]} after ${counts[at - 1]}: raise it, or lower the step before`;
  report.error(['rollout', 'steps', at], message);
  return false;
}

/** The faults of `rollout` that show only beside a graph. */
export function checkRolloutSettings(graph: Graph, settings: RolloutConfig, onSettings: Report, onGraph: Report): void {
  if (graph.settings.target === 'operator') {
    return onGraph.warn(
      ['metadata', 'name'],
      "Dynamo's operator rolls this graph, so the rollout settings do not apply to it",
    );
  }
  const workers = workersOf(graph);
  workers.every((worker) => checkStepsRise(worker, settings, graph, onSettings));
  const at = settings.checks.findIndex(({ compare }) => compare);
  for (const worker of at < 0 ? [] : workers) {
    const remedy = metricsRemedy(worker);
    const message = `${worker.name} of ${graph.settings.name} publishes no ${worker.spec.backend ?? 'engine'} metrics to compare: ${remedy}`;
    if (remedy) onSettings.error(['rollout', 'checks', at, 'compare'], message);
  }
}
