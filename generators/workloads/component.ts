import { runtimeSidecarOf } from '../graph/sidecar-mode.js';
import { LEADER_WORKER_SET } from '../kube/kinds.js';
import type { Manifest } from '../kube/manifest.js';
import { usesKubernetesDiscovery, workloadName, type ComponentContext } from './context.js';
import { componentDeploymentOf, dcdNameOf } from './dcd.js';
import { podCliqueSetOf, runsOnGrove } from './grove.js';
import { rayServiceFor } from './multinode/ray.js';
import { waitScriptFor } from './multinode/vllm.js';
import { deploymentOf, leaderWorkerSetOf } from './native.js';
import { serviceOf } from './services.js';

function workloadOf(context: ComponentContext): Manifest {
  const { graph, spec } = context;
  if (runsOnGrove(graph, spec)) return podCliqueSetOf(context);
  return spec.nodeCount ? leaderWorkerSetOf(context) : deploymentOf(context);
}

/** A component's workload, and the objects that come and go with it. */
export function renderComponent(context: ComponentContext): { workload: Manifest; objects: Manifest[] } {
  const { graph, spec } = context;
  if (graph.target === 'dcd') {
    return { workload: componentDeploymentOf(context), objects: waitScriptFor(context, dcdNameOf(context)) };
  }
  const workload = workloadOf(context);
  const hasService = usesKubernetesDiscovery(spec) || spec.type === 'frontend' || spec.type === 'epp';
  // Of a LeaderWorkerSet only leaders serve, unless each node has a sidecar for its own ranks.
  const leadersOnly = workload.kind === LEADER_WORKER_SET.kind && !(spec.follower && runtimeSidecarOf(spec.follower));
  const services = hasService ? [serviceOf(context, { leadersOnly })] : [];
  return {
    workload,
    objects: [...services, ...rayServiceFor(context), ...waitScriptFor(context, workloadName(context))],
  };
}
