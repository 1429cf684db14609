import type { GraphSettings } from '../graph/model.js';
import { kindIn, policyRule, type PolicyRule } from '../kube/kinds.js';
import { RBAC_GROUP, type Manifest } from '../kube/manifest.js';
import { graphObject } from './context.js';

export function readRule(apiGroup: string, resources: readonly string[]): PolicyRule {
  return policyRule(apiGroup, resources, ['get', 'list', 'watch']);
}

export const DISCOVERY_RULES = [
  readRule('', ['endpoints', 'pods']),
  readRule('discovery.k8s.io', ['endpointslices']),
  policyRule('nvidia.com', ['dynamoworkermetadatas'], ['create', 'get', 'list', 'watch', 'update', 'patch', 'delete']),
];

export function accountWith(rules: readonly PolicyRule[], name: string, graph: GraphSettings): Manifest[] {
  const apiVersion = `${RBAC_GROUP}/v1`;
  return [
    graphObject(kindIn('v1', 'ServiceAccount'), name, graph),
    graphObject(kindIn(apiVersion, 'Role'), `${name}-role`, graph, { rules }),
    graphObject(kindIn(apiVersion, 'RoleBinding'), `${name}-binding`, graph, {
      roleRef: { apiGroup: RBAC_GROUP, kind: 'Role', name: `${name}-role` },
      subjects: [{ kind: 'ServiceAccount', name, namespace: graph.namespace }],
    }),
  ];
}
