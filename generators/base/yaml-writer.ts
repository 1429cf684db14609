import { isFields } from './records.js';
import { isAmbiguous } from './yaml-scalars.js';

interface Layout {
  /** One level of indentation. */
  readonly step: string;
  readonly sortKeys?: boolean;
}

/** What is invisible, or a line break to some parsers. */
const NEEDS_ESCAPES = /[^\n -~\xa1-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd\u{10000}-\u{10ffff}]|^\s+$/u;
const ESCAPED = /["\\\p{Cc}\p{Cs}\xa0\u2028\u2029\ufeff\ufffe\uffff]/gu;
const [NAMED_CHARACTERS, ESCAPE_NAMES] = ['\0\x07\b\t\n\v\f\r\x1b"\\\x85\xa0\u2028\u2029', '0abtnvfre"\\N_LP'];
const READS_AS_SYNTAX = /^[ ,[\]{}#&*!|>'"%@`]|^[-?]( |$)|: | #|[: ]$/;
const DOCUMENT_MARKER = /^(---|\.\.\.)( |$)/;
const STARTS_INDENTED = /^\n* /;
/** YAML gives a longer key a line of its own. */
const LONGEST_KEY = 1024;

/** By their text. Most keys and values recur in every object. */
const lineForms = new Map<string, string>();
const MOST_LINE_FORMS = 5000;

function escapeCharacter(character: string): string {
  const hex = character.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0');
  return `\\${ESCAPE_NAMES[NAMED_CHARACTERS.indexOf(character)] ?? (hex.length > 2 ? `u${hex}` : `x${hex}`)}`;
}

function quoteIfNeeded(text: string): string {
  if (text.includes('\n') || NEEDS_ESCAPES.test(text)) return `"${text.replace(ESCAPED, escapeCharacter)}"`;
  return READS_AS_SYNTAX.test(text) || isAmbiguous(text) ? `'${text.replaceAll("'", "''")}'` : text;
}

/** The text on one line. `indent` is empty at the margin, where it could be taken for the end of the document. */
function lineForm(text: string, indent: string): string {
  let form = lineForms.get(text);
  if (form === undefined) {
    if (lineForms.size === MOST_LINE_FORMS) lineForms.clear();
    lineForms.set(text, (form = quoteIfNeeded(text)));
  }
  return indent === '' && DOCUMENT_MARKER.test(form) ? `'${text.replaceAll("'", "''")}'` : form;
}

function textForm(text: string, indent: string, { step }: Layout): string {
  if (!text.includes('\n') || NEEDS_ESCAPES.test(text)) return lineForm(text, indent);
  const startsIndented = STARTS_INDENTED.test(text);
  // Parsers disagree on what a stated indentation counts from at the top of a document.
  if (startsIndented && indent === '') return lineForm(text, indent);
  const chomping = text.endsWith('\n\n') ? '+' : text.endsWith('\n') ? '' : '-';
  const lines = `\n${chomping === '-' ? text : text.slice(0, -1)}`.replace(/\n(?!\n|$)/g, `\n${indent || step}`);
  return `|${startsIndented ? step.length : ''}${chomping}${lines}`;
}

/** YAML 1.1 reads an exponent only after a point. */
function numberForm(value: number): string {
  if (Object.is(value, -0)) return '-0.0';
  if (!Number.isFinite(value)) return String(value).replace('Infinity', '.inf').replace('NaN', '.nan');
  return String(value).replace(/^(-?\d+)e/, '$1.e');
}

/** A value that has no entries. */
function leaf(value: unknown, indent: string, layout: Layout): string {
  if (typeof value === 'string') return textForm(value, indent, layout);
  if (typeof value === 'number') return numberForm(value);
  if (Array.isArray(value)) return '[]';
  return isFields(value) ? '{}' : String(value ?? null);
}

/** What follows a `-`, or a `:` that starts its line. */
function item(value: unknown, indent: string, layout: Layout): string {
  const nested = block(value, indent + layout.step, layout);
  return nested ? layout.step.slice(1) + nested : ` ${leaf(value, indent + layout.step, layout)}`;
}

function field(key: string, value: unknown, indent: string, layout: Layout): string {
  const name = lineForm(key, indent);
  if (key.includes('\n') || (name.length > LONGEST_KEY && [...name].length > LONGEST_KEY)) {
    return `? ${name}\n${indent}:${item(value, indent, layout)}`;
  }
  const inner = indent + layout.step;
  const nested = block(value, inner, layout);
  return nested ? `${name}:\n${inner}${nested}` : `${name}: ${leaf(value, inner, layout)}`;
}

/** The lines of a list or mapping, the first without its indent. Empty if the value has no entries. */
function block(value: unknown, indent: string, layout: Layout): string {
  let text = '';
  if (Array.isArray(value)) {
    for (const entry of value) text += `${text && `\n${indent}`}-${item(entry, indent, layout)}`;
  } else if (isFields(value)) {
    for (const key of layout.sortKeys ? Object.keys(value).sort() : Object.keys(value)) {
      if (value[key] !== undefined) text += `${text && `\n${indent}`}${field(key, value[key], indent, layout)}`;
    }
  }
  return text;
}

/**
 * One document, with no aliases and no folded lines. Like JSON, it leaves out fields that are undefined.
 * Users commit these bytes, so they must not change. A library is over ten times slower, and free to change its style.
 */
export function writeYaml(value: unknown, layout: Layout = { step: '  ' }): string {
  const text = block(value, '', layout) || leaf(value, '', layout);
  // Text that ends in blank lines must be closed.
  return text + (text.endsWith('\n') ? '\n...\n' : '\n');
}
