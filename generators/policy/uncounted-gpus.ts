import { needsOf } from '../graph/needs.js';
import { namespacedName } from '../kube/manifest.js';
import type { FrozenRole } from '../ledger/ledger.js';
import type { FolderProject } from '../project/project.js';

function hasOnlyClaims({ gpus, workload }: FrozenRole): boolean {
  return gpus === 0 && needsOf(workload).some((need) => need.startsWith('ResourceClaim'));
}

/** A generation keeps the count that it was recorded with, and an adopted one is counted by its limits alone. */
export function uncountedGpuWarnings({ group, config, graphs }: FolderProject): string[] {
  if (group?.gpus === undefined && config.gpuBudget === undefined) return [];
  const limit = group?.gpus === undefined ? 'gpuBudget' : `the pool of group ${group.name}`;
  return graphs.flatMap((graph) =>
    (graph.ledger?.generations ?? [])
      .filter(({ roles }) => Object.values(roles).some(hasOnlyClaims))
      .map(
        ({ id }) =>
          `${limit} does not count the claimed GPUs of generation ${id} of graph ${namespacedName(graph)}, so leave room for them. The next generation's count if their ResourceClaimTemplate is in the source`,
      ),
  );
}
