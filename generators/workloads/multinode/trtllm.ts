import { words } from '../../base/records.js';
import { gpusPerNode } from '../../graph/claimed-gpus.js';
import { commandsOf, launchesAmong, textsOf } from '../../graph/launches.js';
import type { Component } from '../../graph/model.js';
import type { Container } from '../../graph/pod-schema.js';
import { hasGate } from '../../graph/runtime-version.js';
import type { Pod } from '../pod.js';
import { inShell, isEditable, shellLine, withInsertions, withMain, wordsOf } from './command-line.js';
import type { Group, GroupPods } from './group.js';

/** The key pair for mpirun. It is never rendered: the user, or Dynamo's operator, creates it. */
export const SSH_SECRET = 'mpi-run-ssh-secret';
const KEY_FOLDER = '/ssh-pk';
const SSH_PORT = 2222;
const KEEP_DOMAINS = { name: 'OMPI_MCA_orte_keep_fqdn_hostnames', value: '1' };
export const LAUNCHER = 'trtllm-llmapi-launch';

/** A rank that is started over SSH inherits nothing, not even the image's own variables. */
const FORWARDED = words(`
  CPATH CUDA_VISIBLE_DEVICES HF_DATASETS_CACHE HF_ENDPOINT HF_HOME HF_TOKEN HOME HUGGING_FACE_HUB_TOKEN LD_LIBRARY_PATH
  MODEL_PATH NCCL_DEBUG NCCL_IB_DISABLE NCCL_P2P_DISABLE PATH PYTHONPATH TENSORRT_LLM_CACHE_DIR TOKENIZERS_PARALLELISM
  TRANSFORMERS_CACHE TRITON_PTXAS_PATH TRTLLM_USE_UCX_KVCACHE USER`);

const INSTALL_KEY = [
  'set -e',
  'mkdir -p "$HOME/.ssh"',
  'install -m 600 /ssh-pk/private.key "$HOME/.ssh/id_rsa"',
  'install -m 600 /ssh-pk/private.key.pub "$HOME/.ssh/authorized_keys"',
  `printf '%s\\n' 'Host *' 'Port ${SSH_PORT}' "IdentityFile $HOME/.ssh/id_rsa" 'StrictHostKeyChecking no' > "$HOME/.ssh/config"`,
  'chmod 600 "$HOME/.ssh/config"',
];

const SERVE_SSH = [
  '[ -f "$HOME/.ssh/host_key" ] || ssh-keygen -q -t ed25519 -N "" -f "$HOME/.ssh/host_key"',
  'if [ "$(id -u)" = 0 ]; then mkdir -p /run/sshd; fi',
  `exec /usr/sbin/sshd -D -e -f /dev/null -p ${SSH_PORT} -h "$HOME/.ssh/host_key" -o PidFile=none -o StrictModes=no` +
    ' -o PasswordAuthentication=no -o AuthorizedKeysFile="$HOME/.ssh/authorized_keys"',
];

/** A graph has an identity of its own by mounting another Secret there. */
export function mountsOwnKey({ volumeMounts }: Pick<Container, 'volumeMounts'>): boolean {
  return volumeMounts?.some(({ mountPath }) => mountPath === KEY_FOLDER) ?? false;
}

function withKey(plain: Pod): Pod {
  const pod = withMain(plain, ({ env = [] }) => ({
    env: [...env.filter(({ name }) => name !== KEEP_DOMAINS.name), KEEP_DOMAINS],
  }));
  if (mountsOwnKey(pod.containers[0])) return pod;
  const mount = { name: SSH_SECRET, mountPath: KEY_FOLDER, readOnly: true };
  return {
    ...withMain(pod, ({ volumeMounts = [] }) => ({ volumeMounts: [...volumeMounts, mount] })),
    volumes: [...(pod.volumes ?? []), { name: SSH_SECRET, secret: { secretName: SSH_SECRET, defaultMode: 0o644 } }],
  };
}

/** Within a script the launcher goes right before Python, so that every rank runs the set-up above it. */
function underLauncher(main: Container): string[] {
  const launches = launchesAmong(commandsOf(main), 'trtllm');
  const bare = launches.filter((launch) => !textsOf(launch).some((word) => word.endsWith(LAUNCHER)));
  const isInScript = bare.every((launch) => launch.scriptAt !== undefined && isEditable(launch));
  if (launches.length === 0 || !isInScript) return [LAUNCHER, ...wordsOf(main)];
  return wordsOf(withInsertions(main, bare, (launch) => launch.words[launch.pythonAt]?.start, `${LAUNCHER} `));
}

function mpirun(main: Container, worker: Component, group: Group): string[] {
  const { nodeCount = 1, runtimeVersion } = worker.spec;
  const ranksPerNode = Math.max(1, gpusPerNode(worker));
  const followers = Array.from({ length: nodeCount - 1 }, (_, at) => group.followerHost(at + 1));
  const variables = new Set([...FORWARDED, ...(main.env ?? []).map(({ name }) => name)].sort());
  const rankCommand = shellLine(underLauncher(main));
  // With a slot for each GPU, every node gets its share of the ranks. mpirun would then pin each rank to a few cores.
  const [slots, binding] = hasGate(runtimeVersion, 'mpiSlots') ? [`:${ranksPerNode}`, ' --bind-to none'] : ['', ''];
  // ssh looks for keys in the home of the passwd entry. For root in Dynamo's image, that is not $HOME.
  const transport = `--mca pml ob1 --mca plm_rsh_args "-p ${SSH_PORT} -o StrictHostKeyChecking=no -i $HOME/.ssh/id_rsa"`;
  const options = [...variables].flatMap((name) => ['-x', name]);
  return [
    `hosts=${group.leader}${slots}; tries=0`,
    `for host in ${followers.join(' ')}; do`,
    '  until getent hosts "$host" > /dev/null; do',
    '    [ $((tries += 1)) -lt 60 ] || { echo "$host did not resolve" >&2; exit 1; }; sleep 5',
    '  done',
    `  hosts="$hosts,$host${slots}"`,
    'done',
    'as_root=; if [ "$(id -u)" = 0 ]; then as_root=--allow-run-as-root; fi',
    `exec mpirun $as_root --oversubscribe${binding} -n ${nodeCount * ranksPerNode} -H "$hosts" ${transport} ${shellLine([...options, 'bash', '-c', rankCommand])}`,
  ];
}

/** The leader starts every rank with mpirun. The other pods only accept its SSH connections. Roles bring their own commands for that. */
export function trtllmPods({ leader, follower }: GroupPods, worker: Component, group: Group): GroupPods {
  const readinessProbe = {
    tcpSocket: { port: SSH_PORT },
    initialDelaySeconds: 20,
    periodSeconds: 20,
    timeoutSeconds: 5,
    failureThreshold: 10,
  };
  if (worker.spec.follower)
    return { leader: withKey(leader), follower: withMain(withKey(follower), () => ({ readinessProbe })) };
  return {
    leader: withMain(withKey(leader), (main) => inShell(...INSTALL_KEY, ...mpirun(main, worker, group))),
    follower: withMain(withKey(follower), () => ({ ...inShell(...INSTALL_KEY, ...SERVE_SSH), readinessProbe })),
  };
}
