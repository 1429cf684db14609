import * as z from 'zod';
import type { Diagnostic } from '../base/diagnostics.js';
import type { Manifest } from '../kube/manifest.js';
import { amountOf } from '../kube/quantity.js';
import type { Ledger } from '../ledger/ledger.js';
import type { CompiledGraph } from './compiled-graph.js';

const ClaimSpec = z.object({
  accessModes: z.array(z.string()),
  storageClassName: z.string(),
  resources: z.object({ requests: z.object({ storage: z.string() }) }),
});

function isClaim({ kind }: Manifest): boolean {
  return kind === 'PersistentVolumeClaim';
}

function refusedEditOf(recorded: Manifest | undefined, wanted: Manifest): string | undefined {
  const [before, after] = [recorded, wanted].map((claim) => ClaimSpec.safeParse(claim?.spec).data);
  if (!before || !after) return undefined;
  if (before.storageClassName !== after.storageClassName) return 'change its storage class';
  if (before.accessModes.join() !== after.accessModes.join()) return 'change its access mode';
  return amountOf(after.resources.requests.storage) < amountOf(before.resources.requests.storage)
    ? 'shrink'
    : undefined;
}

/** Dynamo's operator never updates a claim, so it ignores these edits. A syncer tries, and fails every sync. */
export function claimWarnings(source: CompiledGraph, ledger: Ledger): Diagnostic[] {
  const recorded = ledger.shared.filter(isClaim);
  if (recorded.length === 0) return [];
  return source
    .shared()
    .filter(isClaim)
    .flatMap((claim) => {
      const { name } = claim.metadata;
      const edit = refusedEditOf(
        recorded.find(({ metadata }) => metadata.name === name),
        claim,
      );
      const message = `the claim ${name} cannot ${edit}, so every sync would fail: undo this, or give the claim a new name`;
      return edit ? [{ origin: source.origin, path: ['spec', 'pvcs'], message }] : [];
    });
}
