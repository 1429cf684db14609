import * as z from 'zod';
import { groupBy } from '../base/records.js';
import { Condition } from '../kube/conditions.js';
import { LabelSelector, selects } from '../kube/label-selector.js';
import type { Manifest } from '../kube/manifest.js';
import { distinctTaints, formatTaint, isSameTaint, type Taint } from '../kube/taint.js';
import type { GatePlan } from './gate-plan.js';
import { nodeLabels, nodeTaints, parseLive, someOf } from './node.js';
import { eraOf, gateTaintsOf, SKYHOOK_TAINT, taintInForce } from './nodewright.js';
import { liveTaintOf, type Operator } from './operator.js';

const Tuning = z.object({
  metadata: z.object({ name: z.string(), generation: z.number().default(0), deletionTimestamp: z.string().optional() }),
  spec: z
    .object({
      runtimeRequired: z.boolean().optional(),
      nodeSelectors: LabelSelector.optional(),
      packages: z.record(z.string(), z.object({ version: z.string().optional() })).optional(),
    })
    .optional(),
  status: z
    .object({
      status: z.string().optional(),
      observedGeneration: z.number().optional(),
      completeNodes: z.string().optional(),
      nodeStatus: z.record(z.string(), z.string()).optional(),
      /** By node, and then by `package|version`. */
      nodeState: z.record(z.string(), z.record(z.string(), z.unknown())).optional(),
      conditions: z.array(Condition).optional(),
    })
    .optional(),
});
export type Tuning = z.infer<typeof Tuning>;

export function parseTunings(objects: readonly Manifest[]): Tuning[] {
  return objects.map((object) => parseLive(Tuning, object));
}

export interface GateTaints {
  readonly taints: readonly Taint[];
  /** Those that the live operator takes off a tuned node. Undefined if no operator was found. */
  readonly removable?: readonly Taint[];
  readonly drift?: string;
}

/** The live operator's taints, and the recipe's too where the two differ. */
export function liveGateTaints(plan: GatePlan, operators: readonly Operator[]): GateTaints {
  const { configuredTaint, operatorVersion } = plan;
  const live = liveTaintOf(operators);
  const taints = distinctTaints([...(configuredTaint ? [configuredTaint] : []), ...gateTaintsOf(live)]);
  if (operators.length === 0) return { taints };
  const inForce = taintInForce(operatorVersion, live);
  const removable = { skyhook: [inForce], nodewright: [inForce, SKYHOOK_TAINT], unknown: gateTaintsOf(live) };
  const drift =
    configuredTaint && !isSameTaint(configuredTaint, inForce)
      ? `the recipe sets the taint ${formatTaint(configuredTaint)}, but the live operator has ${formatTaint(inForce)}: ` +
        'both hold the gate until the operator is synced'
      : undefined;
  return { taints, removable: removable[eraOf(operatorVersion)], drift };
}

/** The conditions that say, while they are true, what keeps a tuning from its nodes. */
const OBSTACLES = /(^|\/)(TaintNotTolerable|NodesIgnored|Blocked|DeploymentPolicyNotFound|NodeStateMalformed)$/;

/**
 * `complete` outlasts an edit, and `status.observedGeneration` moves only when the status turns `complete` anew, which
 * an edit that needs no node work never causes. So the conditions tell whether it speaks of this spec.
 */
function whyStale({ metadata: { generation }, spec, status = {} }: Tuning): string | undefined {
  const { conditions = [], nodeState = {}, observedGeneration = generation } = status;
  const ready = conditions.find(({ type }) => type === 'Ready');
  const seen =
    ready?.observedGeneration ??
    Math.max(observedGeneration, ...conditions.map((each) => each.observedGeneration ?? 0));
  if (seen < generation) return `is at generation ${generation}, but its status is of generation ${seen}`;
  if (ready) return ready.status === 'True' ? undefined : `is not ready (${ready.message ?? ready.reason})`;
  // Operators from before the Ready condition.
  const wanted = Object.entries(spec?.packages ?? {}).map(([name, { version }]) => `${name}|${version}`);
  const lacking = wanted.find((key) => Object.values(nodeState).some((installed) => !(key in installed)));
  return lacking && observedGeneration < generation ? `has yet to install ${lacking.replace('|', ' ')}` : undefined;
}

/** Why a tuning is not complete, as the end of a sentence about it. */
export function tuningWait(tuning: Tuning | undefined): string | undefined {
  if (!tuning) return 'does not exist';
  const { metadata, status } = tuning;
  if (metadata.deletionTimestamp) return 'is being deleted';
  if (!status?.status) return 'has no status yet';
  if (status.status === 'complete') return whyStale(tuning);
  const { completeNodes, nodeStatus = {}, conditions = [] } = status;
  const pending = Object.entries(nodeStatus).filter(([, state]) => state !== 'complete');
  const obstacles = conditions.filter((condition) => condition.status === 'True' && OBSTACLES.test(condition.type));
  const details = [
    completeNodes && `${completeNodes} nodes complete`,
    someOf(pending.map(([node, state]) => `${node} ${state}`)),
    ...new Set(obstacles.map(({ message }) => message)),
  ].filter(Boolean);
  return details.length > 0 ? `is ${status.status} (${details.join('; ')})` : `is ${status.status}`;
}

/** The operator calls a tuning complete when it selects no node at all. */
export function coversNoNode({ status }: Tuning): boolean {
  return Object.keys(status?.nodeStatus ?? {}).length === 0 && !/^[1-9]/.test(status?.completeNodes ?? '');
}

/** One line for each gate taint that is still on a node, with the cause where waiting will not help. */
export function taintWaits(nodes: readonly Manifest[], tunings: readonly Tuning[], gate: GateTaints): string[] {
  const selectors = tunings.flatMap(({ spec }) => (spec?.runtimeRequired ? [spec.nodeSelectors ?? {}] : []));

  function obstacle(node: Manifest, taint: Taint): string {
    if (!selectors.some((selector) => selects(selector, nodeLabels(node)))) {
      return ': no tuning with runtimeRequired selects such a node, so nothing will remove it. Widen the selector, or remove the taint';
    }
    if (!gate.removable) return ': no operator Deployment was found to remove it';
    if (gate.removable.some((removable) => isSameTaint(removable, taint))) return '';
    const removed = distinctTaints(gate.removable).map(formatTaint).join(' and ');
    return `: this operator removes only ${removed}, so nothing will remove it. Change the node pool's taint, or workloadGate`;
  }

  return gate.taints.flatMap((taint) => {
    const tainted = nodes.filter((node) => nodeTaints(node).some((held) => isSameTaint(held, taint)));
    return [...groupBy(tainted, (node) => obstacle(node, taint))].map(([cause, group]) => {
      const names = group.map(({ metadata }) => metadata.name);
      return `taint ${formatTaint(taint)} is on ${someOf(names)}${cause}`;
    });
  });
}
