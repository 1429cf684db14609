import { compareText, fieldsOf, isFields, visitFields, withSortedKeys, type Fields } from '../base/records.js';
import type { Generation } from './ledger.js';

const LABELS = `dynamo-graph-deployment-name dynamo-component dynamo-namespace dynamo-component-type dynamo-worker-hash
  dynamo-sub-component-type dynamo-component-class dynamo-discovery-backend dynamo-discovery-enabled metrics-enabled
  dynamo-base-model-hash selector`.replace(/\S+/g, 'nvidia.com/$&');

/**
 * By a mapping's path, the order of its keys. The first match counts, and `*` stands for the other keys, sorted.
 * It follows what version 0.1.0 wrote. Users' checksums rest on it, so it never changes, whatever the renderer does.
 */
const ORDERS = Object.entries({
  '^$': 'id scheme fingerprint target podHash source roles objects needs *',
  '^/source$': '* workers configMaps',
  '^/source/workers/[^/]+$': '* main frontendSidecar budgets order',
  '^/source/workers/[^/]+/(main|frontendSidecar)$': '* env',
  '^/source/|^/roles$': '*',
  '/workload$|^/objects$': 'apiVersion kind metadata *',
  '/metadata$': 'name namespace labels annotations *',
  '/(labels|selector)$': `* ${LABELS} role`,
  '^/objects/spec$': 'selector *',
  '/workload/spec$': `name type backendFramework replicas progressDeadlineSeconds selector strategy startupPolicy
    networkConfig runtimeVersionOverride multinode sharedMemorySize modelRef frontendSidecar *`,
  '/strategy$': 'type *',
  '/leaderWorkerTemplate$': 'size *',
  '/spec/template$': 'cliqueStartupType headlessServiceConfig terminationDelay priorityClassName topologyConstraint *',
  '/cliques$': 'name labels *',
  '/cliques/spec$': 'roleName replicas minAvailable startsAfter *',
  '/podCliqueScalingGroups$': 'name cliqueNames replicas *',
  '/podTemplate/spec$': '* serviceAccountName imagePullSecrets containers',
  '/podTemplate/spec/containers$': 'name * env',
  '[Tt]emplate/spec$|/podSpec$': `restartPolicy terminationGracePeriodSeconds securityContext *
    serviceAccountName imagePullSecrets containers volumes initContainers`,
  '/containers$': 'name command ports livenessProbe readinessProbe startupProbe * volumeMounts env',
  '/initContainers$': 'name image imagePullPolicy securityContext command args *',
  '/ports$': 'name containerPort port targetPort *',
  Probe$: 'httpGet tcpSocket initialDelaySeconds periodSeconds timeoutSeconds *',
  '/(volumeMounts|volumes)$': 'name *',
  '/volumes/secret$': 'secretName *',
}).map(([path, keys]) => ({ path: new RegExp(path), keys: keys.split(/\s+/) }));

/** Of a pod and its containers, what the user gave comes before what the renderer adds. */
function keysAt(path: string, value: Fields, { pod, main }: Fields): string[] {
  const keys = ORDERS.find((order) => order.path.test(path))?.keys ?? ['*'];
  const given = fieldsOf(path.endsWith('/containers') ? main : 'containers' in value && pod);
  const listed = keys.filter((key, at) => at < keys.indexOf('*') || key === 'env' || !(key in given));
  const rank = (key: string): number => listed.indexOf(listed.includes(key) ? key : '*');
  return Object.keys(value).sort((left, right) => rank(left) - rank(right) || compareText(left, right));
}

/** The generation with its keys in an order that depends on its content alone. */
export function inWrittenOrder(generation: Generation): Generation {
  const sorted = withSortedKeys(generation);
  // What a workload has straight from the source stays sorted. A volume is known by name, as its ConfigMap is renamed.
  const identityOf = (value: Fields, path: string): string =>
    JSON.stringify(/volumes$/.test(path) ? value.name : value);
  const fromSource = new Set<string>();
  visitFields(sorted.source, (field, key) => {
    for (const item of [field].flat().filter(isFields)) fromSource.add(identityOf(item, key));
  });

  function ordered(value: unknown, path: string): unknown {
    if (Array.isArray(value)) return value.map((item) => ordered(item, path));
    const [, part, role = ''] = path.split('/');
    if (!isFields(value) || (part === 'roles' && fromSource.has(identityOf(value, path)))) return value;
    const keys = keysAt(path, value, fieldsOf(fieldsOf(sorted.source.workers)[role]));
    return Object.fromEntries(keys.map((key) => [key, ordered(value[key], `${path}/${key}`)]));
  }
  return ordered(sorted, '') as Generation;
}
