import { distinctBy } from '../../base/records.js';
import { gpusPerNode } from '../../graph/claimed-gpus.js';
import { flagWordsOf, valuesAmong } from '../../graph/launch-flags.js';
import { launchesAmong, textsOf, type Command } from '../../graph/launches.js';
import type { ComponentSpec } from '../../graph/model.js';
import { EXECUTOR_ANNOTATION } from '../../kube/keys.js';
import type { PlacedComponent } from '../context.js';
import { workerCommandsOf } from './command-line.js';

/** How the nodes of a replica are joined. */
export type Layout =
  { readonly mode: 'mp' | 'ray' | 'elastic' } | { readonly mode: 'data-parallel'; readonly localRanks: number };

export const SIZE_FLAGS = ['--tensor-parallel-size', '--pipeline-parallel-size', '--data-parallel-size'] as const;
const ELASTIC_FLAG = '--enable-elastic-ep';

const SHORT_FLAGS = new Map([
  ['-tp', '--tensor-parallel-size'],
  ['-pp', '--pipeline-parallel-size'],
  ['-dp', '--data-parallel-size'],
  ['-dpl', '--data-parallel-size-local'],
  ['-dpb', '--data-parallel-backend'],
  ['-dpa', '--data-parallel-address'],
  ['-dpr', '--data-parallel-start-rank'],
  ['-dpn', '--data-parallel-rank'],
  ['-r', '--node-rank'],
]);

/** Python's parser takes any beginning of a flag that no other flag shares. */
const ABBREVIATED = /^--(tensor|pipeline|enable-elastic)/;

/** The flags of one launch of vLLM. */
export type Flags = readonly string[];

export function vllmValues(flags: Flags, flag: string): string[] | undefined {
  return valuesAmong(
    flags,
    (name) => (SHORT_FLAGS.get(name) ?? name) === flag || (ABBREVIATED.test(name) && flag.startsWith(name)),
  );
}

/** 1 if it is not given, and undefined if it is not a number that the source tells. */
export function sizeIn(flags: Flags, flag: string): number | undefined {
  const [value = '1'] = vllmValues(flags, flag) ?? [];
  return /^[1-9]\d*$/.test(value) ? Number(value) : undefined;
}

export function isElastic(flags: Flags): boolean {
  const turnedOffAt = flags.findLastIndex((word) => word.replaceAll('_', '-') === '--no-enable-elastic-ep');
  return vllmValues(flags.slice(turnedOffAt + 1), ELASTIC_FLAG) !== undefined;
}

/** Where no launch can be seen, the flags are those that any command is given. */
export function flagsOfLaunches(commands: readonly Command[]): Flags[] {
  const launches = launchesAmong(commands, 'vllm');
  return launches.length > 0
    ? launches.map((launch) => flagWordsOf(launch, commands))
    : [commands.flatMap((command) => ['--', ...textsOf(command)])];
}

export function startsRay(commands: readonly Command[]): boolean {
  return commands.some((command) => /(^|[ /])ray start\b/.test(textsOf(command).join(' ')));
}

/** Whether the source has all that it takes to join the nodes, so that more could only get in its way. */
export function joinsItself(commands: readonly Command[]): boolean {
  const launches = flagsOfLaunches(commands);
  const has = (flag: string): boolean => launches.some((flags) => vllmValues(flags, `--${flag}`));
  const hasRanks =
    has('data-parallel-rank') ||
    (has('data-parallel-size-local') && (has('data-parallel-start-rank') || has('node-rank')));
  return (
    startsRay(commands) ||
    (has('node-rank') && has('master-addr') && has('headless')) ||
    (has('data-parallel-address') && hasRanks)
  );
}

export function executorOf({ annotations }: ComponentSpec): 'mp' | 'ray' {
  return annotations?.[EXECUTOR_ANNOTATION] === 'ray' ? 'ray' : 'mp';
}

function layoutFor(flags: Flags, worker: PlacedComponent): Layout | undefined {
  const [tensor = 1, pipeline = 1, data = 1] = SIZE_FLAGS.map((flag) => sizeIn(flags, flag));
  const gpus = gpusPerNode(worker);
  const worldSize = tensor * pipeline;
  if (gpus > 0 && worldSize > gpus) return { mode: executorOf(worker.spec) };
  if (isElastic(flags)) return { mode: 'elastic' };
  if (gpus === 0 || worldSize * data <= gpus) return undefined;
  const given = sizeIn(flags, '--data-parallel-size-local') ?? 1;
  const coversAll = given * (worker.spec.nodeCount ?? 1) === data;
  return { mode: 'data-parallel', localRanks: coversAll ? given : Math.floor(gpus / worldSize) };
}

/** The layouts that the worker's launches call for. Its pods can have only the first. */
export function layoutsOf(worker: PlacedComponent): Layout[] {
  const commands = workerCommandsOf(worker);
  if (joinsItself(commands)) return [];
  const layouts = flagsOfLaunches(commands).flatMap((flags) => layoutFor(flags, worker) ?? []);
  return distinctBy(layouts, (layout) => JSON.stringify(layout));
}
