import type { Word, WordPart } from 'unbash';

/** Where something stands in the outermost script. Absent for text from elsewhere, such as a container's variable. */
export interface Span {
  readonly start?: number;
  readonly end?: number;
}

/** Each character keeps its place through quotes and variables, so a script within a script can be edited too. */
export type Characters = readonly (Span & { readonly character: string })[];

/** A variable's items: one, unless it is an array. Undefined if its value cannot be known. */
export type Lookup = (name: string) => readonly Characters[] | undefined;

/** No script can hold it, so it can mark where one argument ends. */
const BREAK = { character: '\0' };

export function charactersOf(text: string, span: Span = {}): Characters {
  return text.split('').map((character) => ({ character, ...span }));
}

export function textOf(characters: Characters): string {
  return characters.map(({ character }) => character).join('');
}

export function spanOf(script: Characters, { pos, end }: { readonly pos: number; readonly end: number }): Span {
  return { start: script[pos]?.start, end: script[end - 1]?.end };
}

export function joined(items: readonly Characters[], separator = ' '): Characters {
  return items.flatMap((item, at) => (at === 0 ? item : [{ character: separator }, ...item]));
}

/** `value` is `written` less its escapes. */
function unescaped(written: Characters, value: string): Characters {
  let from = 0;
  return value.split('').map((character) => {
    const start = written[from]?.start;
    while (from < written.length && written[from]?.character !== character) from += 1;
    from += 1;
    return { character, start, end: written[from - 1]?.end };
  });
}

function itemsOf(part: WordPart, script: Characters, lookup: Lookup): readonly Characters[] | undefined {
  if (part.type === 'SimpleExpansion') return lookup(part.text.slice(1));
  if (part.type !== 'ParameterExpansion' || part.prefix || /[^@*]/.test(part.index?.text ?? '')) return undefined;
  const { operation } = part;
  const items = lookup(part.parameter);
  if (!operation) return items;
  if (operation.type !== 'Default' || operation.operator.endsWith('+')) return undefined;
  if (operation.operator.endsWith('?') || items?.some((item) => item.length > 0)) return items;
  return [valueOf(operation.operand, script, lookup)];
}

function expandPart(part: WordPart, script: Characters, lookup: Lookup, isQuoted: boolean): Characters {
  const written = script.slice(part.pos, part.end);
  if (part.type === 'Literal') return unescaped(written, part.value);
  if (part.type === 'SingleQuoted') return written.slice(1, -1);
  if (part.type === 'AnsiCQuoted') return unescaped(written.slice(2), part.value);
  if (part.type === 'DoubleQuoted') return part.parts.flatMap((inner) => expandPart(inner, script, lookup, true));
  const items = itemsOf(part, script, lookup);
  if (!items) return written;
  // A value of several words was written in quotes, where more can be added. After a single word, more must go here.
  const placed = items.map((item) =>
    /\s/.test(textOf(item)) ? item : charactersOf(textOf(item), spanOf(script, part)),
  );
  return joined(placed, BREAK.character).map((each) => (!isQuoted && /\s/.test(each.character) ? BREAK : each));
}

function expandWord(word: Word, script: Characters, lookup: Lookup, isQuoted: boolean): Characters {
  if (!word.parts) return unescaped(script.slice(word.pos, word.end), word.value);
  return word.parts.flatMap((part) => expandPart(part, script, lookup, isQuoted));
}

/** What an assignment makes of the word. An expansion that cannot be known stays as it was written. */
export function valueOf(word: Word, script: Characters, lookup: Lookup): Characters {
  return expandWord(word, script, lookup, true).map((each) =>
    each.character === BREAK.character ? { character: ' ' } : each,
  );
}

/** The arguments that a command gets from the word, less empty ones. */
export function argumentsOf(word: Word, script: Characters, lookup: Lookup): Characters[] {
  const all: Characters[number][][] = [[]];
  for (const each of expandWord(word, script, lookup, false)) {
    if (each.character === BREAK.character) all.push([]);
    else all.at(-1)?.push(each);
  }
  return all.filter((argument) => argument.length > 0);
}
