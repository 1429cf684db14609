import { commandsOf, DEFAULT_SHELL, launchesAmong, type Command, type Launch } from '../../graph/launches.js';
import type { Container } from '../../graph/pod-schema.js';
import type { PlacedComponent } from '../context.js';
import type { Pod } from '../pod.js';

type CommandLine = Pick<Container, 'command' | 'args'>;

export function wordsOf({ command = [], args = [] }: CommandLine): string[] {
  return [...command, ...args];
}

export function shellLine(words: readonly string[]): string {
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)).join(' ');
}

export function inShell(...lines: string[]): CommandLine {
  return { command: DEFAULT_SHELL, args: [lines.join('\n')] };
}

export function withMain(pod: Pod, change: (main: Container) => Partial<Container>): Pod {
  const [main, ...others] = pod.containers;
  return { ...pod, containers: [{ ...main, ...change(main) }, ...others] };
}

/** What a worker's main container may run, before any flags are added. */
export function workerCommandsOf({ spec: { main }, graph }: PlacedComponent): Command[] {
  return commandsOf({ command: DEFAULT_SHELL, ...main, env: { ...graph.env, ...main.env } });
}

/** A launch whose text comes from one of the container's variables has no place in its script. */
export function isEditable({ words, scriptAt, pythonAt, moduleAt }: Launch): boolean {
  return scriptAt === undefined || (words[pythonAt]?.start !== undefined && words[moduleAt]?.end !== undefined);
}

/** Puts `text` at one place of each launch, all of which are in one script. */
export function withInsertions(
  main: CommandLine,
  launches: readonly Launch[],
  placeIn: (launch: Launch) => number | undefined,
  text: string,
): CommandLine {
  const places = [...new Set(launches.flatMap((launch) => placeIn(launch) ?? []))].sort((left, right) => left - right);
  // Right before a redirection, a number would be read as its file descriptor.
  const insertAt = (script: string, place: number): string =>
    script.slice(0, place) + text + script.slice(place).replace(/^(?=[<>])/, ' ');
  const edited = wordsOf(main).map((word, at) =>
    at === launches[0]?.scriptAt ? places.reduceRight(insertAt, word) : word,
  );
  const commandLength = main.command?.length ?? 0;
  return { command: edited.slice(0, commandLength), args: main.args && edited.slice(commandLength) };
}

/** Passes flags to each launch of the backend, through a shell if they hold arithmetic. */
export function withFlags(main: CommandLine, backend: string, flags: readonly string[]): CommandLine {
  const launches = launchesAmong(commandsOf(main), backend);
  if (launches.length === 0) return {};
  if (launches[0]?.scriptAt !== undefined) {
    return withInsertions(main, launches, ({ words, moduleAt }) => words[moduleAt]?.end, ` ${flags.join(' ')}`);
  }
  if (flags.some((flag) => flag.startsWith('$((')))
    return inShell(`exec ${shellLine(wordsOf(main))} ${flags.join(' ')}`);
  return { args: [...(main.args ?? []), ...flags] };
}

/** Runs lines of shell before the container's own command. */
export function after(pod: Pod, ...setUp: string[]): Pod {
  return withMain(pod, (main) => inShell('set -e', ...setUp, `exec ${shellLine(wordsOf(main))}`));
}

/** Puts variables before or after the main container's own, which win. */
export function withVariables(pod: Pod, place: 'first' | 'last', variables: NonNullable<Container['env']>): Pod {
  if (variables.length === 0) return pod;
  return withMain(pod, ({ env = [] }) => {
    const added = variables.filter(({ name }) => !env.some((own) => own.name === name));
    return { env: place === 'first' ? [...added, ...env] : [...env, ...added] };
  });
}
