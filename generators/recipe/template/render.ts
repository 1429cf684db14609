import { InputError } from '../../base/diagnostics.js';
import { isFields, sortedEntries } from '../../base/records.js';
import { holderOf, parseExpression, tokensOf, type Expression, type Scope } from './expression.js';
import { ActionError, isTrue, printed } from './functions.js';

interface Action {
  readonly tokens: readonly string[];
  /** Runs `work`, and blames this action's line for its ActionError. */
  readonly blame: <Result>(work: () => Result) => Result;
}
type Piece = string | Action;
type Block = (scope: Scope) => string;

const ACTION = /\{\{(-\s)?(\/\*.*?\*\/|(?:"(?:[^"\\\n]|\\.)*"|`[^`]*`|[^"`])*?)(\s-)?\}\}/sy;

function refuse(message: string): never {
  throw new ActionError(message);
}

function blamer(source: string, start: number, file: string): Action['blame'] {
  return (work) => {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof ActionError)) throw error;
      const action = /^.*?(\}\}|$)/m.exec(source.slice(start, start + 120))?.[0];
      const lineOf = (): number => source.slice(0, start).split('\n').length;
      throw new InputError({ origin: { file, lineOf }, message: `${action}: ${error.message}` });
    }
  };
}

/** Text and actions, less comments and the white space that `{{-` and `-}}` trim. */
function split(source: string, file: string): Piece[] {
  const pieces: Piece[] = [];
  let position = 0;
  let trimsNext = false;
  for (;;) {
    const start = source.indexOf('{{', position);
    const between = source.slice(position, start < 0 ? undefined : start);
    const text = trimsNext ? between.trimStart() : between;
    if (start < 0) return [...pieces, text];
    const blame = blamer(source, start, file);
    ACTION.lastIndex = start;
    const [whole, trimsText, body = '', trimMark] = blame(
      () => ACTION.exec(source) ?? refuse('this action is not closed'),
    );
    pieces.push(trimsText ? text.trimEnd() : text);
    if (!body.startsWith('/*')) pieces.push({ tokens: tokensOf(body), blame });
    trimsNext = trimMark !== undefined;
    position = start + whole.length;
  }
}

function expressionOf({ blame }: Action, tokens: readonly string[]): Expression {
  const expression = blame(() => parseExpression(tokens));
  return (scope) => blame(() => expression(scope));
}

function entriesOf(value: unknown): [unknown, unknown][] {
  if (Array.isArray(value)) return [...value.entries()];
  if (isFields(value)) return sortedEntries(value);
  return refuse('range needs a list or a map');
}

/** `if`, `with` or `range`, up to its `end`. An `else if` is a further one that shares that `end`. */
function parseControl(action: Action, pieces: Piece[]): Block {
  const [keyword, ...head] = action.tokens;
  const declaration = head.indexOf(':=');
  const variables = head.slice(0, Math.max(0, declaration)).filter((token) => token !== ',');
  const subject = expressionOf(action, head.slice(declaration + 1));
  const [body, closing = action.blame(() => refuse(`this ${keyword} has no end`))] = parseBlock(pieces);
  let otherwise: Block = () => '';
  if (closing.tokens[0] === 'else') {
    const [, ...chained] = closing.tokens;
    if (chained[0] === 'if' || chained[0] === 'with') otherwise = parseControl({ ...closing, tokens: chained }, pieces);
    else {
      const [block, end] = parseBlock(pieces);
      if (chained.length > 0 || end?.tokens[0] !== 'end')
        closing.blame(() => refuse('expected a plain else, then end'));
      otherwise = block;
    }
  }
  return (scope) => {
    const value = subject(scope);
    function run(block: Block, entry: readonly unknown[]): string {
      const inner = new Map(variables.map((name, position) => [name, entry.at(position - variables.length)]));
      if (keyword !== 'if' && block === body) inner.set('.', entry.at(-1));
      return block([...scope, inner]);
    }
    if (!isTrue(value)) return run(otherwise, [value]);
    const entries = keyword === 'range' ? action.blame(() => entriesOf(value)) : [[value]];
    return entries.map((entry) => run(body, entry)).join('');
  };
}

function parseAction(action: Action, pieces: Piece[]): Block {
  const { tokens, blame } = action;
  const [first = '', operator] = tokens;
  if (first === 'if' || first === 'with' || first === 'range') return parseControl(action, pieces);
  if (!first.startsWith('$') || (operator !== ':=' && operator !== '=')) {
    const value = expressionOf(action, tokens);
    return (scope) => blame(() => printed(value(scope)));
  }
  const value = expressionOf(action, tokens.slice(2));
  return (scope) => {
    const holder = operator === '=' ? blame(() => holderOf(first, scope)) : scope.at(-1);
    holder?.set(first, value(scope));
    return '';
  };
}

/** Takes pieces up to an `else` or `end`, which it also gives. */
function parseBlock(pieces: Piece[]): [Block, Action | undefined] {
  const parts: (string | Block)[] = [];
  const block: Block = (scope) => parts.map((part) => (typeof part === 'string' ? part : part(scope))).join('');
  for (let piece = pieces.shift(); piece !== undefined; piece = pieces.shift()) {
    if (typeof piece === 'string') parts.push(piece);
    else if (piece.tokens[0] === 'else' || piece.tokens[0] === 'end') return [block, piece];
    else parts.push(parseAction(piece, pieces));
  }
  return [block, undefined];
}

/** Runs a Go text template in AICR's dialect. Printing a missing value is an error. */
export function renderTemplate(source: string, file: string, data: unknown): string {
  const [block, stray] = parseBlock(split(source, file));
  stray?.blame(() => refuse('there is no if, with or range to close'));
  return block([new Map(['.', '$'].map((name) => [name, data]))]);
}
