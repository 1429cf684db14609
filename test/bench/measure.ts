import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { isolatedEnv, tempFolder, WAVEGATE } from '../support/cli.js';

export interface Result {
  work: string;
  measured: string;
  bar: string;
  /** Absent for a figure that is only reported. */
  holds?: boolean;
}

export interface Command {
  program: string;
  args: string[];
  cwd?: string;
}

export const wavegateCommand = (...args): Command => ({ program: process.execPath, args: [WAVEGATE, ...args] });

export function median(values: number[]) {
  const sorted = values.toSorted((left, right) => left - right);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export const duration = (ms) => (ms < 1000 ? `${ms.toFixed(0)} ms` : `${(ms / 1000).toFixed(ms < 10_000 ? 2 : 1)} s`);

/** One time against another, with the most that their ratio may be. */
export function compared(work, ms, { name, ms: otherMs }, limit?): Result {
  const measured = `${(ms / otherMs).toFixed(2)} × (${duration(ms)} against ${duration(otherMs)})`;
  if (limit === undefined) return { work, measured, bar: 'none' };
  return { work, measured, bar: `${limit} × ${name}`, holds: ms / otherMs <= limit };
}

/**
 * Runs a command to its end, reading its output through a pipe. The environment is bare: a variable such as
 * NODE_EXTRA_CA_CERTS slows Node's start severalfold.
 */
export async function execute({ program, args, cwd }: Command) {
  const child = spawn(program, args, { cwd, env: isolatedEnv(), stdio: ['ignore', 'pipe', 'pipe'] });
  // After the fork, whose cost is this process's own.
  const startedAt = performance.now();
  let stderr = '';
  child.stdout.resume();
  child.stderr.setEncoding('utf8').on('data', (text) => (stderr += text));
  const [code] = await once(child, 'close');
  if (code !== 0) throw new Error(`${program} ${args.join(' ')} ended with ${code}: ${stderr.slice(-2000)}`);
  return { ms: performance.now() - startedAt, stderr };
}

/** The median time of each command. They take turns, so that a slow spell of the machine falls on all alike. */
export async function sideBySide(commands: Command[], rounds: number) {
  const times = commands.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [at, command] of commands.entries()) times[at].push((await execute(command)).ms);
  }
  return times.map(median);
}

/** A flag that makes Node print, as its last line, the most memory that it held. */
export function memoryReporter() {
  const report = 'process.on("exit", () => require("fs").writeSync(2, `\\n${process.resourceUsage().maxRSS}\\n`));';
  return `--require=${tempFolder({ 'report.cjs': report })}/report.cjs`;
}

/** What that flag printed, in MiB. */
export const memoryIn = (output: string) => Number(output.trimEnd().split('\n').at(-1)) / 1024;

export async function peakMemory(command: Command) {
  return memoryIn((await execute({ ...command, args: [memoryReporter(), ...command.args] })).stderr);
}
