import { fieldsOf } from '../base/records.js';
import { commandsInScript, scriptIndexIn, type Argument, type Variables } from './shell/commands.js';
import { charactersOf, textOf, type Characters } from './shell/expansion.js';

// These read a container as the source has it, as it is rendered, or as a frozen generation holds it.

export interface Command {
  readonly words: readonly Argument[];
  /** The script that holds it, as an index into `command` and `args` together. Absent if the container runs it directly. */
  readonly scriptAt?: number;
}

/** A command that runs a Python module. */
export interface Launch extends Command {
  readonly pythonAt: number;
  readonly moduleAt: number;
}

export const DEFAULT_SHELL = ['/bin/sh', '-c'];

export function isPython(word = ''): boolean {
  return /(^|\/)python[\d.]*$/.test(word);
}

export function textsOf({ words: all }: Command): string[] {
  return all.map(({ text }) => text);
}

function literalVariablesOf(env: unknown): Map<string, string> {
  const entries = Array.isArray(env)
    ? env.map(fieldsOf).map(({ name, value }) => [name, value])
    : Object.entries(fieldsOf(env));
  return new Map(entries.filter((entry): entry is [string, string] => typeof entry[1] === 'string'));
}

/** The word once the kubelet has filled in each `$(NAME)`. */
function asStarted(word: string, env: ReadonlyMap<string, string>): Characters {
  return [...word.matchAll(/\$\((\w+)\)|[^]/g)].flatMap(({ 0: written, 1: name = '', index: start }) => {
    const value = env.get(name);
    if (value === undefined) {
      return written.split('').map((character, at) => ({ character, start: start + at, end: start + at + 1 }));
    }
    return charactersOf(value, /\s/.test(value) ? {} : { start, end: start + written.length });
  });
}

/** Every command that the container may run. With no `command`, a lone script goes to Dynamo's default shell. */
export function commandsOf(container: unknown): Command[] {
  const { command, args, env } = fieldsOf(container);
  const literals = literalVariablesOf(env);
  const written = [command ?? [], args ?? []].flat().map(String);
  const texts = written.map((word) => (word.includes('$(') ? textOf(asStarted(word, literals)) : word));
  const shellScriptAt = !command && /^[^-].*\s/s.test(texts[0] ?? '') ? 0 : scriptIndexIn(texts);
  const inScript = (scriptAt: number, operands: readonly string[]): Command[] => {
    const variables: Variables = new Map([...literals].map(([name, value]) => [name, [[charactersOf(value)]]]));
    variables.set('@', [operands.map((operand) => charactersOf(operand))]);
    return commandsInScript(asStarted(written[scriptAt] ?? '', literals), variables).map((each) => ({
      words: each,
      scriptAt,
    }));
  };
  if (shellScriptAt >= 0) return inScript(shellScriptAt, texts.slice(shellScriptAt + 2));
  // An entry point may take a whole command as one argument.
  const handedOn = texts.findIndex((text) => /python[\d.]*\s/.test(text));
  return handedOn >= 0 && !texts.some(isPython) ? inScript(handedOn, []) : [{ words: texts.map((text) => ({ text })) }];
}

function launchAt(command: Command, moduleAt: number): Launch[] {
  const texts = textsOf(command);
  if (moduleAt < 1 || texts.includes('--help') || texts.includes('-h')) return [];
  const pythonAt = texts.slice(0, moduleAt).findLastIndex((text) => isPython(text) || text.startsWith('$'));
  return [{ ...command, moduleAt, pythonAt: pythonAt < 0 ? Math.max(0, moduleAt - 2) : pythonAt }];
}

/** The commands that run `dynamo.<module>`, or any of Dynamo's modules. */
export function dynamoLaunchesAmong(commands: readonly Command[], module = ''): Launch[] {
  const name = `dynamo.${module}`;
  return commands.flatMap((command) => {
    const isModule = (text: string, at: number, all: string[]): boolean =>
      text.startsWith(all[at - 1] === '-m' ? name : `-m${name}`);
    return launchAt(command, textsOf(command).findIndex(isModule));
  });
}

/** Python with a module or file that is named after the backend. In the last command, any argument may name it. */
function otherLaunchesAmong(commands: readonly Command[], backend: string): Launch[] {
  return commands.flatMap((command) => {
    const texts = textsOf(command);
    const pythonAt = texts.findIndex(isPython);
    const programAt = texts.findIndex((text, at) => at > pythonAt && !text.startsWith('-'));
    if (pythonAt < 0 || texts[programAt - 1] === '-c' || texts[programAt] === 'pip') return [];
    const named = texts.slice(programAt, command === commands.at(-1) ? undefined : programAt + 1);
    return named.some((text) => text.includes(backend)) ? launchAt(command, programAt) : [];
  });
}

/** The commands that start the backend's engine. Whatever Python a container runs directly is taken for it. */
export function launchesAmong(commands: readonly Command[], backend: string): Launch[] {
  const ofDynamo = dynamoLaunchesAmong(commands, backend);
  if (ofDynamo.length > 0) return ofDynamo;
  const [first] = commands;
  const isDirect = first && first.scriptAt === undefined && isPython(first.words[0]?.text);
  return isDirect ? [{ ...first, pythonAt: 0, moduleAt: 0 }] : otherLaunchesAmong(commands, backend);
}

/** Such as `frontend` for `python3 -m dynamo.frontend`. */
export function dynamoModulesRunBy(container: unknown): string[] {
  return dynamoLaunchesAmong(commandsOf(container)).map(
    ({ words: all, moduleAt }) => all[moduleAt]?.text.split('.')[1] ?? '',
  );
}
