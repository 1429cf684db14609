import type { Manifest } from '../kube/manifest.js';
import { LEADER_WORKER_SET } from '../kube/workload-kinds.js';
import { componentDeploymentOf, dcdNameOf } from './dcd.js';
import { podCliqueSetOf } from './grove.js';
import { waitScriptFor } from './multinode/vllm.js';
import { deploymentOf, leaderWorkerSetOf } from './native.js';
import { workloadName, usesKubernetesDiscovery, type ComponentContext } from './placement.js';
import { serviceOf } from './services.js';

function workloadOf(placement: ComponentContext): Manifest {
  const { graph, spec, id } = placement;
  // A frontend is updated in place, which a Deployment does with a surge and Grove does not.
  if (graph.target === 'grove' && (id !== undefined || spec.nodeCount)) return podCliqueSetOf(placement);
  return spec.nodeCount ? leaderWorkerSetOf(placement) : deploymentOf(placement);
}

/** A component's workload, and the objects that come and go with it. */
export function renderComponent(placement: ComponentContext): { workload: Manifest; objects: Manifest[] } {
  const { graph, spec } = placement;
  if (graph.target === 'dcd') {
    return { workload: componentDeploymentOf(placement), objects: waitScriptFor(placement, dcdNameOf(placement)) };
  }
  const workload = workloadOf(placement);
  const hasService = usesKubernetesDiscovery(spec) || spec.type === 'frontend' || spec.type === 'epp';
  const services = hasService ? [serviceOf(placement, { leadersOnly: workload.kind === LEADER_WORKER_SET.kind })] : [];
  return { workload, objects: [...services, ...waitScriptFor(placement, workloadName(placement))] };
}
