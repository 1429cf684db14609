import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { isolatedEnv } from './cli.js';

/** Kills its own process group when standard input closes, as it does even if the tests are killed outright. */
const WATCHDOG = 'exec 3<&0; (cat <&3 >/dev/null; kill -9 0) & exec "$@"';

/** Starts a program that cannot outlive this process and does not keep it alive. Its output goes to `logFile`. */
export function startDaemon(program, args, logFile, { env = {}, cwd = undefined }: any = {}) {
  const log = openSync(logFile, 'a');
  const child: any = spawn('sh', ['-c', WATCHDOG, 'sh', program, ...args], {
    cwd,
    detached: true,
    env: isolatedEnv(env),
    stdio: ['pipe', log, log],
  });
  closeSync(log);
  const exited = once(child, 'exit').then(([code, signal]) => code ?? signal);
  const isRunning = () => child.exitCode === null && child.signalCode === null;
  const output = () => readFileSync(logFile, 'utf8');
  child.unref();
  child.stdin.on('error', () => {}).unref();
  return {
    isRunning,
    output,
    kill: () => child.kill('SIGKILL'),
    assertRunning() {
      if (!isRunning()) throw new Error(`${program} has ended:\n${output().slice(-3000)}`);
    },
    /** Gives the exit code, or the signal that ended it. */
    stop(signal = 'SIGKILL') {
      child.ref();
      child.kill(signal);
      return exited;
    },
  };
}

/** Below the range from which the kernel picks, so that no connection takes a port before its program has started. */
let nextPort = randomInt(10_000, 31_000);

export async function freePorts(count) {
  const ports: number[] = [];
  while (ports.length < count) {
    const port = nextPort++;
    const server = createServer().listen(port, '127.0.0.1');
    if (await once(server, 'listening').catch(() => undefined)) ports.push(port);
    await once(server.close(), 'close');
  }
  return ports;
}
