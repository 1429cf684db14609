import type { Diagnostic } from '../../generators/base/diagnostics.js';
import type { Fields } from '../../generators/base/records.js';
import type { Manifest } from '../../generators/kube/manifest.js';
import { hasStatus, type Cluster } from '../cluster/client.js';
import { NODES } from '../cluster/resources.js';
import { messageOf } from '../system/terminal.js';

const PARALLEL_WRITES = 8;
/** One node that admission refuses must not hold up the rest, but a missing permission need not be tried on them all. */
const MAX_FAILURES = 8;

/** How many times a one-off command decides again because nodes changed under it. */
export const MAX_ROUNDS = 10;

export interface NodeWrites<Change> {
  readonly changes: readonly Change[];
  readonly patchOf: (change: Change) => { metadata?: Fields; spec?: Fields };
  readonly onWritten: (change: Change, patched: Manifest) => void;
  readonly signal?: AbortSignal;
}

/** Patches each node only if it is still as it was read. The caller decides again for those that are not. */
export async function patchNodes<Change extends { readonly node: Manifest }>(
  cluster: Cluster,
  { changes, patchOf, onWritten, signal }: NodeWrites<Change>,
): Promise<{ conflicts: string[]; faults: Diagnostic[] }> {
  const conflicts: string[] = [];
  const faults: Diagnostic[] = [];
  const queue = changes.values();

  async function work(): Promise<void> {
    for (const change of queue) {
      if (signal?.aborted || faults.length >= MAX_FAILURES) return;
      const { name, resourceVersion } = change.node.metadata;
      const patch = patchOf(change);
      try {
        const guarded = { ...patch, metadata: { ...patch.metadata, resourceVersion } };
        onWritten(change, await cluster.patch(NODES, { name }, guarded));
      } catch (error) {
        if (hasStatus(error, 409)) conflicts.push(name);
        else if (!hasStatus(error, 404)) faults.push({ message: messageOf(error) });
      }
    }
  }

  await Promise.all(Array.from({ length: PARALLEL_WRITES }, work));
  return { conflicts, faults };
}
