import { InputError } from '../../generators/base/diagnostics.js';
import { counted } from '../../generators/base/text.js';
import type { Manifest } from '../../generators/kube/manifest.js';
import { driversOf } from '../../generators/nodes/driver-owner.js';
import { gpuPolicyOf, type GpuPolicy } from '../../generators/nodes/gpu-policy.js';
import { formatChange, planLabels, type LabelPlan, type NodeChange } from '../../generators/nodes/label-plan.js';
import { someOf } from '../../generators/nodes/node.js';
import type { Cluster, Resource } from '../cluster/client.js';
import { CLUSTER_POLICIES, GPU_CLUSTERS, NODES, NVIDIA_DRIVERS } from '../cluster/resources.js';
import { messageOf } from '../system/terminal.js';
import { nodesFreeOfClaims } from './gpu-claims.js';
import type { Output } from './output.js';
import { MAX_ROUNDS, patchNodes } from './patch-nodes.js';

export const NO_POLICY = 'The cluster has neither a ClusterPolicy nor a GPUCluster, so no label is asked for.';

export async function readPolicy(cluster: Cluster): Promise<GpuPolicy | undefined> {
  const listIfServed = async (resource: Resource): Promise<Manifest[]> =>
    (await cluster.serves(resource)) ? cluster.list(resource) : [];
  return gpuPolicyOf(await listIfServed(CLUSTER_POLICIES), await listIfServed(GPU_CLUSTERS));
}

export async function readLabelPlan(
  cluster: Cluster,
  policy: GpuPolicy,
  nodes: readonly Manifest[],
): Promise<LabelPlan & { warnings: string[] }> {
  // A missing API is an error here. To take it for "no drivers" would strip every node of its owner, and so of its driver.
  const drivers = policy.assignsOwners ? driversOf(await cluster.list(NVIDIA_DRIVERS)) : [];
  let plan = planLabels({ nodes, policy, drivers });
  let reason = 'a pod there holds a GPU claim';
  if (plan.deferred.length > 0) {
    const freeOfClaims = await nodesFreeOfClaims(cluster, plan.deferred).catch((error: unknown) => {
      reason = messageOf(error);
      return undefined;
    });
    plan = planLabels({ nodes, policy, drivers, freeOfClaims });
  }
  const warnings =
    plan.deferred.length > 0 ? [`warning: the DRA driver stays on ${someOf(plan.deferred)}: ${reason}`] : [];
  return { ...plan, warnings };
}

export function labelPatchOf({ labels }: NodeChange): { metadata: Pick<NodeChange, 'labels'> } {
  return { metadata: { labels } };
}

/** Prints the changes that the nodes need, and makes them if `write` is set. True if none is left. */
export async function labelNodes(
  cluster: Cluster,
  { write }: { write: boolean },
  { print, say }: Output,
): Promise<boolean> {
  let written = 0;
  for (let round = 1; ; round++) {
    const policy = await readPolicy(cluster);
    if (!policy) {
      say(NO_POLICY);
      return true;
    }
    const nodes = await cluster.list(NODES);
    const plan = await readLabelPlan(cluster, policy, nodes);
    const { conflicts, faults } = await patchNodes(cluster, {
      changes: write ? plan.changes : [],
      patchOf: labelPatchOf,
      onWritten(change) {
        written++;
        print(formatChange(change));
      },
    });
    if (conflicts.length > 0 && faults.length === 0) {
      if (round < MAX_ROUNDS) continue;
      throw new InputError(`${someOf(conflicts)} kept changing: run the command again`);
    }

    const unwritten = write ? [] : plan.changes;
    for (const change of unwritten) print(formatChange(change));
    plan.warnings.forEach((warning) => say(warning));
    if (faults.length + plan.faults.length > 0) throw new InputError([...plan.faults, ...faults]);
    const all = counted(nodes.length, 'node');
    say(
      unwritten.length > 0
        ? `${unwritten.length} of ${all} would change: add --write.`
        : `Changed ${written} of ${all}.`,
    );
    return unwritten.length + plan.deferred.length === 0;
  }
}
