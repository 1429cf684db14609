import { isWorker, type ComponentSpec } from '../../graph/model.js';
import type { ComponentContext } from '../context.js';
import { podOf } from '../pod.js';
import { acceptsFlags, withFlags, withMain } from './command-line.js';
import { RENDEZVOUS_PORT, type Group, type GroupPods } from './group.js';
import { trtllmPods } from './trtllm.js';
import { vllmLaunchOf, vllmPods } from './vllm.js';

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

/** The pods of one replica, wired to start as one engine. */
export function groupPodsOf(context: ComponentContext, group: Group): GroupPods {
  const { spec } = context;
  const { backend, nodeCount = 1 } = spec;
  const leader = podOf(context);
  if (!backend || !isWorker(spec)) return { leader, follower: leader };
  // Only the leader serves Dynamo's health endpoints.
  const pods = { leader, follower: withMain(leader, () => NO_PROBES) };
  if (backend === 'vllm') return vllmPods(pods, context, group);
  return (backend === 'sglang' ? sglangPods : trtllmPods)(pods, nodeCount, group);
}

/** Why the nodes of a multinode worker would each start alone, if they would. */
export function unwiredReason(spec: ComponentSpec): string | undefined {
  const { backend, main } = spec;
  if (!backend) return 'its backend is unknown: set spec.backendFramework';
  if (backend === 'trtllm') return undefined;
  if (backend === 'vllm' && !vllmLaunchOf(spec)) {
    return 'its parallel sizes fit the GPUs of one pod: write them as "--tensor-parallel-size 16", with no "=" and no variable';
  }
  return acceptsFlags(main, backend) ? undefined : `its command has no "python3 -m dynamo.${backend}" to add flags to`;
}
