import type { StringMap } from '../base/records.js';
import type { GpuPolicy } from './gpu-policy.js';

export const PRESENT_LABEL = 'nvidia.com/gpu.present';
const MIG_CONFIG_LABEL = 'nvidia.com/mig.config';
const PCI_LABELS = ['10de', '0302_10de', '0300_10de'].map((id) => `feature.node.kubernetes.io/pci-${id}.present`);

const WORKLOADS = ['container', 'vm-passthrough', 'vm-vgpu'] as const;
type Workload = (typeof WORKLOADS)[number];

const OPERANDS: Record<Workload | 'kata' | 'dra', readonly string[]> = {
  container: [
    'driver',
    'gpu-feature-discovery',
    'container-toolkit',
    'device-plugin',
    'dcgm',
    'dcgm-exporter',
    'node-status-exporter',
    'operator-validator',
    'client',
  ],
  'vm-passthrough': [
    'sandbox-device-plugin',
    'sandbox-validator',
    'vfio-manager',
    'kata-manager',
    'cc-manager',
    'client',
  ],
  kata: ['kata-sandbox-device-plugin', 'sandbox-validator', 'vfio-manager', 'kata-manager', 'cc-manager', 'client'],
  'vm-vgpu': [
    'sandbox-device-plugin',
    'vgpu-manager',
    'vgpu-device-manager',
    'sandbox-validator',
    'cc-manager',
    'client',
  ],
  dra: ['driver', 'dra-driver', 'dra-validator', 'dcgm-dra', 'dcgm-exporter-dra'],
};
const KNOWN_OPERANDS = [...new Set([...Object.values(OPERANDS).flat(), 'mig-manager'])];

/** A value to set, or null to delete: the form of a merge patch. */
export type LabelChanges = Record<string, string | null>;

export function deployLabel(operand: string): string {
  return `nvidia.com/gpu.deploy.${operand}`;
}

export function hasGpu(labels: StringMap): boolean {
  return PCI_LABELS.some((key) => labels[key] === 'true');
}

export function isMarkedPresent(labels: StringMap): boolean {
  return labels[PRESENT_LABEL] === 'true';
}

export function hasOperandsOff(labels: StringMap): boolean {
  return labels[deployLabel('operands')] === 'false';
}

export function isMigCapable(labels: StringMap): boolean {
  if (labels['nvidia.com/vgpu.host-driver-version']) return false;
  const capable = labels['nvidia.com/mig.capable'];
  return capable === undefined ? /h100|a100|a30/i.test(labels['nvidia.com/gpu.product'] ?? '') : capable === 'true';
}

/** What the node runs if sandbox workloads are on. */
export function sandboxWorkloadOf(labels: StringMap, defaultWorkload: string | undefined): Workload {
  const known = (name: string | undefined): Workload | undefined => WORKLOADS.find((workload) => workload === name);
  return known(labels['nvidia.com/gpu.workload.config']) ?? known(defaultWorkload) ?? 'container';
}

/** The operands that a node should run, and one more whose label is not deleted if it is there. */
function operandsOf(labels: StringMap, policy: GpuPolicy): { wanted: readonly string[]; spared?: string } {
  if (!hasGpu(labels)) return { wanted: [] };
  if (policy.isDra) return { wanted: OPERANDS.dra, spared: 'vgpu-manager' };
  if (hasOperandsOff(labels)) return { wanted: [] };
  const workload = policy.hasSandbox ? sandboxWorkloadOf(labels, policy.defaultWorkload) : 'container';
  if (workload === 'container') return { wanted: OPERANDS.container, spared: 'mig-manager' };
  return { wanted: workload === 'vm-passthrough' && policy.isKata ? OPERANDS.kata : OPERANDS[workload] };
}

/** What the GPU Operator would change in a node's presence, deploy and MIG labels. */
export function operandChanges(labels: StringMap, policy: GpuPolicy): LabelChanges {
  const changes: LabelChanges = {};
  const isGpuNode = hasGpu(labels);
  if (isGpuNode !== isMarkedPresent(labels)) changes[PRESENT_LABEL] = String(isGpuNode);

  const { wanted, spared } = operandsOf(labels, policy);
  for (const operand of KNOWN_OPERANDS) {
    const key = deployLabel(operand);
    // Any other value is a user's opt-out, or the driver manager's pause during a driver reload.
    if (wanted.includes(operand) && !labels[key]) changes[key] = 'true';
    if (!wanted.includes(operand) && operand !== spared && key in labels) changes[key] = null;
  }

  if (isGpuNode && isMigCapable(labels)) {
    const manager = deployLabel('mig-manager');
    if (spared === 'mig-manager' && !(manager in labels)) changes[manager] = 'true';
    if (policy.disablesMig && !labels[MIG_CONFIG_LABEL]) changes[MIG_CONFIG_LABEL] = 'all-disabled';
  }
  return changes;
}
