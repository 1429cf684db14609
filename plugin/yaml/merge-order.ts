import { loadAll } from 'js-yaml';
import type { FieldPath } from '../../generators/base/diagnostics.js';
import { isFields } from '../../generators/base/records.js';
import { UNMERGED_SCHEMA } from './schema.js';

const MERGE_KEY = '<<';

function mergedValue(sources: unknown, key: string): unknown {
  for (const source of [sources].flat().filter(isFields)) {
    const value = Object.hasOwn(source, key) ? source[key] : mergedValue(source[MERGE_KEY], key);
    if (value !== undefined) return value;
  }
  return undefined;
}

/**
 * The path, from its document's index on, of a field that a later `<<` in the same mapping sets to something else.
 * There kubectl takes the merged value and kustomize the written one, so neither reading is safe.
 */
export function findContestedField(text: string): FieldPath | undefined {
  const seen = new Set<unknown>();

  function search(value: unknown, path: FieldPath): FieldPath | undefined {
    if (typeof value !== 'object' || value === null || seen.has(value)) return undefined;
    seen.add(value);
    const fields = Object.entries(value);
    const merge = fields.findIndex(([key]) => key === MERGE_KEY);
    for (const [position, [key, child]] of fields.entries()) {
      const merged = position < merge ? mergedValue(fields[merge]?.[1], key) : undefined;
      if (merged !== undefined && merged !== child) return [...path, key];
      const found = search(child, [...path, Array.isArray(value) ? position : key]);
      if (found) return found;
    }
    return undefined;
  }

  return /<<\s*:/.test(text) ? search(loadAll(text, { schema: UNMERGED_SCHEMA, json: true }), []) : undefined;
}
