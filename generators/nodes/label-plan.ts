import { Diagnostics, type Diagnostic } from '../base/diagnostics.js';
import type { StringMap } from '../base/records.js';
import type { Manifest } from '../kube/manifest.js';
import { assignOwners, OWNER_LABEL, type Driver } from './driver-owner.js';
import type { GpuPolicy } from './gpu-policy.js';
import { nodeLabels } from './node.js';
import { deployLabel, hasGpu, operandChanges, type LabelChanges } from './operand-labels.js';

const DRA_DRIVER_LABEL = deployLabel('dra-driver');

export interface LabelInput {
  readonly nodes: readonly Manifest[];
  readonly policy: GpuPolicy;
  readonly drivers: readonly Driver[];
  /** Nodes on which no pod is known to hold a GPU claim. Only these may lose the DRA driver, which must release such claims. */
  readonly freeOfClaims?: ReadonlySet<string>;
}

export interface NodeChange {
  readonly node: Manifest;
  readonly labels: LabelChanges;
}

export interface LabelPlan {
  readonly changes: readonly NodeChange[];
  /** Nodes that keep the DRA driver until they are free of claims. */
  readonly deferred: readonly string[];
  /** Why owners are left as they are. The other changes stand. */
  readonly faults: readonly Diagnostic[];
}

function labelsAfter({ node, labels }: NodeChange): StringMap {
  const merged = Object.entries({ ...nodeLabels(node), ...labels });
  return Object.fromEntries(merged.filter((entry): entry is [string, string] => entry[1] !== null));
}

/** Every label change that the GPU Operator's rules ask for. Once they are made, the next plan is empty. */
export function planLabels({ nodes, policy, drivers, freeOfClaims }: LabelInput): LabelPlan {
  const deferred: string[] = [];
  const changes = nodes.map((node): NodeChange => {
    const labels = operandChanges(nodeLabels(node), policy);
    const { [DRA_DRIVER_LABEL]: draDriver, ...others } = labels;
    if (draDriver !== null || !hasGpu(nodeLabels(node)) || freeOfClaims?.has(node.metadata.name))
      return { node, labels };
    deferred.push(node.metadata.name);
    return { node, labels: others };
  });

  const diagnostics = new Diagnostics();
  if (policy.assignsOwners) {
    const onGpuNodes = changes.filter(({ node }) => hasGpu(nodeLabels(node)));
    const gpuNodes = onGpuNodes.map((change) => ({ name: change.node.metadata.name, labels: labelsAfter(change) }));
    const owners = diagnostics.attempt(() => assignOwners(gpuNodes, drivers));
    for (const { node, labels } of owners ? onGpuNodes : []) {
      const owner = owners?.get(node.metadata.name);
      if (owner !== nodeLabels(node)[OWNER_LABEL]) labels[OWNER_LABEL] = owner ?? null;
    }
  }
  return {
    changes: changes.filter(({ labels }) => Object.keys(labels).length > 0),
    deferred,
    faults: diagnostics.errors,
  };
}

/** The change as arguments of `kubectl label node`: `key=value` sets and `key-` deletes. */
export function formatChange({ node, labels }: NodeChange): string {
  const edits = Object.entries(labels).map(([key, value]) => (value === null ? `${key}-` : `${key}=${value}`));
  return [node.metadata.name, ...edits].join(' ');
}
