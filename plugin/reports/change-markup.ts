import { diffWordsWithSpace } from 'diff';
import type { FieldChange } from '../../generators/plan/changes.js';
import { MOST_EDITS, valueDiff } from './change-lines.js';
import { markup, type Markup } from './markup.js';

const TAG_BY_SIGN: Record<string, string> = { '+': 'ins', '-': 'del', '@': 'i' };

export function diffBlock(lines: readonly string[]): Markup {
  const rows = lines.map((line) => {
    const tag = TAG_BY_SIGN[line.charAt(0)] ?? 'span';
    return markup`<${tag}>${line}</${tag}>`;
  });
  return markup`<pre>${rows}</pre>`;
}

/** A field with its old and new value, in which the lines or the words that differ are marked. */
export function causeBox(cause: FieldChange): Markup {
  const lines = valueDiff(cause);
  if (lines) return markup`<div class="cause"><code>${cause.field}</code>${diffBlock(lines)}</div>`;
  const [before = '(absent)', after = '(absent)'] = [cause.before, cause.after].map((value) => JSON.stringify(value));
  const words = diffWordsWithSpace(before, after, { maxEditLength: MOST_EDITS });
  const old = words?.map(({ value, added, removed }) => !added && (removed ? markup`<del>${value}</del>` : value));
  const fresh = words?.map(({ value, added, removed }) => !removed && (added ? markup`<ins>${value}</ins>` : value));
  return markup`<div class="cause"><code>${cause.field}</code><div><code>− ${old ?? before}</code></div><div><code>+ ${fresh ?? after}</code></div></div>`;
}
