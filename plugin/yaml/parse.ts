import { isMap, isScalar, isSeq, type Document, type ParsedNode } from 'yaml';
import { Diagnostics, InputError, type FieldPath, type Origin } from '../../generators/base/diagnostics.js';
import { LIMITS } from '../../generators/base/limits.js';
import { countLineBreaks, loadSection, type Section } from './load.js';
import { checkDocument } from './measure.js';
import { readValue } from './values.js';

export interface ParsedDocument {
  readonly value: unknown;
  readonly origin: Origin;
  /** How much larger than its text the document is with its aliases expanded. */
  readonly aliasBytes: number;
}

/** The line break before `---` and its directives, or between two JSON objects such as `jq` prints. */
const DOCUMENT_START = /\n(?:(?:%(?:YAML|TAG) .*\n){0,8}---(?=\s|$)|(?<=\}\n)\{)/g;
/** What the parser would trip on: a blank line that starts with a tab, or the byte order mark of a joined file. */
const INVISIBLE = /\n(?:\t[ \t]*(?=\n|$)|\ufeff(?=---))/g;

const TOO_LONG = `more than ${LIMITS.documentEntries} lines and commas in one document, which is the limit: split it with "---"`;

/** Documents are parsed one by one: memory stays small, each broken one is reported, and a line is cheap to find. */
function* sectionsOf(saved: string, file: string): Generator<Section> {
  const text = saved.replace(/\r\n?/g, '\n').replace(INVISIBLE, '\n');
  let start = 0;
  let firstLine = 1;
  for (const { index } of `\n${text}`.matchAll(DOCUMENT_START)) {
    if (index > start) yield { file, text: text.slice(start, index), firstLine };
    firstLine += countLineBreaks(text, start, index);
    start = index;
  }
  yield { file, text: text.slice(start), firstLine };
}

/** The parser needs about a kilobyte of memory for each value, however short, so they are estimated beforehand. */
function isTooLong(text: string): boolean {
  if (text.length <= LIMITS.documentEntries) return false;
  const separator = /[,\n]/g;
  let count = 0;
  while (count <= LIMITS.documentEntries && separator.test(text)) count++;
  return count > LIMITS.documentEntries;
}

/** Where a field's key or an item starts, or else its nearest ancestor that exists. */
function offsetOf(node: ParsedNode | null | undefined, [name, ...rest]: FieldPath): number | undefined {
  if (name === undefined) return undefined;
  const item = isSeq(node) ? node.items[Number(name)] : undefined;
  if (item) return offsetOf(item, rest) ?? item.range[0];
  const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.source === String(name)) : undefined;
  return pair && (offsetOf(pair.value, rest) ?? pair.key.range[0]);
}

function parseSection(section: Section): ParsedDocument[] {
  const { file, firstLine, text } = section;
  if (isTooLong(text)) throw new InputError({ origin: { file, lineOf: () => firstLine }, message: TOO_LONG });
  // A syntax tree is many times larger than its value, so it is made again when a line is first asked for.
  let trees: Document.Parsed[] | undefined;

  function originOf(index: number): Origin {
    function lineOf(path: FieldPath): number {
      const root = (trees ??= loadSection(section))[index]?.contents;
      return firstLine + countLineBreaks(text, 0, offsetOf(root, path) ?? root?.range[0] ?? 0);
    }
    return { file, lineOf };
  }

  return loadSection(section).flatMap(({ contents }, index) => {
    const origin = originOf(index);
    const value = readValue(contents, section, origin);
    return value === null ? [] : { value, origin, aliasBytes: checkDocument(value, text.length, origin) };
  });
}

/** The documents that can be read. The faults of the others go to `diagnostics`. */
export function* readableDocuments(text: string, file: string, diagnostics: Diagnostics): Generator<ParsedDocument> {
  for (const section of sectionsOf(text, file)) yield* diagnostics.attempt(() => parseSection(section)) ?? [];
}

/** Reads YAML or JSON as Kubernetes does, less its empty documents. `file` is the name that faults show. */
export function parseDocuments(text: string, file: string): ParsedDocument[] {
  const diagnostics = new Diagnostics();
  const documents = [...readableDocuments(text, file, diagnostics)];
  diagnostics.throwErrors();
  return documents;
}
