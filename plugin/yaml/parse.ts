import { Diagnostics, InputError, type Origin } from '../../generators/base/diagnostics.js';
import { LIMITS } from '../../generators/base/limits.js';
import { countLineBreaks, lineFinder } from './lines.js';
import { loadSection, type Section } from './load.js';
import { checkDocument } from './measure.js';
import { findContestedField } from './merge-order.js';

export interface ParsedDocument {
  readonly value: unknown;
  readonly origin: Origin;
  /** How much larger than its text the document is with its aliases expanded. */
  readonly aliasBytes: number;
}

/** The line break before `---` and its directives, or between two JSON objects such as `jq` prints. */
const DOCUMENT_START = /\n(?:(?:%(?:YAML|TAG) .*\r?\n){0,8}---(?=\s|$)|(?<=\}\r?\n)\{)/g;

const TOO_LONG = `more than ${LIMITS.documentEntries} lines and commas in one document, which is the limit: split it with "---"`;
const CONTESTED = 'the "<<" below sets this too, and kubectl and kustomize disagree on which wins: move "<<" above it';

/** Documents are parsed one by one: memory stays small, each broken one is reported, and a line is cheap to find. */
function* sectionsOf(text: string, file: string): Generator<Section> {
  let start = 0;
  let firstLine = 1;
  for (const { index } of `\n${text}`.matchAll(DOCUMENT_START)) {
    if (index > start) yield { file, text: text.slice(start, index), firstLine };
    firstLine += countLineBreaks(text, start, index);
    start = index;
  }
  yield { file, text: text.slice(start), firstLine };
}

/** The parser needs about 100 bytes of memory for each value, however short, so they are estimated beforehand. */
function isTooLong(text: string): boolean {
  if (text.length <= LIMITS.documentEntries) return false;
  const separator = /[,\n]/g;
  let count = 0;
  while (count <= LIMITS.documentEntries && separator.test(text)) count++;
  return count > LIMITS.documentEntries;
}

function parseSection(section: Section): ParsedDocument[] {
  const { file, firstLine } = section;
  if (isTooLong(section.text)) throw new InputError({ origin: { file, lineOf: () => firstLine }, message: TOO_LONG });
  const { values, text } = loadSection(section);
  const findLine = lineFinder(text, firstLine);

  function originOf(index: PropertyKey): Origin {
    return { file, lineOf: (path) => findLine([index, ...path]) };
  }

  const documents = values.map((value, index) => {
    const origin = originOf(index);
    return { value, origin, aliasBytes: checkDocument(value, text.length, origin) };
  });
  const [index, ...path] = findContestedField(text) ?? [];
  if (index !== undefined) throw new InputError({ origin: originOf(index), path, message: CONTESTED });
  return documents.filter(({ value }) => value !== null);
}

/** The documents that can be read. The faults of the others go to `findings`. */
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
