import type { Container } from '../../graph/pod-schema.js';
import type { Pod } from '../pod.js';

type CommandLine = Pick<Container, 'command' | 'args'>;

export function wordsOf({ command = [], args = [] }: CommandLine): string[] {
  return [...command, ...args];
}

export function shellLine(words: readonly string[]): string {
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)).join(' ');
}

export function inShell(...lines: string[]): CommandLine {
  return { command: ['/bin/sh', '-c'], args: [lines.join('\n')] };
}

export function withMain(pod: Pod, change: (main: Container) => Partial<Container>): Pod {
  const [main, ...others] = pod.containers;
  return { ...pod, containers: [{ ...main, ...change(main) }, ...others] };
}

function runsPython({ command = [] }: CommandLine): boolean {
  return /(^|\/)python[\d.]*$/.test(command[0] ?? '');
}

/** From `python` to the first word that names the backend, within one command and outside comments. */
function launchPattern(framework: string): RegExp {
  const gap = String.raw`(?:[ \t]|\\\n)+`;
  const word = String.raw`[^\s|&;\\'"]`;
  return new RegExp(
    String.raw`(?<![\w./-])[\w./-]*python(?<!^[ \t]*#.*)[\d.]*${gap}(?:${word}+${gap}){0,8}?${word}*${framework}${word}*`,
    'm',
  );
}

/** Edits the backend's launch within a script. Undefined if no script holds one. */
export function editLaunch(
  main: CommandLine,
  framework: string,
  edit: (launch: string) => string,
): CommandLine | undefined {
  const words = wordsOf(main);
  // Prefer Dynamo's module to an earlier line that only mentions the backend, such as a download to its cache.
  for (const pattern of [launchPattern(String.raw`dynamo\.${framework}`), launchPattern(framework)]) {
    const at = words.findIndex((word) => pattern.test(word));
    if (at < 0) continue;
    const edited = words.map((word, index) => (index === at ? word.replace(pattern, edit) : word));
    const commandLength = main.command?.length ?? 0;
    return { command: edited.slice(0, commandLength), args: main.args && edited.slice(commandLength) };
  }
  return undefined;
}

export function acceptsFlags(main: CommandLine, framework: string): boolean {
  return runsPython(main) || editLaunch(main, framework, String) !== undefined;
}

/** Passes flags to the backend, through a shell if they hold arithmetic. */
export function withFlags(main: CommandLine, framework: string, flags: readonly string[]): CommandLine {
  if (!runsPython(main)) return editLaunch(main, framework, (launch) => `${launch} ${flags.join(' ')}`) ?? {};
  if (flags.some((flag) => flag.startsWith('$((')))
    return inShell(`exec ${shellLine(wordsOf(main))} ${flags.join(' ')}`);
  return { args: [...(main.args ?? []), ...flags] };
}
