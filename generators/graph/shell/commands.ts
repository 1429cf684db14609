import { forEachChild, parse, type Assignment, type Command, type SyntaxNode } from 'unbash';
import { distinctBy, words } from '../../base/records.js';
import { argumentsOf, joined, spanOf, textOf, valueOf, type Characters, type Lookup, type Span } from './expansion.js';

/** An argument as its program gets it, and the place of the word that it came from. */
export interface Argument extends Span {
  readonly text: string;
}

/** By name, each value that a variable may have: branches are all taken. */
export type Variables = Map<string, readonly (readonly Characters[])[]>;

interface Reading {
  readonly variables: Variables;
  readonly commands: Argument[][];
  /** How many more characters may be expanded. A script that doubles a variable on each line would never end. */
  allowance: number;
}

const ALLOWANCE = 1_000_000;
const MOST_VALUES = 8;
const MOST_NESTED_SCRIPTS = 4;

const SHELL = /(^|\/)((a|ba|da|k|z)?sh|su|runuser)$|^\$\{?(SHELL|BASH)\}?$/;
/** Their arguments may look like a command, and are never run. */
const NEVER_RUNS = words(': [ echo false grep logger pgrep pkill printf test true');
const BRANCHING = words('AndOr ArithmeticFor Case For If Select While');

/** Which of a command's arguments is a script that it has a shell run, or -1. */
export function scriptIndexIn(texts: readonly string[]): number {
  const shell = texts.findIndex((text) => SHELL.test(text));
  const option = texts.findIndex((text, at) => shell >= 0 && at > shell && /^-[a-zA-Z]*c[a-zA-Z]*$/.test(text));
  const isOperand = (text: string, at: number): boolean =>
    at > option && !/^[-+]/.test(text) && !/^[-+]\w*o$/i.test(texts[at - 1] ?? '');
  return option < 0 ? -1 : texts.findIndex(isOperand);
}

/** Calls `expand` once for each value of the variables that it reads. */
function forEachValue<Result>(reading: Reading, expand: (lookup: Lookup) => Result): Result[] {
  const results: Result[] = [];
  let count = 1;
  while (results.length < count) {
    const lookup: Lookup = (name) => {
      const values = reading.variables.get(name) ?? [];
      const items = values[Math.min(results.length, values.length - 1)];
      count = Math.max(count, values.length);
      for (const item of items ?? []) reading.allowance -= item.length + 1;
      return reading.allowance > 0 ? items : undefined;
    };
    results.push(expand(lookup));
  }
  return results;
}

function assign({ name, value, append }: Assignment, script: Characters, reading: Reading, isBranch: boolean): void {
  const values = forEachValue(reading, (lookup) => {
    const before = (append && lookup(name)) || [];
    return value.type === 'Word'
      ? [[...before.flat(), ...valueOf(value, script, lookup)]]
      : [...before, ...value.elements.flatMap((element) => argumentsOf(element, script, lookup))];
  });
  const kept = isBranch ? (reading.variables.get(name) ?? []) : [];
  reading.variables.set(name, [...kept, ...values].slice(-MOST_VALUES));
}

function filesWrittenBy({ redirects }: Command): string[] {
  return redirects.flatMap((each) =>
    each.type === 'Redirect' && /^>[>|]?$/.test(each.operator) ? (each.target?.value ?? []) : [],
  );
}

/** The here-documents that a shell reads, or that are saved for one to read later. */
function hereScriptsOf(command: Command, script: Characters, feedsShell: boolean): Characters[] {
  const program = command.name?.value ?? '';
  const isSaved = filesWrittenBy(command).some((file) => !file.startsWith('/dev/'));
  if (!SHELL.test(program) && program !== 'tee' && !(program === 'cat' && (isSaved || feedsShell))) return [];
  return command.redirects.flatMap((each) =>
    each.type === 'HereDoc' ? [script.slice(each.body.pos, each.body.end)] : [],
  );
}

function readCommand(command: Command, script: Characters, reading: Reading, depth: number, feedsShell: boolean): void {
  const written = [command.name ?? [], command.args].flat().filter((each) => each.type === 'Word');
  const printsScript = feedsShell || filesWrittenBy(command).some((file) => file.endsWith('.sh'));
  const expansions = forEachValue(reading, (lookup) =>
    written.flatMap((word) =>
      argumentsOf(word, script, lookup).map((value) => ({ value, text: textOf(value), ...spanOf(script, word) })),
    ),
  );
  for (const all of expansions.filter(({ length }) => length > 0)) {
    const texts = all.map(({ text }) => text);
    const program = texts[0]?.replace(/^.*\//, '') ?? '';
    if (program === 'shift' || (program === 'set' && texts[1] === '--')) reading.variables.delete('@');
    const operands = all.slice(1).map(({ value }) => value);
    const isEvaluated = program === 'eval' || (printsScript && (program === 'echo' || program === 'printf'));
    if (NEVER_RUNS.has(program) && !isEvaluated) continue;
    const inner = isEvaluated ? joined(operands, program === 'printf' ? '\n' : ' ') : all[scriptIndexIn(texts)]?.value;
    if (inner) readScript(inner, reading, depth + 1);
    else reading.commands.push(all.map(({ text, start, end }) => ({ text, start, end })));
  }
  for (const inner of hereScriptsOf(command, script, feedsShell)) readScript(inner, reading, depth + 1);
}

function isPipeToShell(node: SyntaxNode): boolean {
  const last = node.type === 'Pipeline' ? node.commands.at(-1) : undefined;
  return last?.type === 'Command' && SHELL.test(last.name?.value ?? '');
}

function readScript(script: Characters, reading: Reading, depth: number): void {
  if (depth > MOST_NESTED_SCRIPTS) return;
  const functions: SyntaxNode[] = [];
  const visit = (node: SyntaxNode, isBranch: boolean, feedsShell = false): void => {
    if (node.type === 'Function') {
      functions.push(node.body);
    } else if (node.type === 'Command') {
      // Before a program, an assignment is for that program alone. After `export` and its like, it is an argument.
      for (const each of node.name ? node.args : node.prefix) {
        if (each.type === 'Assignment') assign(each, script, reading, isBranch);
      }
      readCommand(node, script, reading, depth, feedsShell);
    } else if (node.type !== 'Word') {
      if (node.type === 'For') reading.variables.delete(node.name.value);
      forEachChild(node, (child) => visit(child, isBranch || BRANCHING.has(node.type), isPipeToShell(node)));
    }
  };
  visit(parse(textOf(script)), false);
  // A function runs after the lines that follow it have set its variables, and has arguments of its own.
  if (functions.length > 0) reading.variables.delete('@');
  for (const body of functions) visit(body, true);
}

/** The simple commands that a script may run, with its variables filled in as far as they can be known. */
export function commandsInScript(script: Characters, variables: Variables): Argument[][] {
  const reading: Reading = { variables: new Map(variables), commands: [], allowance: ALLOWANCE };
  readScript(script, reading, 0);
  return distinctBy(reading.commands, (command) => JSON.stringify(command));
}
