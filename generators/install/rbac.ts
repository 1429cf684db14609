import type { Syncer } from '../config/config.js';
import { apiGroupOf, RBAC_GROUP, type Manifest } from '../kube/manifest.js';
import { WORKLOAD_KINDS } from '../kube/workload-kinds.js';
import { installName, installObjectMaker, type InstallSettings } from './settings.js';

export interface GroupResources {
  readonly apiGroups: readonly string[];
  readonly resources: readonly string[];
}

interface Rule extends GroupResources {
  readonly verbs: readonly string[];
}

/** Past this many graph namespaces, `advance` reads the whole cluster, so that its watches stay bounded. */
export const MAX_NAMESPACES_READ_APART = 20;

const READ = ['get', 'list', 'watch'];

export const WORKLOAD_RESOURCES: readonly GroupResources[] = WORKLOAD_KINDS.map(({ apiVersion, plural }) => ({
  apiGroups: [apiGroupOf(apiVersion)],
  resources: [plural],
}));

/** Workloads change through Git alone, so all that is written here is Events. */
const GRAPH_RULES: readonly Rule[] = [
  { apiGroups: [''], resources: ['pods', 'configmaps'], verbs: READ },
  ...WORKLOAD_RESOURCES.map((resources) => ({ ...resources, verbs: READ })),
  { apiGroups: [''], resources: ['events'], verbs: ['create'] },
];

const NODE_RULES: readonly Rule[] = [{ apiGroups: [''], resources: ['nodes'], verbs: ['list'] }];

export const SYNCER_RULES: Record<Syncer, readonly Rule[]> = {
  argocd: [{ apiGroups: ['argoproj.io'], resources: ['applications'], verbs: [...READ, 'patch'] }],
  flux: [
    { apiGroups: ['kustomize.toolkit.fluxcd.io'], resources: ['kustomizations'], verbs: ['get', 'list'] },
    { apiGroups: ['source.toolkit.fluxcd.io'], resources: ['gitrepositories'], verbs: ['patch'] },
  ],
};

export function advanceAccess(settings: InstallSettings): Manifest[] {
  const object = installObjectMaker(settings, 'advance');
  const account = installName(settings, 'advance');
  const subjects = [{ kind: 'ServiceAccount', name: account, namespace: settings.namespace }];

  /** With no namespaces, the grant is for the whole cluster. */
  function grant(purpose: string, rules: readonly Rule[], namespaces: readonly string[]): Manifest[] {
    const name = `${account}-${purpose}`;
    const apiVersion = `${RBAC_GROUP}/v1`;
    const binding = { roleRef: { apiGroup: RBAC_GROUP, kind: 'ClusterRole', name }, subjects };
    const bindings =
      namespaces.length === 0
        ? [object(apiVersion, 'ClusterRoleBinding', binding, { name })]
        : [...new Set(namespaces)].map((namespace) => object(apiVersion, 'RoleBinding', binding, { name, namespace }));
    return [object(apiVersion, 'ClusterRole', { rules }, { name }), ...bindings];
  }

  return [
    object('v1', 'ServiceAccount', {}),
    ...grant('graphs', GRAPH_RULES, settings.graphNamespaces),
    ...grant('nodes', NODE_RULES, []),
    ...grant('syncer', SYNCER_RULES[settings.syncer], [settings.namespace, ...settings.appNamespaces]),
  ];
}
