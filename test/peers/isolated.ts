import { spawnSync } from 'node:child_process';
import { ensurePrograms } from '../support/programs.js';
import { hasPeers } from './harness/peers.js';

// Runs a command in a network namespace that has only loopback: Argo CD's controller listens on every interface, whatever
// it is told, and no peer should reach a real registry or repository. Without the peers, it runs the command as it is.

if (hasPeers('argocd')) ensurePrograms({ 'redis-server': ['redis-server'] });
const isolation = ['unshare', '--user', '--map-root-user', '--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];
const [program, ...args] = [...(process.env.WAVEGATE_PEERS ? isolation : []), ...process.argv.slice(2)];
const { status, error } = spawnSync(program!, args, { stdio: 'inherit' });
if (error) throw error;
process.exitCode = status ?? 1;
