import * as z from 'zod';
import { parseWith } from '../base/diagnostics.js';
import type { StringMap } from '../base/records.js';
import { withoutNulls } from '../kube/clean.js';
import type { Manifest } from '../kube/manifest.js';
import { EFFECTS, type Taint } from '../kube/taint.js';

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

const NodeTaint = z.looseObject({ key: z.string(), value: z.string().optional(), effect: z.enum(EFFECTS) });
const NodeSpec = z.object({ taints: z.array(NodeTaint).default([]) });

/** A node's taints with all their fields, such as `timeAdded`, so that they can be written back. */
export function nodeTaints(node: Manifest): Taint[] {
  return parseLive(NodeSpec, node, 'spec').taints;
}

export function nodeLabels(object: Manifest): StringMap {
  return object.metadata.labels ?? {};
}

/** Names for a message, which stays one short line on a cluster of any size. */
export function someOf(names: readonly string[], most = 5): string {
  const shown = names.slice(0, most).join(', ');
  return names.length > most ? `${shown} and ${names.length - most} more` : shown;
}
