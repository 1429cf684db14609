import { loadAll, YAMLException, type LoadOptions } from 'js-yaml';
import { InputError } from '../../generators/base/diagnostics.js';
import { LIMITS } from '../../generators/base/limits.js';
import { BYTES_PER_VALUE, TOO_DEEP } from './measure.js';
import { READ_SCHEMA } from './schema.js';

/** A part of a file that can be parsed by itself. */
export interface Section {
  readonly file: string;
  readonly text: string;
  readonly firstLine: number;
}

const OPTIONS: LoadOptions = {
  schema: READ_SCHEMA,
  maxDepth: LIMITS.nesting,
  maxTotalMergeKeys: LIMITS.aliasBytes / BYTES_PER_VALUE,
};

const UNDER_INDENTED = 'deficient indentation';
const AMPLE_INDENT = ' '.repeat(256);
/** Each under-indented line costs another parse of its document, so their total is bounded. */
const REPARSE_BYTES = 16 * 1024 * 1024;

/** The parser's reasons that quote the input, which may be a Secret's value, or that do not say what to do. */
const REWORDED: readonly [RegExp, string][] = [
  [/maxDepth/, TOO_DEEP],
  [/maxTotalMergeKeys/, 'merge keys expand this document past the limit: use fewer'],
  [/^duplicated mapping key/, 'this key appears twice in one mapping: remove one, or put "---" between two objects'],
  [/\btag\b/, 'a value that starts with "!" is a YAML tag, and this one cannot be read: put it in quotes'],
  [/alias/, 'a value that starts with "*" must name an earlier anchor: correct it, or put it in quotes'],
  [/complex keys/, 'a key must be text: fill in any {{ template }} first, or put it in quotes'],
  [/^deficient indentation/, 'a quote or bracket is still open here: close it, or indent this line further'],
];

/** What pasting leaves behind. The parser stumbles on that line or soon after, and says only what it expected. */
const SLIPS: readonly [RegExp, string][] = [
  [/^```/, 'a Markdown code fence: remove this line and the one that closes it'],
  [/^(<{7}|={7}|>{7})/, "a merge conflict's mark: resolve the conflict"],
  [/^\s*\/[/*]/, 'neither YAML nor JSON has this kind of comment: remove it'],
  [/^[ -]*([\w./-]+:)?\u00a0/, 'a no-break space, as copied from a web page: replace it with a plain space'],
];
const SLIP_REACH = 2;

function faultOf({ reason, mark }: YAMLException, { file, text, firstLine }: Section): InputError {
  const faultAt = (at: number, message: string): InputError =>
    new InputError({ message, origin: { file, lineOf: () => firstLine + at } });
  const stumbled = mark?.line ?? 0;
  const lines = text.split('\n', stumbled + 1);
  for (let at = Math.max(0, stumbled - SLIP_REACH); at <= stumbled; at++) {
    const slip = SLIPS.find(([form]) => form.test(lines[at] ?? ''));
    if (slip) return faultAt(at, slip[1]);
  }
  return faultAt(stumbled, REWORDED.find(([form]) => form.test(reason))?.[1] ?? `not valid YAML: ${reason}`);
}

/**
 * A section's documents, and the text that gave them.
 * Kubernetes lets the lines inside brackets or quotes start in any column, and people do put a closing `]` under its
 * key. YAML forbids that, so such a line is indented, which changes neither values nor line numbers.
 */
export function loadSection(section: Section): { values: unknown[]; text: string } {
  let { text } = section;
  let maybeUnclosed: YAMLException | undefined;
  for (let parsed = text.length; ; parsed += text.length) {
    try {
      return { values: loadAll(text, OPTIONS), text };
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error;
      const position = error.mark?.position ?? text.length;
      if (error.reason !== UNDER_INDENTED || position >= text.length || parsed > REPARSE_BYTES) {
        throw faultOf(maybeUnclosed ?? error, section);
      }
      if (!']}'.includes(text.charAt(position))) maybeUnclosed ??= error;
      const lineStart = position - (error.mark?.column ?? 0);
      text = text.slice(0, lineStart) + AMPLE_INDENT + text.slice(lineStart);
    }
  }
}
