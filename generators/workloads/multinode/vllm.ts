import { followerOf, isWorker } from '../../graph/model.js';
import { isStockEngine } from '../../graph/sidecar-mode.js';
import { CONFIG_MAP } from '../../kube/kinds.js';
import type { Manifest } from '../../kube/manifest.js';
import { graphObject, selectorOf, workloadName, type ComponentContext } from '../context.js';
import { fieldRef, type Pod } from '../pod.js';
import { inShell, withFlags, withMain, withVariables, workerCommandsOf } from './command-line.js';
import { RENDEZVOUS_PORT, type Group, type GroupPods } from './group.js';
import { rayPods } from './ray.js';
import { executorOf, flagsOfLaunches, layoutsOf, vllmValues } from './vllm-layout.js';
import { WAIT_FOR_LEADER } from './wait-for-leader.js';

const SCRIPT_KEY = 'wait-for-leader.py';
const SIDE_CHANNEL = [{ name: 'VLLM_NIXL_SIDE_CHANNEL_HOST', valueFrom: fieldRef('status.podIP') }];

function givenValue(context: ComponentContext, flag: string): string | undefined {
  return flagsOfLaunches(workerCommandsOf(context)).flatMap((flags) => vllmValues(flags, flag) ?? [])[0];
}

function usesMp(context: ComponentContext): boolean {
  const follower = followerOf(context);
  if (follower) return givenValue(follower, '--distributed-executor-backend') === 'mp';
  // On the dcd target it is the controller that reads the arguments, so any mp worker may turn out to need the script.
  return (context.graph.target === 'dcd' ? executorOf(context.spec) : layoutsOf(context)[0]?.mode) === 'mp';
}

function scriptNameOf(owner: string): string {
  return `${owner}-wait-leader-script`;
}

/** The ConfigMap of the script that holds followers back, under the name that the DCD controller expects. */
export function waitScriptFor(context: ComponentContext, owner: string): Manifest[] {
  const { graph, spec } = context;
  const isMultinodeVllm = spec.nodeCount && spec.backend === 'vllm' && isWorker(spec);
  if (!isMultinodeVllm || isStockEngine(spec) || !usesMp(context)) return [];
  const script = graphObject(CONFIG_MAP, scriptNameOf(owner), graph, { data: { [SCRIPT_KEY]: WAIT_FOR_LEADER } });
  return [{ ...script, metadata: { ...script.metadata, labels: selectorOf(context) } }];
}

function flagged(pod: Pod, flags: readonly string[]): Pod {
  return withMain(pod, (main) => withFlags(main, 'vllm', flags));
}

function waitingForLeader(follower: Pod, context: ComponentContext, group: Group, port: string): Pod {
  const { image, imagePullPolicy, securityContext } = follower.containers[0];
  const volume = { name: 'wait-leader-script', configMap: { name: scriptNameOf(workloadName(context)) } };
  const wait = {
    name: 'wait-for-leader-mp',
    image,
    imagePullPolicy,
    securityContext,
    ...inShell(`export LEADER_HOST="${group.leader}" LEADER_PORT=${port}`, `exec python3 /scripts/${SCRIPT_KEY}`),
    volumeMounts: [{ name: volume.name, mountPath: '/scripts', readOnly: true }],
  };
  return {
    ...follower,
    initContainers: [...(follower.initContainers ?? []), wait],
    volumes: [...(follower.volumes ?? []), volume],
  };
}

function mpPods({ leader, follower }: GroupPods, context: ComponentContext, group: Group): GroupPods {
  const flags = [
    ...['--distributed-executor-backend', 'mp', '--nnodes', String(context.spec.nodeCount)],
    ...['--master-addr', group.leader, '--master-port', RENDEZVOUS_PORT, '--node-rank'],
  ];
  return {
    leader: flagged(leader, [...flags, '0']),
    follower: waitingForLeader(
      flagged(follower, [...flags, group.rank, '--headless']),
      context,
      group,
      RENDEZVOUS_PORT,
    ),
  };
}

/** Roles with their own templates have their own flags. Only the port must be known, for the followers to wait on it. */
function ownMpPods({ leader, follower }: GroupPods, context: ComponentContext, group: Group): GroupPods {
  const port = givenValue(context, '--master-port');
  const withPort = (pod: Pod): Pod => (port ? pod : flagged(pod, ['--master-port', RENDEZVOUS_PORT]));
  const waiting = /^\d+$/.test(port ?? RENDEZVOUS_PORT)
    ? waitingForLeader(follower, context, group, port ?? RENDEZVOUS_PORT)
    : follower;
  return { leader: withPort(leader), follower: withPort(waiting) };
}

function dataParallelPods({ leader, follower }: GroupPods, group: Group, localRanks: number): GroupPods {
  const flags = (startRank: string): string[] => [
    ...['--data-parallel-hybrid-lb', '--data-parallel-size-local', String(localRanks)],
    ...['--data-parallel-start-rank', startRank, '--data-parallel-address', group.leader],
    ...['--data-parallel-rpc-port', '13445'],
  ];
  return {
    leader: flagged(leader, flags('0')),
    follower: flagged(follower, flags(`$((${localRanks} * ${group.rankTerm}))`)),
  };
}

export function vllmPods({ leader, follower }: GroupPods, context: ComponentContext, group: Group): GroupPods {
  const variables = executorOf(context.spec) === 'mp' ? SIDE_CHANNEL : [];
  const pods = {
    leader: withVariables(leader, 'last', variables),
    follower: withVariables(follower, 'last', variables),
  };
  if (context.spec.follower) return usesMp(context) ? ownMpPods(pods, context, group) : pods;
  const [layout] = layoutsOf(context);
  if (!layout) return pods;
  if (layout.mode === 'data-parallel') return dataParallelPods(pods, group, layout.localRanks);
  return layout.mode === 'mp' ? mpPods(pods, context, group) : rayPods(pods, group, layout.mode);
}
