import { gpusOf } from '../../graph/gpus.js';
import { isWorker, type ComponentSpec } from '../../graph/model.js';
import { EXECUTOR_ANNOTATION } from '../../kube/keys.js';
import { CONFIG_MAP } from '../../kube/kinds.js';
import type { Manifest } from '../../kube/manifest.js';
import { graphObject, selectorOf, workloadName, type ComponentContext } from '../context.js';
import { SYSTEM_PORT } from '../defaults.js';
import { fieldRef, type Pod } from '../pod.js';
import { inShell, shellLine, withFlags, withMain, wordsOf } from './command-line.js';
import { RENDEZVOUS_PORT, type Group, type GroupPods } from './group.js';
import { WAIT_FOR_LEADER } from './wait-for-leader.js';

const RAY_PORT = 6379;
const SCRIPT_KEY = 'wait-for-leader.py';
const SIDE_CHANNEL_HOST = 'VLLM_NIXL_SIDE_CHANNEL_HOST';

type Launch =
  { readonly mode: 'mp' | 'ray' | 'elastic' } | { readonly mode: 'data-parallel'; readonly localRanks: number };

function executorOf({ annotations }: ComponentSpec): 'mp' | 'ray' {
  return annotations?.[EXECUTOR_ANNOTATION] === 'ray' ? 'ray' : 'mp';
}

/** Reads only `--flag 4`, as the operator does, so that a graph starts the same way on every target. */
export function vllmLaunchOf(spec: ComponentSpec): Launch | undefined {
  const words = wordsOf(spec.main).flatMap((word) => word.split(/\s+/));
  const sizeOf = (flag: string): number => {
    const value = words.find((word, at) => words[at - 1] === flag && /^[1-9]\d*$/.test(word));
    return Number(value ?? 1);
  };
  const gpus = gpusOf(spec.main);
  const worldSize = sizeOf('--tensor-parallel-size') * sizeOf('--pipeline-parallel-size');
  if (gpus > 0 && worldSize > gpus) return { mode: executorOf(spec) };
  if (words.includes('--enable-elastic-ep')) return { mode: 'elastic' };
  if (gpus === 0 || worldSize * sizeOf('--data-parallel-size') <= gpus) return undefined;
  return { mode: 'data-parallel', localRanks: Math.floor(gpus / worldSize) };
}

function scriptNameOf(owner: string): string {
  return `${owner}-wait-leader-script`;
}

/** The ConfigMap of the script that holds followers back, under the name that the DCD controller expects. */
export function waitScriptFor(context: ComponentContext, owner: string): Manifest[] {
  const { graph, spec } = context;
  const isMultinodeVllm = spec.nodeCount && spec.backend === 'vllm' && isWorker(spec);
  // On the dcd target it is the controller that reads the arguments, so any mp worker may turn out to need it.
  if (!isMultinodeVllm || (graph.target === 'dcd' ? executorOf(spec) : vllmLaunchOf(spec)?.mode) !== 'mp') return [];
  const script = graphObject(CONFIG_MAP, scriptNameOf(owner), graph, { data: { [SCRIPT_KEY]: WAIT_FOR_LEADER } });
  return [{ ...script, metadata: { ...script.metadata, labels: selectorOf(context) } }];
}

function flagged(pod: Pod, flags: readonly string[]): Pod {
  return withMain(pod, (main) => withFlags(main, 'vllm', flags));
}

function after(pod: Pod, ...setUp: string[]): Pod {
  return withMain(pod, (main) => inShell('set -e', ...setUp, `exec ${shellLine(wordsOf(main))}`));
}

function mpPods({ leader, follower }: GroupPods, context: ComponentContext, group: Group): GroupPods {
  const flags = [
    ...['--distributed-executor-backend', 'mp', '--nnodes', String(context.spec.nodeCount)],
    ...['--master-addr', group.leader, '--master-port', RENDEZVOUS_PORT, '--node-rank'],
  ];
  const { image, imagePullPolicy, securityContext } = follower.containers[0];
  const volume = { name: 'wait-leader-script', configMap: { name: scriptNameOf(workloadName(context)) } };
  const wait = {
    name: 'wait-for-leader-mp',
    image,
    imagePullPolicy,
    securityContext,
    ...inShell(
      `export LEADER_HOST="${group.leader}" LEADER_PORT=${RENDEZVOUS_PORT}`,
      `exec python3 /scripts/${SCRIPT_KEY}`,
    ),
    volumeMounts: [{ name: volume.name, mountPath: '/scripts', readOnly: true }],
  };
  return {
    leader: flagged(leader, [...flags, '0']),
    follower: {
      ...flagged(follower, [...flags, group.rank, '--headless']),
      initContainers: [...(follower.initContainers ?? []), wait],
      volumes: [...(follower.volumes ?? []), volume],
    },
  };
}

function pollInPython(statement: string, tries: number, pauseSeconds: number, what: string): string {
  const giveUp = `[ $((tries += 1)) -lt ${tries} ] || { echo "${what} did not come up" >&2; exit 1; }`;
  return `tries=0; until python3 -c "${statement}" 2>/dev/null; do ${giveUp}; sleep ${pauseSeconds}; done`;
}

function rayPods({ leader, follower }: GroupPods, group: Group, isElastic: boolean): GroupPods {
  const head = `ray start --head --port=${RAY_PORT}`;
  const join = `exec ray start --address=${group.leader}:${RAY_PORT} --block`;
  if (!isElastic) {
    return {
      leader: after(flagged(leader, ['--distributed-executor-backend', 'ray']), head),
      follower: withMain(follower, () => inShell(join)),
    };
  }
  const reachHead = `import socket; socket.create_connection(('localhost', ${RAY_PORT}), 2)`;
  const reachLeader = `import urllib.request; urllib.request.urlopen('http://${group.leader}:${SYSTEM_PORT.containerPort}/live', timeout=5)`;
  // Followers join only once the engine is up, so that its first ranks are all placed on the leader.
  return {
    leader: after(leader, `${head} --block &`, pollInPython(reachHead, 150, 2, 'the Ray head')),
    follower: withMain(follower, () => inShell(pollInPython(reachLeader, 720, 15, 'the leader'), join)),
  };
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

function withSideChannel(pod: Pod): Pod {
  return withMain(pod, ({ env = [] }) => {
    const isSet = env.some(({ name }) => name === SIDE_CHANNEL_HOST);
    return { env: isSet ? env : [...env, { name: SIDE_CHANNEL_HOST, valueFrom: fieldRef('status.podIP') }] };
  });
}

export function vllmPods(plain: GroupPods, context: ComponentContext, group: Group): GroupPods {
  const { spec } = context;
  const pods =
    executorOf(spec) === 'mp'
      ? { leader: withSideChannel(plain.leader), follower: withSideChannel(plain.follower) }
      : plain;
  const launch = vllmLaunchOf(spec);
  if (!launch) return pods;
  if (launch.mode === 'data-parallel') return dataParallelPods(pods, group, launch.localRanks);
  return launch.mode === 'mp' ? mpPods(pods, context, group) : rayPods(pods, group, launch.mode === 'elastic');
}
