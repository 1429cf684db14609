import * as z from 'zod';
import { InputError } from '../base/diagnostics.js';
import { compareText } from '../base/records.js';
import type { Manifest } from '../kube/manifest.js';
import { parseLive } from './node.js';

/** What the GPU Operator's ClusterPolicy or GPUCluster says about node labels. */
export interface GpuPolicy {
  /** A GPUCluster: GPUs are handed out by Dynamic Resource Allocation. */
  readonly isDra: boolean;
  readonly hasSandbox: boolean;
  readonly isKata: boolean;
  readonly defaultWorkload?: string;
  /** Whether a MIG-capable node without `nvidia.com/mig.config` gets `all-disabled`. */
  readonly disablesMig: boolean;
  readonly assignsOwners: boolean;
}

const ClusterPolicySpec = z.object({
  sandboxWorkloads: z.object({ enabled: z.boolean(), mode: z.string(), defaultWorkload: z.string() }).partial(),
  migManager: z.object({ enabled: z.boolean(), config: z.object({ default: z.string().optional() }) }).partial(),
  driver: z.object({ useNvidiaDriverCRD: z.boolean().optional() }),
});

function compareAge({ metadata: left }: Manifest, { metadata: right }: Manifest): number {
  return (
    compareText(String(left.creationTimestamp), String(right.creationTimestamp)) || compareText(left.name, right.name)
  );
}

/** Undefined when the cluster has neither kind, and so no labels are asked for. */
export function gpuPolicyOf(
  clusterPolicies: readonly Manifest[],
  gpuClusters: readonly Manifest[],
): GpuPolicy | undefined {
  const [oldest] = clusterPolicies.toSorted(compareAge);
  const [gpuCluster] = gpuClusters;
  if (oldest && gpuCluster) {
    const both = `ClusterPolicy ${oldest.metadata.name} and GPUCluster ${gpuCluster.metadata.name}`;
    throw new InputError(`${both} ask for different labels: delete one of them`);
  }
  if (gpuCluster) return { isDra: true, hasSandbox: false, isKata: false, disablesMig: false, assignsOwners: true };
  if (!oldest) return undefined;
  const { sandboxWorkloads, migManager, driver } = parseLive(ClusterPolicySpec.partial(), oldest, 'spec');
  return {
    isDra: false,
    hasSandbox: sandboxWorkloads?.enabled ?? false,
    isKata: sandboxWorkloads?.mode === 'kata',
    defaultWorkload: sandboxWorkloads?.defaultWorkload,
    disablesMig: (migManager?.enabled ?? true) && migManager?.config?.default === 'all-disabled',
    assignsOwners: driver?.useNvidiaDriverCRD ?? false,
  };
}
