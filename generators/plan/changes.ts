import { isDeepStrictEqual } from 'node:util';
import { formatPath, type FieldPath } from '../base/diagnostics.js';
import { isFields, type Fields } from '../base/records.js';

/** A field that differs. A side on which it is absent is left out. */
export interface FieldChange {
  readonly field: string;
  readonly before?: unknown;
  readonly after?: unknown;
}

/** Lists such as `env` and `containers` are compared by name, so that one insertion is one change. */
function byName(list: readonly unknown[]): Fields | undefined {
  const named = list.flatMap((item) => (isFields(item) && typeof item.name === 'string' ? [[item.name, item]] : []));
  const fields: Fields = Object.fromEntries(named);
  return Object.keys(fields).length === list.length ? fields : undefined;
}

function listChanges(before: readonly unknown[], after: readonly unknown[], path: FieldPath): FieldChange[] {
  const [namedBefore, namedAfter] = [byName(before), byName(after)];
  if (namedBefore && namedAfter) {
    const changes = fieldChanges(namedBefore, namedAfter, path);
    if (changes.length > 0) return changes;
    return [{ field: `${formatPath(path)} (order)`, before: Object.keys(namedBefore), after: Object.keys(namedAfter) }];
  }
  if (before.length !== after.length) return [{ field: formatPath(path), before, after }];
  return before.flatMap((item, index) => fieldChanges(item, after[index], [...path, index]));
}

export function fieldChanges(before: unknown, after: unknown, path: FieldPath = []): FieldChange[] {
  if (isDeepStrictEqual(before, after)) return [];
  if (Array.isArray(before) && Array.isArray(after)) return listChanges(before, after, path);
  if (!isFields(before) || !isFields(after)) return [{ field: formatPath(path), before, after }];
  const keys = [...new Set([...Object.keys(before), ...Object.keys(after)])];
  return keys.flatMap((key) => fieldChanges(before[key], after[key], [...path, key]));
}
