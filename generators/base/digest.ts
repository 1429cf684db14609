import { createHash } from 'node:crypto';
import { isFields, withSortedKeys } from './records.js';

export function sha256(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}

export function shortHash(text: string): string {
  return sha256(text).slice(0, 8);
}

/** Eight hex digits that do not depend on the order of keys. */
export function shortDigest(value: unknown): string {
  return shortHash(JSON.stringify(withSortedKeys(value)));
}

/** JSON with no spaces and with keys sorted by code unit, which `JSON.stringify` does not keep for keys like "10". */
export function canonicalJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(',')}]`;
  if (!isFields(value)) return JSON.stringify(value);
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${canonicalJson(value[key])}`).join(',')}}`;
}

/** A search and replace over the repository would otherwise restart a whole generation in place. */
export function checksumOf(generation: unknown): string {
  return sha256(JSON.stringify(generation));
}
