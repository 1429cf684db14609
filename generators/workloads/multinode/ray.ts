import { rayServiceName } from '../../graph/names.js';
import { hasGate } from '../../graph/runtime-version.js';
import { isStockEngine } from '../../graph/sidecar-mode.js';
import { SERVICE } from '../../kube/kinds.js';
import type { Manifest } from '../../kube/manifest.js';
import { componentObject, selectorOf, type ComponentContext } from '../context.js';
import { SYSTEM_PORT } from '../defaults.js';
import { fieldRef, type Pod } from '../pod.js';
import { servicePortOf } from '../services.js';
import { after, inShell, withFlags, withMain, withVariables, wordsOf, workerCommandsOf } from './command-line.js';
import type { Group, GroupPods } from './group.js';
import { flagsOfLaunches, isElastic, startsRay, vllmValues } from './vllm-layout.js';

const RAY_PORT = { name: 'ray-gcs', containerPort: 6379, protocol: 'TCP' };
const HEAD = `ray start --head --port=${RAY_PORT.containerPort}`;

function pollInPython(statement: string, tries: number, pauseSeconds: number, what: string): string {
  const giveUp = `[ $((tries += 1)) -lt ${tries} ] || { echo "${what} did not come up" >&2; exit 1; }`;
  return `tries=0; until python3 -c "${statement}" 2>/dev/null; do ${giveUp}; sleep ${pauseSeconds}; done`;
}

function afterHead(pod: Pod, head: string): Pod {
  const reachHead = `import socket; socket.create_connection(('localhost', ${RAY_PORT.containerPort}), 2)`;
  return after(pod, `${head} --block &`, pollInPython(reachHead, 150, 2, 'the Ray head'));
}

export function rayPods({ leader, follower }: GroupPods, group: Group, mode: 'ray' | 'elastic'): GroupPods {
  const join = `exec ray start --address=${group.leader}:${RAY_PORT.containerPort} --block`;
  if (mode === 'ray') {
    const flagged = withMain(leader, (main) => withFlags(main, 'vllm', ['--distributed-executor-backend', 'ray']));
    return { leader: after(flagged, HEAD), follower: withMain(follower, () => inShell(join)) };
  }
  const reachLeader = `import urllib.request; urllib.request.urlopen('http://${group.leader}:${SYSTEM_PORT.containerPort}/live', timeout=5)`;
  // Followers join only once the engine is up, so that its first ranks are all placed on the leader.
  return {
    leader: afterHead(leader, HEAD),
    follower: withMain(follower, () => inShell(pollInPython(reachLeader, 720, 15, 'the leader'), join)),
  };
}

/** Elastic expert parallelism grows through Ray, so even a worker of one pod heads a cluster. */
function headsRayAlone(context: ComponentContext): boolean {
  const { spec } = context;
  const isCandidate = spec.backend === 'vllm' && !spec.nodeCount && hasGate(spec.runtimeVersion, 'onePodRayHead');
  // Only then is a script worth parsing.
  const mayBeElastic = isCandidate && /enable.elastic/.test(JSON.stringify([wordsOf(spec.main), spec.main.env]));
  if (!mayBeElastic || isStockEngine(spec)) return false;
  const commands = workerCommandsOf(context);
  const isOnRay = flagsOfLaunches(commands).some(
    (flags) => isElastic(flags) && vllmValues(flags, '--data-parallel-backend')?.[0] === 'ray',
  );
  return isOnRay && !startsRay(commands);
}

/** vLLM looks for the Ray node at VLLM_DP_MASTER_IP, so both are given the pod's address. */
export function withRayHead(pod: Pod, context: ComponentContext): Pod {
  if (!headsRayAlone(context)) return pod;
  const addresses = ['POD_IP', 'VLLM_DP_MASTER_IP'].map((name) => ({ name, valueFrom: fieldRef('status.podIP') }));
  return afterHead(withVariables(pod, 'last', addresses), `${HEAD} --node-ip-address="$POD_IP"`);
}

/** Nodes that join later reach the head by this name, even before its engine is ready. */
export function rayServiceFor(context: ComponentContext): Manifest[] {
  const { graph, name, id } = context;
  if (!id || !headsRayAlone(context)) return [];
  const ports = [RAY_PORT, SYSTEM_PORT].map((port) => servicePortOf(port, false));
  const spec = { clusterIP: 'None', publishNotReadyAddresses: true, selector: selectorOf(context), ports };
  return [componentObject(SERVICE, rayServiceName(graph.name, name, id), context, spec)];
}
