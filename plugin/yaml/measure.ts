import { InputError, type Origin } from '../../generators/base/diagnostics.js';
import { LIMITS, MIB } from '../../generators/base/limits.js';

/** About what a value adds to the output beside its own text: indentation, punctuation and a line break. */
export const BYTES_PER_VALUE = 16;

interface Extent {
  readonly bytes: number;
  readonly depth: number;
}

const INEXACT = 'this number cannot be kept exactly: use a finite one below 2^53, or put it in quotes';
export const TOO_DEEP = `nested more than ${LIMITS.nesting} levels deep, which is the limit: flatten it`;
const TOO_WIDE = `aliases expand this document by more than ${LIMITS.aliasBytes / MIB} MiB, which is the limit: use fewer`;

/**
 * The bytes that aliases add to a document whose text has `textBytes`. Refuses what could not be written out again.
 * Each collection is visited once however often it is aliased, so a bomb costs no more than its text.
 */
export function checkDocument(document: unknown, textBytes: number, origin: Origin): number {
  const extents = new Map<object, Extent>();
  const path: PropertyKey[] = [];
  let repeatedBytes = 0;
  let textSeen = 0;

  function measure(value: unknown): Extent {
    if (Number.isNaN(value)) throw new InputError({ origin, path, message: INEXACT });
    if (typeof value !== 'object' || value === null) {
      const length = typeof value === 'string' ? value.length : 0;
      textSeen += length;
      return { bytes: BYTES_PER_VALUE + length, depth: 0 };
    }
    const known = extents.get(value);
    if (path.length + (known?.depth ?? 1) > LIMITS.nesting) throw new InputError({ origin, message: TOO_DEEP });
    if (known) repeatedBytes += known.bytes;
    return known ?? measureCollection(value);
  }

  function measureCollection(collection: object): Extent {
    const extent = { bytes: BYTES_PER_VALUE, depth: 1 };
    for (const [key, child] of Array.isArray(collection) ? collection.entries() : Object.entries(collection)) {
      path.push(key);
      const { bytes, depth } = measure(child);
      path.pop();
      const keyLength = typeof key === 'string' ? key.length : 0;
      textSeen += keyLength;
      extent.bytes += bytes + keyLength;
      extent.depth = Math.max(extent.depth, depth + 1);
    }
    extents.set(collection, extent);
    return extent;
  }

  measure(document);
  // An aliased string cannot be told from a repeated one, but text beyond the document's own must come from aliases.
  const aliasBytes = repeatedBytes + Math.max(0, textSeen - textBytes);
  if (aliasBytes > LIMITS.aliasBytes) throw new InputError({ origin, message: TOO_WIDE });
  return aliasBytes;
}
