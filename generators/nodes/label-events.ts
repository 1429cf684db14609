import type { StringMap } from '../base/records.js';
import type { Manifest } from '../kube/manifest.js';
import { OWNER_LABEL, type Driver } from './driver-owner.js';
import { nodeLabels } from './node.js';
import * as operands from './operand-labels.js';

const WATCHED_LABELS = [
  operands.PRESENT_LABEL,
  OWNER_LABEL,
  'feature.node.kubernetes.io/system-os_release.OSTREE_VERSION',
];

export interface EventContext {
  readonly defaultWorkload?: string;
  /** Undefined when they cannot be read. Any label might then be in a selector. */
  readonly drivers: readonly Driver[] | undefined;
}

/** Whether a node event can change the label plan. `node` is undefined on deletion, and `previous` on creation. */
export function nodeEventMatters(
  node: Manifest | undefined,
  previous: Manifest | undefined,
  { defaultWorkload, drivers }: EventContext,
): boolean {
  if (!node) return false;
  const after = nodeLabels(node);
  if (!previous || previous.metadata.uid !== node.metadata.uid) return operands.hasGpu(after);
  if (operands.hasGpu(after) !== operands.isMarkedPresent(after)) return true;

  const before = nodeLabels(previous);
  const traits = [
    operands.hasOperandsOff,
    operands.isMigCapable,
    (labels: StringMap) => operands.sandboxWorkloadOf(labels, defaultWorkload),
  ];
  if (traits.some((trait) => trait(before) !== trait(after))) return true;

  const changed = (key: string): boolean => before[key] !== after[key];
  if (WATCHED_LABELS.some(changed)) return true;
  // Every driver's selector counts, not only the owner's: a node may just have come to match another.
  const selectorKeys =
    drivers?.flatMap(({ selector }) => Object.keys(selector)) ?? Object.keys({ ...before, ...after });
  return (operands.hasGpu(before) || operands.hasGpu(after)) && selectorKeys.some(changed);
}

/** Whether an event on a ClusterPolicy, GPUCluster or NVIDIADriver is more than a change of status or metadata. */
export function policyEventMatters(object: Manifest | undefined, previous: Manifest | undefined): boolean {
  return ['uid', 'generation'].some((field) => object?.metadata[field] !== previous?.metadata[field]);
}
