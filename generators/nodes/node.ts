import * as z from 'zod';
import type { StringMap } from '../base/records.js';
import type { Manifest } from '../kube/manifest.js';
import { EFFECTS, type Taint } from '../kube/taint.js';
import { parseLive } from './live-object.js';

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

export function countNodes(count: number): string {
  return count === 1 ? '1 node' : `${count} nodes`;
}
