import { policyRule, type PolicyRule } from '../kube/kinds.js';
import { apiGroupOf } from '../kube/manifest.js';
import { formatTaint, type Taint } from '../kube/taint.js';
import { NODEWRIGHT_API, SKYHOOK_API } from './nodewright.js';

/** What a recipe with the NodeWright (or Skyhook) operator expects of the cluster. */
export interface GatePlan {
  readonly operatorNamespace: string;
  /** The operator's version as the recipe pins it. */
  readonly operatorVersion?: string;
  /** The effective `runtimeRequiredTaint` value. Absent when the chart's default applies. */
  readonly configuredTaint?: Taint;
  /** The names of the tuning resources, of either kind. Empty when values suppress them all. */
  readonly tunings: readonly string[];
  /** Whether any tuning has `runtimeRequired`. If none has, nothing removes a taint, and status alone is the gate. */
  readonly runtimeRequired: boolean;
}

/** The arguments of `wavegate` that wait for this gate with no checkout at hand. The plan must have a tuning. */
export function gateArguments(plan: GatePlan): string[] {
  return [
    'gate',
    '--wait',
    `--operator-namespace=${plan.operatorNamespace}`,
    ...(plan.operatorVersion ? [`--operator-version=${plan.operatorVersion}`] : []),
    ...(plan.configuredTaint ? [`--workload-gate=${formatTaint(plan.configuredTaint)}`] : []),
    ...plan.tunings.map((name) => `--tuning=${name}`),
    ...(plan.runtimeRequired ? [] : ['--status-only']),
  ];
}

/** All that the gate reads: rules for a ClusterRole, and for a Role in the operator's namespace (possibly none). */
export function gateRules(plan: GatePlan): { cluster: PolicyRule[]; operatorNamespace: PolicyRule[] } {
  const listRule = (group: string, plural: string): PolicyRule => policyRule(group, [plural], ['list']);
  // Which of the two APIs is read depends on what the cluster serves.
  const tunings = [NODEWRIGHT_API, SKYHOOK_API].map((api) => listRule(apiGroupOf(api.apiVersion), api.plural));
  if (!plan.runtimeRequired) return { cluster: tunings, operatorNamespace: [] };
  return { cluster: [...tunings, listRule('', 'nodes')], operatorNamespace: [listRule('apps', 'deployments')] };
}
