import type { Fields } from '../base/records.js';
import type { GraphSettings } from '../graph/model.js';
import { RBAC_GROUP, type Manifest } from '../kube/manifest.js';
import { graphObject } from './placement.js';

export function readRule(apiGroup: string, resources: readonly string[]): Fields {
  return { apiGroups: [apiGroup], resources, verbs: ['get', 'list', 'watch'] };
}

export const DISCOVERY_RULES = [
  readRule('', ['endpoints', 'pods']),
  readRule('discovery.k8s.io', ['endpointslices']),
  {
    apiGroups: ['nvidia.com'],
    resources: ['dynamoworkermetadatas'],
    verbs: ['create', 'get', 'list', 'watch', 'update', 'patch', 'delete'],
  },
];

export function accountWith(rules: readonly Fields[], name: string, graph: GraphSettings): Manifest[] {
  const apiVersion = `${RBAC_GROUP}/v1`;
  return [
    graphObject({ apiVersion: 'v1', kind: 'ServiceAccount' }, name, graph),
    graphObject({ apiVersion, kind: 'Role' }, `${name}-role`, graph, { rules }),
    graphObject({ apiVersion, kind: 'RoleBinding' }, `${name}-binding`, graph, {
      roleRef: { apiGroup: RBAC_GROUP, kind: 'Role', name: `${name}-role` },
      subjects: [{ kind: 'ServiceAccount', name, namespace: graph.namespace }],
    }),
  ];
}
