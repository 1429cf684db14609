import { dump } from 'js-yaml';
import type { Fields } from '../../generators/base/records.js';
import { WRITE_SCHEMA } from './schema.js';

/** One line of ASCII that starts like a word, a path or a flag. */
const SIMPLE_LINE = /^-{0,2}[\w/$][ -~]*$/;
const NEEDS_QUOTES = /: | #|[: ]$/;
/** Lines of ASCII that neither start nor end with a blank. */
const SIMPLE_LINES = /^[!-~][ -~]*\n[ -~\n]*[!-~]\n?$/;
/** YAML gives a key of over 1,024 characters, quotes included, a line of its own. */
const LONGEST_LINE = 500;
const DOCUMENT_END = '\n...\n';

/** By their text. Most keys and values recur in every object. */
const lineForms = new Map<string, string>();
const MOST_LINE_FORMS = 5000;

export function dumpYaml(value: unknown): string {
  return dump(value, { schema: WRITE_SCHEMA, skipInvalid: true, noRefs: true, lineWidth: -1 });
}

/** js-yaml's text for the one item of a list, with its later lines moved to `indent`. */
function dumpItem(value: unknown, indent: string): string {
  const text = dumpYaml([value]);
  return text
    .slice('- '.length, text.endsWith(DOCUMENT_END) ? -DOCUMENT_END.length : -1)
    .replaceAll('\n  ', `\n${indent}`);
}

function isMapping(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

function lineForm(text: string): string | undefined {
  const known = lineForms.get(text);
  if (known !== undefined || text.length > LONGEST_LINE || !SIMPLE_LINE.test(text)) return known;
  const isBare =
    !NEEDS_QUOTES.test(text) && WRITE_SCHEMA.checkImplicitScalarTag(text) === WRITE_SCHEMA.defaultScalarTag;
  const form = isBare ? text : `'${text.replaceAll("'", "''")}'`;
  if (lineForms.size === MOST_LINE_FORMS) lineForms.clear();
  lineForms.set(text, form);
  return form;
}

function literalForm(text: string, indent: string): string | undefined {
  if (!SIMPLE_LINES.test(text)) return undefined;
  return `${text.endsWith('\n') ? '|' : '|-'}\n${indent}${text.trimEnd().replace(/\n(?!\n)/g, `\n${indent}`)}`;
}

/** A value that has no entries, unless it needs the library. */
function leaf(value: unknown, indent: string): string | undefined {
  if (typeof value === 'string') return value === '' ? "''" : (lineForm(value) ?? literalForm(value, indent));
  if (typeof value === 'boolean' || (Number.isSafeInteger(value) && !Object.is(value, -0))) return String(value);
  if (Array.isArray(value)) return '[]';
  return isMapping(value) ? '{}' : undefined;
}

function field(key: string, value: unknown, indent: string): string {
  const name = lineForm(key);
  if (name === undefined) return dumpItem({ [key]: value }, indent);
  const inner = `${indent}  `;
  const nested = block(value, inner);
  if (nested) return `${name}:\n${inner}${nested}`;
  const text = leaf(value, inner);
  return text === undefined ? dumpItem({ [key]: value }, indent) : `${name}: ${text}`;
}

/** The lines of a list or mapping, the first without its indent. Empty if the value has no entries. */
function block(value: unknown, indent: string): string {
  let text = '';
  if (Array.isArray(value)) {
    const inner = `${indent}  `;
    for (const item of value) {
      text += `${text && `\n${indent}`}- ${block(item, inner) || (leaf(item, inner) ?? dumpItem(item, inner))}`;
    }
  } else if (isMapping(value)) {
    for (const key in value) {
      if (value[key] !== undefined) text += `${text && `\n${indent}`}${field(key, value[key], indent)}`;
    }
  }
  return text;
}

/**
 * The bytes of `dumpYaml`, several times faster. js-yaml works out every style that each scalar could take, so the
 * nesting and the common scalars are written here, and it is asked only for the rest.
 */
export function writeYaml(value: unknown): string {
  // At the margin, a key that starts like a document marker needs quotes that it needs nowhere else.
  const text = isMapping(value) && Object.keys(value).every(lineForm) && block(value, '');
  if (!text) return dumpYaml(value);
  // Text that ends in blank lines must be closed.
  return text + (text.endsWith('\n') ? DOCUMENT_END : '\n');
}
