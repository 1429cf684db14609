import type * as z from 'zod';
import { parseWith } from '../base/diagnostics.js';
import { withoutNulls } from '../kube/clean.js';
import type { Manifest } from '../kube/manifest.js';

/** Parses a live object, or one field of it. A CRD may let the server store null, which means absent. */
export function parseLive<Schema extends z.ZodType>(
  schema: Schema,
  object: Manifest,
  field?: 'spec' | 'status',
): z.output<Schema> {
  const { name, namespace } = object.metadata;
  const origin = { file: `${object.kind} ${namespace ? `${namespace}/` : ''}${name}` };
  return parseWith(schema, withoutNulls(field ? (object[field] ?? {}) : object), origin, field && [field]);
}
