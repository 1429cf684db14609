import * as z from 'zod';
import { namespacedName } from '../../generators/kube/manifest.js';
import type { GraphStatus } from '../../generators/rollout/status.js';
import { generationsText, needsPerson } from '../reports/fleet-table.js';

const optionalText = z.string().min(1).max(500).optional().catch(undefined);

/** A view of the fleet, as its link gives it. A part that makes no sense is left out. */
export const Filter = z.object({
  q: optionalText,
  group: optionalText,
  show: z.enum(['attention', 'rolling', 'done']).optional().catch(undefined),
  page: z.coerce.number().int().min(1).optional().catch(undefined),
});
export type Filter = z.infer<typeof Filter>;

export function linkOf(filter: Filter): string {
  const given = Object.entries(filter).flatMap(([key, value]): [string, string][] =>
    value ? [[key, String(value)]] : [],
  );
  return given.length > 0 ? `/?${new URLSearchParams(given)}` : '/';
}

export function isShown(status: GraphStatus, show: Filter['show']): boolean {
  return show === undefined || (show === 'attention' ? needsPerson(status) : status.state === show);
}

/** Those of the group in which every word is found. */
export function matching(graphs: readonly GraphStatus[], { q = '', group }: Filter): GraphStatus[] {
  const words = q.toLowerCase().split(/\s+/).filter(Boolean);
  const textOf = (status: GraphStatus): string =>
    [
      namespacedName(status),
      status.path,
      status.group,
      status.context,
      status.state,
      status.reason,
      generationsText(status),
    ]
      .join(' ')
      .toLowerCase();
  return graphs.filter(
    (status) => (group === undefined || status.group === group) && words.every((word) => textOf(status).includes(word)),
  );
}
