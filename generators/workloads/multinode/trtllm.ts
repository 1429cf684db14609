import { words } from '../../base/records.js';
import { gpusOf } from '../../graph/gpus.js';
import type { Container } from '../../graph/pod-schema.js';
import type { Pod } from '../pod.js';
import { editLaunch, inShell, shellLine, withMain, wordsOf } from './command-line.js';
import type { Group, GroupPods } from './group.js';

/** The key pair for mpirun. It is never rendered: the user, or Dynamo's operator, creates it. */
export const SSH_SECRET = 'mpi-run-ssh-secret';
const SSH_PORT = 2222;
const KEEP_DOMAINS = { name: 'OMPI_MCA_orte_keep_fqdn_hostnames', value: '1' };
const LAUNCHER = 'trtllm-llmapi-launch';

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

function withKey(pod: Pod): Pod {
  const mounted = withMain(pod, ({ env = [], volumeMounts = [] }) => ({
    env: [...env.filter(({ name }) => name !== KEEP_DOMAINS.name), KEEP_DOMAINS],
    volumeMounts: [...volumeMounts, { name: SSH_SECRET, mountPath: '/ssh-pk', readOnly: true }],
  }));
  return {
    ...mounted,
    volumes: [...(pod.volumes ?? []), { name: SSH_SECRET, secret: { secretName: SSH_SECRET, defaultMode: 0o644 } }],
  };
}

function mpirun(main: Container, nodeCount: number, group: Group): string[] {
  const followers = Array.from({ length: nodeCount - 1 }, (_, at) => group.followerHost(at + 1));
  const variables = new Set([...FORWARDED, ...(main.env ?? []).map(({ name }) => name)].sort());
  // Within a script the launcher goes right before Python, so that every rank runs the set-up above it.
  const script = editLaunch(main, 'trtllm', (launch) => `${LAUNCHER} ${launch}`);
  const rankCommand = shellLine(script ? wordsOf(script) : [LAUNCHER, ...wordsOf(main)]);
  // ssh looks for keys in the home of the passwd entry. For root in Dynamo's image, that is not $HOME.
  const transport = `--mca pml ob1 --mca plm_rsh_args "-p ${SSH_PORT} -o StrictHostKeyChecking=no -i $HOME/.ssh/id_rsa"`;
  const options = [...variables].flatMap((name) => ['-x', name]);
  return [
    `hosts=${group.leader}; tries=0`,
    `for host in ${followers.join(' ')}; do`,
    '  until getent hosts "$host" > /dev/null; do',
    '    [ $((tries += 1)) -lt 60 ] || { echo "$host did not resolve" >&2; exit 1; }; sleep 5',
    '  done',
    '  hosts="$hosts,$host"',
    'done',
    'as_root=; if [ "$(id -u)" = 0 ]; then as_root=--allow-run-as-root; fi',
    `exec mpirun $as_root --oversubscribe -n ${nodeCount * Math.max(1, gpusOf(main))} -H "$hosts" ${transport} ${shellLine([...options, 'bash', '-c', rankCommand])}`,
  ];
}

/** The leader starts every rank with mpirun. The other pods only accept its SSH connections. */
export function trtllmPods({ leader, follower }: GroupPods, nodeCount: number, group: Group): GroupPods {
  const readinessProbe = {
    tcpSocket: { port: SSH_PORT },
    initialDelaySeconds: 20,
    periodSeconds: 20,
    timeoutSeconds: 5,
    failureThreshold: 10,
  };
  return {
    leader: withMain(withKey(leader), (main) => inShell(...INSTALL_KEY, ...mpirun(main, nodeCount, group))),
    follower: withMain(withKey(follower), () => ({ ...inShell(...INSTALL_KEY, ...SERVE_SSH), readinessProbe })),
  };
}
