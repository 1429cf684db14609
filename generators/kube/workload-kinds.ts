import type { Manifest } from './manifest.js';

export const DEPLOYMENT = { apiVersion: 'apps/v1', kind: 'Deployment', plural: 'deployments' };
export const LEADER_WORKER_SET = {
  apiVersion: 'leaderworkerset.x-k8s.io/v1',
  kind: 'LeaderWorkerSet',
  plural: 'leaderworkersets',
};
export const POD_CLIQUE_SET = { apiVersion: 'grove.io/v1alpha1', kind: 'PodCliqueSet', plural: 'podcliquesets' };
export const COMPONENT_DEPLOYMENT = {
  apiVersion: 'nvidia.com/v1beta1',
  kind: 'DynamoComponentDeployment',
  plural: 'dynamocomponentdeployments',
};

export const WORKLOAD_KINDS = [DEPLOYMENT, LEADER_WORKER_SET, POD_CLIQUE_SET, COMPONENT_DEPLOYMENT];

export function isWorkload({ kind }: Manifest): boolean {
  return WORKLOAD_KINDS.some((known) => known.kind === kind);
}
