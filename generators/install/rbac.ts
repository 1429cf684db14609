import type { Syncer } from '../config/config.js';
import { policyRule, SCALING_ADAPTER, WORKLOAD_KINDS, type PolicyRule } from '../kube/kinds.js';
import { apiGroupOf, RBAC_GROUP, type Manifest } from '../kube/manifest.js';
import { installName, installObjectMaker, type InstallSettings } from './settings.js';

/** Past this many graph namespaces, `advance` reads the whole cluster, so that its watches stay bounded. */
export const MAX_NAMESPACES_READ_APART = 20;

const READ = ['get', 'list', 'watch'];

export const WORKLOAD_RULES = WORKLOAD_KINDS.map(({ apiVersion, plural }) =>
  policyRule(apiGroupOf(apiVersion), [plural], READ),
);

/** Workloads change through Git alone. An adapter's count is the autoscaler's, so only its status may be patched. */
const GRAPH_RULES = [
  policyRule('', ['pods', 'configmaps'], READ),
  ...WORKLOAD_RULES,
  policyRule('nvidia.com', ['dynamographdeployments'], ['list', 'watch']),
  policyRule('nvidia.com', [SCALING_ADAPTER.plural], ['list', 'watch', 'create']),
  policyRule('nvidia.com', [`${SCALING_ADAPTER.plural}/status`], ['patch']),
  policyRule('', ['events'], ['create']),
];

const POD_PROXY_RULES = [policyRule('', ['pods/proxy'], ['get'])];

const NODE_RULES = [policyRule('', ['nodes'], ['list'])];

export const SYNCER_RULES: Record<Syncer, readonly PolicyRule[]> = {
  argocd: [policyRule('argoproj.io', ['applications'], [...READ, 'patch'])],
  flux: [
    policyRule('kustomize.toolkit.fluxcd.io', ['kustomizations'], READ),
    policyRule('source.toolkit.fluxcd.io', ['gitrepositories'], [...READ, 'patch']),
  ],
};

export function advanceAccess(settings: InstallSettings): Manifest[] {
  const object = installObjectMaker(settings, 'advance');
  const account = installName(settings, 'advance');
  const subjects = [{ kind: 'ServiceAccount', name: account, namespace: settings.namespace }];

  /** With no namespaces, the grant is for the whole cluster. */
  function grant(purpose: string, rules: readonly PolicyRule[], namespaces: readonly string[]): Manifest[] {
    const name = `${account}-${purpose}`;
    const apiVersion = `${RBAC_GROUP}/v1`;
    const binding = { roleRef: { apiGroup: RBAC_GROUP, kind: 'ClusterRole', name }, subjects };
    const bindings =
      namespaces.length === 0
        ? [object(apiVersion, 'ClusterRoleBinding', binding, { name })]
        : [...new Set(namespaces)].map((namespace) => object(apiVersion, 'RoleBinding', binding, { name, namespace }));
    return [object(apiVersion, 'ClusterRole', { rules }, { name }), ...bindings];
  }

  const onGraphs = [
    ...grant('graphs', GRAPH_RULES, settings.graphNamespaces),
    ...(settings.podProxy ? grant('pod-proxy', POD_PROXY_RULES, settings.graphNamespaces) : []),
    ...grant('nodes', NODE_RULES, []),
  ];
  const onSyncer = grant('syncer', SYNCER_RULES[settings.syncer], [settings.namespace, ...settings.appNamespaces]);
  return [
    object('v1', 'ServiceAccount', {}),
    ...(settings.hasGraphs ? onGraphs : []),
    ...(settings.hasSyncer ? onSyncer : []),
  ];
}
