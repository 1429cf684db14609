import { namespacedName } from '../kube/manifest.js';
import type { ScaleLimit } from '../policy/demand.js';
import type { GraphAssessment } from './assess-graph.js';
import type { ClusterView } from './cluster-view.js';
import type { ScaleStatus } from './scaling.js';

const LIMIT_WORDS: Record<ScaleLimit, string> = {
  min: 'autoscaling.min holds it',
  max: 'autoscaling.max caps it',
  gpuBudget: 'gpuBudget caps it, keeping room for a rollout',
  pool: "its group's pool has no more GPUs to spare",
  cooldown: 'a scale down waits for the cooldown',
  rollout: 'it does not fall during a rollout',
  pause: 'it does not fall during a pause',
  zero: 'that is below autoscaling.min, and switches an HPA off: set the adapter to 1 or more',
};

function roleDetails({ role, adapter, replicas, asked, limitedBy }: ScaleStatus, unreadable?: string): string[] {
  if (limitedBy)
    return [`${role} stays at ${replicas}: its autoscaler asks for ${asked}, but ${LIMIT_WORDS[limitedBy]}`];
  if (asked !== undefined) return [];
  const why = unreadable ? `cannot be read: ${unreadable}` : 'is missing: `advance` makes it, if its CRD is installed';
  return [`${role} stays at ${replicas} while the adapter ${adapter} ${why}`];
}

export function scaleDetails({ graph, scaling }: GraphAssessment, view: ClusterView): string[] {
  const rendered = Object.entries(graph.source?.frontendCounts ?? {}).filter(([, count]) => count !== null);
  return [
    ...(scaling?.roles ?? []).flatMap((role) => roleDetails(role, view.unreadable?.get(namespacedName(graph)))),
    ...rendered.map(
      ([name]) => `${name}: its count follows the autoscaler through Git, until it can be left out safely`,
    ),
  ];
}
