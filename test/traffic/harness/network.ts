import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { run, start } from '../../support/cli.js';

const BRIDGE = 'wavegate-pods';
const SUBNET = '10.244';
export const BRIDGE_ADDRESS = `${SUBNET}.0.1`;

const NAMESPACES = ['--user', '--map-root-user', '--net', '--pid', '--mount-proc', '--kill-child'];
const SET_UP = [
  'ip link set lo up',
  `ip link add ${BRIDGE} type bridge`,
  `ip address add ${BRIDGE_ADDRESS}/16 dev ${BRIDGE}`,
  // Left to itself, a bridge takes the lowest address among its ports, and so changes it as pods come and go.
  `ip link set ${BRIDGE} address 02:00:00:00:00:01 up`,
  'export WAVEGATE_ISOLATED=1',
  'exec "$@"',
].join(' && ');

/** Put before a command, it gives that a network of loopback and a bridge. Every process in it ends with the command. */
export const ISOLATION = ['unshare', ...NAMESPACES, 'sh', '-c', SET_UP, 'sh'];

export const isIsolated = Boolean(process.env.WAVEGATE_ISOLATED);

/** Only the kernel's refusal counts: a missing `ip` fails the run. */
export const canIsolate = () =>
  spawnSync('unshare', [...NAMESPACES, 'true'], { stdio: ['ignore', 'ignore', 'inherit'] }).status === 0;

let lastHost = 1;

async function runIp(commands, prefix: string[] = []) {
  const [program, ...args] = [...prefix, 'ip', '-batch', '-'];
  const { code, stderr } = await run(program, args, { input: commands.join('\n') });
  if (code !== 0) throw new Error(`ip: ${stderr}`);
}

/** A network namespace on the bridge, with an address that is never used again. `enter` goes before a command. */
export async function createPodNetwork() {
  const host = ++lastHost;
  const address = `${SUBNET}.${host >> 8}.${host & 255}`;
  const { child: holder } = start('unshare', ['--net', 'sh', '-c', 'echo made && exec sleep infinity']);
  await once(holder.stdout, 'data');
  const enter = ['nsenter', '--target', String(holder.pid), '--net'];
  await runIp([`link add pod${host} up master ${BRIDGE} type veth peer name eth0 netns ${holder.pid}`]);
  const inside = [
    'link set lo up',
    `address add ${address}/16 dev eth0`,
    'link set eth0 up',
    // Dynamo advertises the address of the default route. The bridge forwards nothing.
    `route add default via ${BRIDGE_ADDRESS}`,
  ];
  await runIp(inside, enter);
  return { address, enter, remove: () => holder.kill('SIGKILL') };
}
