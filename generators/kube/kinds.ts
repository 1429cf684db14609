import type { Manifest } from './manifest.js';

export interface Kind {
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
}

export function kindIn(apiVersion: string, kind: string, plural = `${kind.toLowerCase()}s`): Kind {
  return { apiVersion, kind, plural };
}

export const CONFIG_MAP = kindIn('v1', 'ConfigMap');
export const SERVICE = kindIn('v1', 'Service');
export const INGRESS = kindIn('networking.k8s.io/v1', 'Ingress', 'ingresses');
export const VIRTUAL_SERVICE = kindIn('networking.istio.io/v1beta1', 'VirtualService');
export const DEPLOYMENT = kindIn('apps/v1', 'Deployment');
export const LEADER_WORKER_SET = kindIn('leaderworkerset.x-k8s.io/v1', 'LeaderWorkerSet');
export const POD_CLIQUE_SET = kindIn('grove.io/v1alpha1', 'PodCliqueSet');
export const COMPONENT_DEPLOYMENT = kindIn('nvidia.com/v1beta1', 'DynamoComponentDeployment');
export const SCALING_ADAPTER = kindIn('nvidia.com/v1beta1', 'DynamoGraphDeploymentScalingAdapter');

export const WORKLOAD_KINDS = [DEPLOYMENT, LEADER_WORKER_SET, POD_CLIQUE_SET, COMPONENT_DEPLOYMENT];

export function isWorkload({ kind }: Manifest): boolean {
  return WORKLOAD_KINDS.some((known) => known.kind === kind);
}

export type PolicyRule = Readonly<Record<'apiGroups' | 'resources' | 'verbs', readonly string[]>>;

export function policyRule(group: string, resources: readonly string[], verbs: readonly string[]): PolicyRule {
  return { apiGroups: [group], resources, verbs };
}
