import * as z from 'zod';

/** The evidence on which a graph that the source lacks is drained. */
export const Removal = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('deleted') }),
  z.object({ kind: z.literal('retired') }),
  /** `by` holds the `namespace/name` of the graphs that must serve first. */
  z.object({ kind: z.literal('replaced'), by: z.array(z.string()).min(1) }),
]);
export type Removal = z.infer<typeof Removal>;

/** Whose ledger this is. Unknown fields are kept, since the sidecar and `advance` are upgraded apart. */
export const Custody = z.looseObject({
  /** The folder in which `advance` last found it, from the top of the repository. */
  folder: z.string().optional(),
  /** By `Kind/name`, the anchor and the workloads as last seen. No other cluster has any of these. */
  uids: z.record(z.string(), z.string()).optional(),
  /** That folder had settings in its wavegate.yaml. */
  hasSettings: z.boolean().optional(),
  removal: Removal.optional(),
});
export type Custody = z.infer<typeof Custody>;

export type Uids = Readonly<Record<string, string>>;

export function shareAnObject(left: Uids = {}, right: Uids = {}): boolean {
  return Object.entries(left).some(([object, uid]) => right[object] === uid);
}
