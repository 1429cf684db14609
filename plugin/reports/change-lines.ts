import { structuredPatch } from 'diff';
import { writeYaml } from '../../generators/base/yaml-writer.js';
import type { FieldChange } from '../../generators/plan/changes.js';
import { changeText } from './change-text.js';

const LONGEST_INLINE = 400;
/** Diffing costs the square of the edits. Past this many, the value is shown as replaced whole. */
export const MOST_EDITS = 1000;

function spansLines(value: unknown): boolean {
  if (typeof value === 'string') return value.includes('\n');
  const json = JSON.stringify(value) ?? '';
  return json.length > LONGEST_INLINE || json.includes('\\n');
}

function textOf(value: unknown): string {
  return value === undefined ? '' : typeof value === 'string' ? value : writeYaml(value);
}

/** Every change in a file, a script or a large object, as a unified diff. Undefined for a value that fits a line. */
export function valueDiff({ before, after }: FieldChange): string[] | undefined {
  if (![before, after].some(spansLines)) return undefined;
  const [old, fresh] = [textOf(before), textOf(after)];
  const patch = structuredPatch('', '', old, fresh, undefined, undefined, { context: 1, maxEditLength: MOST_EDITS });
  const whole = (sign: string, text: string): string[] => text.split('\n').map((line) => sign + line);
  if (!patch) return [...whole('-', old), ...whole('+', fresh)];
  return patch.hunks.flatMap(({ newStart, lines }) => [`@@ line ${newStart} @@`, ...lines]);
}

export function changeLines(change: FieldChange): string[] {
  const lines = valueDiff(change);
  return lines ? [`${change.field}:`, ...lines.map((line) => `  ${line}`)] : [changeText(change)];
}
