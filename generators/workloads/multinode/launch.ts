import { followerOf, isWorker } from '../../graph/model.js';
import { isStockEngine } from '../../graph/sidecar-mode.js';
import type { ComponentContext } from '../context.js';
import { podOf, type Pod } from '../pod.js';
import { withFlags, withMain, withVariables } from './command-line.js';
import { rankVariablesOf, RENDEZVOUS_PORT, type Group, type GroupPods } from './group.js';
import { withRayHead } from './ray.js';
import { trtllmPods } from './trtllm.js';
import { vllmPods } from './vllm.js';

const NO_PROBES = { livenessProbe: undefined, readinessProbe: undefined, startupProbe: undefined };

function sglangPods({ leader, follower }: GroupPods, nodeCount: number, group: Group): GroupPods {
  const flags = [
    '--dist-init-addr',
    `${group.leader}:${RENDEZVOUS_PORT}`,
    '--nnodes',
    String(nodeCount),
    '--node-rank',
  ];
  return {
    leader: withMain(leader, (main) => withFlags(main, 'sglang', [...flags, '0'])),
    follower: withMain(follower, (main) => withFlags(main, 'sglang', [...flags, group.rank])),
  };
}

/** They come first, so that any other variable can refer to them. */
function rankedPodOf(context: ComponentContext, whole: ComponentContext, group: Group, rank: string): Pod {
  const variables = Object.entries(rankVariablesOf(whole.spec, group.leader, rank)).map(([name, value]) => ({
    name,
    value,
  }));
  return withVariables(podOf(context), 'first', variables);
}

/** The pods of one replica, wired to start as one engine. */
export function groupPodsOf(context: ComponentContext, group: Group): GroupPods {
  const { spec } = context;
  const { backend, nodeCount = 1 } = spec;
  const leader = rankedPodOf(context, context, group, '0');
  const follower = rankedPodOf(followerOf(context) ?? context, context, group, group.rankVariable);
  if (!isWorker(spec) || isStockEngine(spec) || !(backend ?? spec.follower)) return { leader, follower };
  // Only the leader serves Dynamo's health endpoints.
  const pods = { leader, follower: withMain(follower, () => NO_PROBES) };
  if (backend === 'vllm') return vllmPods(pods, context, group);
  if (backend === 'trtllm') return trtllmPods(pods, context, group);
  return spec.follower ? pods : sglangPods(pods, nodeCount, group);
}

/** The pod of a replica that has one node. */
export function lonePodOf(context: ComponentContext): Pod {
  return withRayHead(podOf(context), context);
}
