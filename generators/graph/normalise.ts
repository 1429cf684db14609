import type { Report } from '../base/diagnostics.js';
import { filterKeys, sortedBy, tidy, unlessEmpty, type StringMap } from '../base/records.js';
import type { Backend, Config } from '../config/config.js';
import * as keys from '../kube/keys.js';
import { canonicalSpec } from './canonical-spec.js';
import { detectFramework } from './framework.js';
import {
  isDisaggregated,
  isWorker,
  type Component,
  type ComponentSpec,
  type DeclaredComponent,
  type DeclaredGraph,
  type DynamoContainer,
  type Graph,
} from './model.js';
import type { Container, Mount, Volume } from './pod-schema.js';
import { fromFloorOn, resolveRuntimeVersion } from './runtime-version.js';
import type { Framework } from './shared-schema.js';
import { hasPlainScopes } from './scopes.js';
import { runtimeSidecarOf } from './sidecar-mode.js';

export const DEFAULT_SHARED_MEMORY = '8Gi';
export const SHARED_MEMORY_MOUNT = { name: 'shared-memory', mountPath: '/dev/shm' };
const VLLM_CACHE_PATH = '/root/.cache/vllm';

/** The only annotations that travel from the DGD's own metadata to its pods. */
const PROPAGATED = [
  keys.METRICS_ANNOTATION,
  keys.DISCOVERY_BACKEND,
  keys.DISCOVERY_MODE_ANNOTATION,
  keys.EXECUTOR_ANNOTATION,
];

interface ComponentSurroundings {
  readonly graph: DeclaredGraph;
  readonly graphAnnotations: StringMap;
  readonly target: Backend;
  readonly backend: Framework | undefined;
  readonly report: Report;
}

export function dynamoContainer({ env = [], ...container }: Container): DynamoContainer {
  const values = env.map(
    ({ name, value = '', valueFrom }) => [name, valueFrom ? canonicalSpec(valueFrom) : value] as const,
  );
  // Variables are added afterwards, since one may be named like a field that is dropped when it is blank.
  return { ...canonicalSpec(container), env: unlessEmpty(Object.fromEntries(sortedBy(values, ([name]) => name))) };
}

function cacheMountOf(component: DeclaredComponent, { backend, report }: ComponentSurroundings): Mount | undefined {
  if (!component.compilationCache) return undefined;
  const { pvcName: name, mountPath } = component.compilationCache;
  if (!mountPath && backend !== 'vllm') {
    report.error(component.path, `only vLLM has a default path for a compilation cache: say where to mount ${name}`);
  }
  return { name, mountPath: mountPath || VLLM_CACHE_PATH };
}

function normaliseMain(component: DeclaredComponent, around: ComponentSurroundings): Container {
  const { env = [], volumeMounts = [] } = component.main;
  const cache = cacheMountOf(component, around);
  const isMounted = volumeMounts.some(({ name, mountPath }) => name === cache?.name && mountPath === cache.mountPath);
  const usesCache = cache && around.backend === 'vllm' && isWorker(component);
  return {
    ...component.main,
    name: undefined,
    env: [
      ...(around.graph.env ?? []),
      ...env,
      ...(usesCache ? [{ name: 'VLLM_CACHE_ROOT', value: cache.mountPath }] : []),
    ],
    volumeMounts: sortedBy(cache && !isMounted ? [...volumeMounts, cache] : volumeMounts, ({ mountPath }) => mountPath),
  };
}

/** A mount of the main container that has no volume means the PVC of that name. */
function volumesOf({ pod, type, sharedMemorySize }: DeclaredComponent, mounts: readonly Mount[]): Volume[] {
  const given = pod.volumes ?? [];
  const builtIn = [
    ...(sharedMemorySize === '0' ? [] : [SHARED_MEMORY_MOUNT.name]),
    ...(type === 'epp' ? ['epp-config', 'hf-cache'] : []),
  ];
  const claims = [...new Set(mounts.map(({ name }) => name))]
    .filter((name) => !builtIn.includes(name) && !given.some((volume) => volume.name === name))
    .map((name) => ({ name, persistentVolumeClaim: { claimName: name } }));
  return sortedBy([...given, ...claims], ({ name }) => name);
}

function topologyOf(component: DeclaredComponent, { graph, target }: ComponentSurroundings): ComponentSpec['topology'] {
  const packDomain = component.topologyConstraint?.packDomain ?? graph.topologyConstraint?.packDomain;
  if (!graph.topologyConstraint || !packDomain || (target !== 'grove' && target !== 'operator')) return undefined;
  return { name: graph.topologyConstraint.clusterTopologyName, packDomain };
}

function normalisePod(declared: DeclaredComponent, around: ComponentSurroundings): Component {
  const { graph, graphAnnotations, target } = around;
  const worker = isWorker(declared);
  const queue = target === 'grove' ? graphAnnotations[keys.KAI_QUEUE_ANNOTATION] : undefined;
  const labels = { ...graph.labels, ...(queue && { [keys.KAI_QUEUE_LABEL]: queue }), ...declared.labels };
  const annotations = {
    ...graph.annotations,
    ...filterKeys(graphAnnotations, (key) => PROPAGATED.includes(key)),
    ...declared.annotations,
    ...(graph.restart && { [keys.RESTART_ANNOTATION]: graph.restart.id }),
  };
  const isKnob = (key: string): boolean => keys.KNOB_ANNOTATIONS.includes(key);
  const main = normaliseMain(declared, around);
  const { serviceAccount, ...pod } = declared.pod;
  const spec = canonicalSpec({
    type: declared.type,
    backend: worker ? around.backend : undefined,
    runtimeVersion: fromFloorOn(resolveRuntimeVersion(main.image ?? '', declared.runtimeVersionOverride)),
    globalDynamoNamespace: declared.globalDynamoNamespace || undefined,
    labels: filterKeys(
      labels,
      (key) => key !== keys.TYPE_LABEL && !(key === keys.SUB_TYPE_LABEL && isDisaggregated(declared)),
    ),
    annotations: filterKeys(annotations, (key) => !isKnob(key) && key !== keys.ORIGIN_VERSION_ANNOTATION),
    pod: {
      ...pod,
      serviceAccountName: declared.pod.serviceAccountName || (typeof serviceAccount === 'string' ? serviceAccount : ''),
      priorityClassName: declared.pod.priorityClassName || graph.priorityClassName,
      schedulerName: declared.pod.schedulerName || (queue && 'kai-scheduler'),
      volumes: volumesOf(declared, main.volumeMounts ?? []),
    },
    nodeCount: declared.multinode?.nodeCount,
    sharedMemorySize: declared.sharedMemorySize === DEFAULT_SHARED_MEMORY ? undefined : declared.sharedMemorySize,
    modelRef: declared.modelRef,
    kvTransferPolicy: worker ? graph.experimental?.kvTransferPolicy : undefined,
    topology: topologyOf(declared, around),
    experimental: declared.experimental,
  });
  const frontendSidecar = declared.frontendSidecar && dynamoContainer(declared.frontendSidecar);
  return {
    name: declared.name,
    replicas: declared.replicas ?? 1,
    budgetAnnotations: filterKeys(annotations, isKnob),
    spec: { ...spec, main: dynamoContainer(main), frontendSidecar },
    declared,
  };
}

function normaliseComponent(declared: DeclaredComponent, around: ComponentSurroundings): Component {
  const leader = normalisePod(declared, around);
  if (!declared.follower) return leader;
  const { spec, budgetAnnotations } = normalisePod(declared.follower, around);
  const follower = { ...spec, followsSidecar: runtimeSidecarOf(leader.spec) && (true as const) };
  return {
    ...leader,
    budgetAnnotations: { ...budgetAnnotations, ...leader.budgetAnnotations },
    spec: { ...leader.spec, follower },
  };
}

/** Brings a graph of either version to one model. Any change here that alters a worker's spec restarts users' pods. */
export function normalise(
  source: Omit<Graph, 'settings' | 'components'>,
  target: Backend,
  config: Config,
  report: Report,
): Graph {
  const { declared: graph, manifest } = source;
  const { name, namespace = config.namespace, annotations: graphAnnotations = {} } = manifest.metadata;
  const around = { graph, graphAnnotations, target, backend: detectFramework(graph, report), report };
  const asksForLegacy = graph.components.some(
    (each) => isDisaggregated(each) && each.labels[keys.TYPE_LABEL] === 'worker',
  );
  // The operator takes these two from its own configuration.
  const injected = target === 'operator' ? undefined : config;
  const components = sortedBy(graph.components, (each) => each.name).map((each) => normaliseComponent(each, around));
  const common = {
    graphEnv: dynamoContainer({ env: graph.env }).env,
    hasPlainScopes: hasPlainScopes(components, config),
  };
  return {
    ...source,
    settings: tidy({
      name,
      namespace,
      target,
      identity: asksForLegacy ? 'legacy' : config.identity,
      hasEpp: graph.components.some(({ type }) => type === 'epp') || undefined,
      env: unlessEmpty(injected?.env),
      imagePullSecrets: unlessEmpty([...new Set(injected?.imagePullSecrets)].sort()),
    }),
    components: components.map((each) => ({ ...each, ...common })),
  };
}
