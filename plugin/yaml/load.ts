import { Composer, Lexer, Parser, type CST, type Document, type ErrorCode } from 'yaml';
import { InputError } from '../../generators/base/diagnostics.js';
import { LIMITS } from '../../generators/base/limits.js';
import { TOO_DEEP } from './measure.js';

/** A part of a file that can be parsed by itself. */
export interface Section {
  readonly file: string;
  readonly text: string;
  readonly firstLine: number;
}

/** Scalars stay text and keys go unchecked, for `readValue` to do both as Kubernetes does. */
const OPTIONS = { schema: 'failsafe', resolveKnownTags: false, uniqueKeys: false, strict: false } as const;
/** The parser's stack also holds the document, and the scalar that is being read. */
const DEEPEST_STACK = LIMITS.nesting + 2;
const BLANK_LINES = /^[ \n]*(\n|$)/;

export const BAD_TAG = 'a value that starts with "!" is a YAML tag, and this one cannot be read: put it in quotes';
export const BAD_ALIAS = 'a value that starts with "*" must name an earlier anchor: correct it, or put it in quotes';
const STILL_OPEN = 'a quote or bracket is still open here: close it, or indent the lines inside it';

/** The parser's own messages can quote the input, which may be a Secret's value. */
const ADVICE: Partial<Record<ErrorCode, string>> = {
  BAD_ALIAS,
  BAD_DQ_ESCAPE: 'not valid YAML: a backslash in double quotes starts an escape: double it, or use single quotes',
  BAD_INDENT: 'not valid YAML: bad indentation: line this up with its neighbours',
  BAD_SCALAR_START: 'not valid YAML: a value cannot start with this character: put it in quotes',
  BLOCK_AS_IMPLICIT_KEY: 'not valid YAML: a value has ": " in it: put it in quotes, or start a new line',
  MULTILINE_IMPLICIT_KEY: 'not valid YAML: bad indentation, or the line above lacks a colon or a comma',
  TAB_AS_INDENT: 'not valid YAML: tab characters must not be used in indentation: use spaces',
  TAG_RESOLVE_FAILED: BAD_TAG,
};
const GENERAL_ADVICE = 'not valid YAML: check the indentation, colons, commas and quotes here';

/** What pasting leaves behind. The parser stumbles on that line or soon after, and says only what it expected. */
const SLIPS: readonly [RegExp, string][] = [
  [/^```/, 'a Markdown code fence: remove this line and the one that closes it'],
  [/^(<{7}|={7}|>{7})/, "a merge conflict's mark: resolve the conflict"],
  [/^\s*\/[/*]/, 'neither YAML nor JSON has this kind of comment: remove it'],
  [/^[ -]*([\w./-]+:)?\u00a0/, 'a no-break space, as copied from a web page: replace it with a plain space'],
];
const SLIP_REACH = 2;

/** Kubernetes refuses them and the parser does not. Those that may be in a comment are let be. */
const CONTROL_CHARACTER = /(?<![^\n])[^#\n]*?[^\t\n -\uffff]/;

export function countLineBreaks(text: string, from: number, to: number): number {
  let count = 0;
  for (let at = text.indexOf('\n', from); at >= 0 && at < to; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

export function faultAt({ file, text, firstLine }: Section, offset: number, message: string): InputError {
  const lines = text.split('\n', countLineBreaks(text, 0, offset) + 1);
  const faultOnLine = (at: number, advice: string): InputError =>
    new InputError({ message: advice, origin: { file, lineOf: () => firstLine + at } });
  for (let at = Math.max(0, lines.length - 1 - SLIP_REACH); at < lines.length; at++) {
    const slip = SLIPS.find(([form]) => form.test(lines[at] ?? ''));
    if (slip) return faultOnLine(at, slip[1]);
  }
  return faultOnLine(lines.length - 1, message);
}

/** Whether the lexeme starts a value in brackets, or one in quotes that reaches the end of its line. */
function opensValue(lexeme: string, text: string, offset: number): boolean {
  if (lexeme === '[' || lexeme === '{') return true;
  return (lexeme[0] === '"' || lexeme[0] === "'") && text[offset + lexeme.length] === '\n';
}

/** The parser would add a space for blank lines after a `\`, and so change fingerprints. The length stays the same. */
function withEscapedBreaksJoined(quoted: string): string {
  return quoted.replace(/\\(\n[ \t\n]*|.)/g, (escape) => (escape[1] === '\n' ? '\\\n'.padEnd(escape.length) : escape));
}

/**
 * Kubernetes lets the lines inside brackets or quotes start in any column, and people do put a closing `]` under its
 * key. YAML allows that only at the top of a document, so if `lenient`, a new lexer takes over at each such value.
 */
function* tokensOf(section: Section, lenient: boolean): Generator<CST.Token> {
  const parser = new Parser();
  const { text } = section;
  let lexemes = new Lexer().lex(text);
  for (let next = lexemes.next(); !next.done; next = lexemes.next()) {
    let lexeme = next.value;
    const open = parser.stack.at(-1);
    if (lenient && open?.type !== 'flow-collection' && opensValue(lexeme, text, parser.offset)) {
      lexemes = new Lexer().lex(text.slice(parser.offset));
      lexemes.next(); // The mark of a new document.
      lexeme = lexemes.next().value ?? lexeme;
    }
    for (const token of parser.next(lexeme[0] === '"' ? withEscapedBreaksJoined(lexeme) : lexeme)) {
      yield token;
      if (token.type === 'error') return;
    }
    // Under a header such as `|2`, the lexer cuts off last lines of spaces that belong to the text.
    if (open?.type === 'block-scalar' && open.source)
      open.source += BLANK_LINES.exec(text.slice(parser.offset))?.[0] ?? '';
    if (parser.stack.length > DEEPEST_STACK) throw faultAt(section, parser.offset, TOO_DEEP);
  }
  yield* parser.end();
}

function compose(section: Section, lenient: boolean): Document.Parsed[] {
  return [...new Composer(OPTIONS).compose(tokensOf(section, lenient), true)];
}

/** A section's syntax trees, or its first syntax error. */
export function loadSection(section: Section): Document.Parsed[] {
  const control = section.text.search(CONTROL_CHARACTER);
  if (control >= 0) throw faultAt(section, control, 'not valid YAML: a control character: remove it');
  const documents = compose(section, true);
  const error = documents.find(({ errors }) => errors.length > 0)?.errors[0];
  if (!error) return documents;
  // Only indentation tells where a quote or bracket should have closed. The lexer heeds it only if another quote follows.
  const [first = error, second] = compose({ ...section, text: `${section.text}\n#"'` }, false).flatMap(
    ({ errors }) => errors,
  );
  // A line that is indented too far is read as the end of a key that starts on the line above.
  const { code, message, pos } =
    second?.code === 'MULTILINE_IMPLICIT_KEY' && second.pos[0] === first.pos[0] ? second : first;
  const advice = /^Missing closing|end with a [\]}]$/.test(message) ? STILL_OPEN : (ADVICE[code] ?? GENERAL_ADVICE);
  throw faultAt(section, code === 'MULTILINE_IMPLICIT_KEY' ? pos[1] : pos[0], advice);
}
