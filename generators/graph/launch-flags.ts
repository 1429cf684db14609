import { workersIn } from './fingerprint.js';
import { commandsOf, dynamoLaunchesAmong, textsOf, type Command } from './launches.js';
import type { ComponentSpec } from './model.js';
import { runtimeSidecarOf } from './sidecar-mode.js';

/** A flag as Python's parsers read it: `_` is `-`, and a value may follow `=`. */
function flagIn(word: string): { name: string; values: string[] } {
  const [name = '', ...rest] = word.split('=');
  return { name: name.replaceAll('_', '-'), values: rest.length > 0 ? [rest.join('=')] : [] };
}

/** What follows the last use of a flag, up to the next flag. Undefined if it is not given. */
export function valuesAmong(words: readonly string[], isFlag: (name: string) => boolean): string[] | undefined {
  const at = words.findLastIndex((word) => word.startsWith('-') && isFlag(flagIn(word).name));
  if (at < 0) return undefined;
  const next = words.findIndex((word, position) => position > at && word.startsWith('-'));
  return [...flagIn(words[at] ?? '').values, ...words.slice(at + 1, next < 0 ? undefined : next)];
}

/** A launch that passes on `"$@"` gets its flags from another command, such as the call of its function. */
export function flagWordsOf(launch: Command, commands: readonly Command[]): string[] {
  const own = textsOf(launch);
  const callers = own.some((text) => /^\$\{?[@*]/.test(text))
    ? commands.filter(({ words }) => words !== launch.words)
    : [];
  return [...callers.flatMap((caller) => ['--', ...textsOf(caller)]), '--', ...own];
}

/** The values of a flag of Dynamo's launch in a container or, where none can be seen, of any of its commands. */
export function flagValues(container: unknown, flag: string): string[] | undefined {
  const commands = commandsOf(container);
  const launches = dynamoLaunchesAmong(commands);
  return (launches.length > 0 ? launches : commands)
    .map((command) => valuesAmong(flagWordsOf(command, commands), (name) => name === flag))
    .find(Boolean);
}

/** The first of these that is given names the model. */
const NAMING_FLAGS = ['--served-model-name', '--model-name', '--model', '--model-path'];

const STOCK_ENGINE = /(^|\/)(vllm|vllm-rs|trtllm-serve)$/;

/** As in `vllm serve MODEL`. */
function modelServedBy(container: unknown): string[] {
  return commandsOf(container).flatMap((command) => {
    const texts = textsOf(command);
    const at = texts.findIndex((text) => STOCK_ENGINE.test(text));
    const model = at < 0 ? undefined : texts.slice(at + 1).find((text) => text !== 'serve');
    return model && !model.startsWith('-') ? [model] : [];
  });
}

function modelsOf(worker: ComponentSpec): string[] {
  const sidecar = runtimeSidecarOf(worker);
  const containers = sidecar ? [sidecar, worker.main] : [worker.main];
  const given = NAMING_FLAGS.flatMap((flag) => containers.map((container) => flagValues(container, flag)));
  return given.find((values) => values?.length) ?? (sidecar ? modelServedBy(worker.main) : []);
}

/** The models that the workers' flags name, as far as those tell. */
export function declaredModels(workerSource: unknown): string[] {
  return [...new Set(workersIn(workerSource).flatMap(modelsOf))].sort();
}

/** Both lists, if `after` lacks a name that `before` has. */
export function droppedModels(before: unknown, after: unknown): { before: string[]; after: string[] } | undefined {
  const [old, fresh] = [declaredModels(before), declaredModels(after)];
  return fresh.length > 0 && old.some((name) => !fresh.includes(name)) ? { before: old, after: fresh } : undefined;
}
