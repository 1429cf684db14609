import * as z from 'zod';
import type { StringMap } from '../base/records.js';

export const LabelSelector = z.object({
  matchLabels: z.record(z.string(), z.string()).optional(),
  matchExpressions: z
    .array(z.object({ key: z.string(), operator: z.string(), values: z.array(z.string()).optional() }))
    .optional(),
});
export type LabelSelector = z.infer<typeof LabelSelector>;

/** An empty selector selects everything, and one with an unknown operator nothing. */
export function selects({ matchLabels = {}, matchExpressions = [] }: LabelSelector, labels: StringMap): boolean {
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every(({ key, operator, values = [] }) => {
      const exists = Object.hasOwn(labels, key);
      const isIn = values.some((value) => value === labels[key]);
      return { In: isIn, NotIn: !isIn, Exists: exists, DoesNotExist: !exists }[operator] === true;
    })
  );
}
