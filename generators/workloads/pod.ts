import { mapValues, sortedBy, sortedEntries, unlessEmpty, type Fields } from '../base/records.js';
import type { ComponentSpec, DynamoContainer, Env } from '../graph/model.js';
import { discoveryAccountOf, dynamoNamespaceOf, eppAccountOf } from '../graph/names.js';
import { DEFAULT_SHARED_MEMORY, dynamoContainer, SHARED_MEMORY_MOUNT } from '../graph/normalise.js';
import type { Container, PodSpec, Volume } from '../graph/pod-schema.js';
import { isStockEngine, RUNTIME_CONTAINER, runtimeSidecarOf } from '../graph/sidecar-mode.js';
import { DISCOVERY_MODE_ANNOTATION } from '../kube/keys.js';
import { componentTypeOf, usesKubernetesDiscovery, type ComponentContext } from './context.js';
import {
  declinesPorts,
  frontendDefaultsOf,
  mainDefaultsOf,
  RUNTIME_SIDECAR_DEFAULTS,
  withoutPorts,
  withWholeProbes,
} from './defaults.js';

/** A pod whose first container is the main one. */
export type Pod = PodSpec & { readonly containers: [Container, ...Container[]] };

export function fieldRef(fieldPath: string): Fields {
  return { fieldRef: { fieldPath } };
}

export function containerOf(name: string, { env = {}, ...container }: DynamoContainer): Container {
  const list = sortedEntries(env).map(([variable, value]) =>
    typeof value === 'string' ? { name: variable, value } : { name: variable, valueFrom: value },
  );
  return { name, ...container, env: unlessEmpty(list) };
}

/** What ties a container to its graph, and what wavegate.yaml adds. */
export function graphEnvOf({ graph, spec }: ComponentContext, type: string | undefined): Env {
  const scope = dynamoNamespaceOf(graph, spec);
  return {
    DYN_NAMESPACE: scope,
    DYN_PARENT_DGD_K8S_NAME: graph.name,
    ...((type === 'frontend' || type === 'epp') && { DYN_NAMESPACE_PREFIX: scope }),
    ...graph.env,
  };
}

/** What ties a pod to its graph. */
export function graphPodFieldsOf({ graph, spec }: ComponentContext): PodSpec {
  const own = spec.pod?.imagePullSecrets ?? [];
  const added = (graph.imagePullSecrets ?? []).filter((secret) => !own.some(({ name }) => name === secret));
  const discoveryAccount = usesKubernetesDiscovery(spec) ? discoveryAccountOf(graph.name) : undefined;
  return {
    serviceAccountName:
      spec.pod?.serviceAccountName ?? (spec.type === 'epp' ? eppAccountOf(graph.name) : discoveryAccount),
    imagePullSecrets: unlessEmpty([...own, ...added.map((name) => ({ name }))]),
  };
}

function withPodDefaults(
  name: string,
  type: string | undefined,
  defaults: DynamoContainer,
  own: DynamoContainer,
  context: ComponentContext,
): Container {
  const { graph, spec } = context;
  const discoversContainers = spec.annotations?.[DISCOVERY_MODE_ANNOTATION] === 'container';
  const env = {
    DYN_COMPONENT: type ?? '',
    DYN_PARENT_DGD_K8S_NAMESPACE: graph.namespace,
    POD_NAME: fieldRef('metadata.name'),
    POD_NAMESPACE: fieldRef('metadata.namespace'),
    POD_UID: fieldRef('metadata.uid'),
    ...(usesKubernetesDiscovery(spec) && { DYN_DISCOVERY_BACKEND: 'kubernetes' }),
    ...(discoversContainers && { CONTAINER_NAME: name, DYN_KUBE_DISCOVERY_MODE: 'container' }),
    ...defaults.env,
    ...graphEnvOf(context, type),
    ...own.env,
  };
  return containerOf(name, { ...defaults, ...withWholeProbes(own, defaults), env });
}

function withSharedMemory({ main, pod, sharedMemorySize = DEFAULT_SHARED_MEMORY }: ComponentSpec): {
  mounts: Container['volumeMounts'];
  volumes: Volume[];
} {
  const { name, mountPath } = SHARED_MEMORY_MOUNT;
  const mounts = main.volumeMounts ?? [];
  const rank = (volume: Volume): string => {
    const at = mounts.findIndex((mount) => mount.name === volume.name);
    return at < 0 ? 'unmounted' : String(at).padStart(9, '0');
  };
  const volumes = sortedBy(pod?.volumes ?? [], rank);
  if (sharedMemorySize === '0') return { mounts: unlessEmpty(mounts), volumes };
  return {
    mounts: [...mounts.filter((mount) => mount.mountPath !== mountPath), SHARED_MEMORY_MOUNT],
    volumes: [
      ...volumes.filter((volume) => volume.name !== name),
      { name, emptyDir: { medium: 'Memory', sizeLimit: sharedMemorySize } },
    ],
  };
}

function frontendSidecarOf(context: ComponentContext): Container[] {
  const { main, frontendSidecar: own } = context.spec;
  if (!own?.name) return [];
  const ownMounts = own.volumeMounts ?? [];
  const taken = [SHARED_MEMORY_MOUNT, ...ownMounts].map(({ mountPath }) => mountPath);
  const inherited = (main.volumeMounts ?? []).filter(({ mountPath }) => !taken.includes(mountPath));
  const volumeMounts = unlessEmpty([...inherited, ...ownMounts]);
  return [withPodDefaults(own.name, 'frontend', frontendDefaultsOf(context, own), { ...own, volumeMounts }, context)];
}

/** The pod's init containers, with `complete` applied to Dynamo's own, which has the graph's variables by then. */
export function initContainersOf(
  { spec, declared, graphEnv = {} }: ComponentContext,
  complete: (sidecar: DynamoContainer) => Container,
): Container[] | undefined {
  const sidecar = runtimeSidecarOf(spec);
  if (!sidecar) return spec.pod?.initContainers;
  // As main has them, they name the generation's own copies of ConfigMaps.
  const inherited = mapValues(graphEnv, (value, name) =>
    typeof value === 'string' || declared.main.env?.some((own) => own.name === name)
      ? value
      : (spec.main.env?.[name] ?? value),
  );
  const own = dynamoContainer(sidecar);
  return spec.pod?.initContainers?.map((each) =>
    each === sidecar ? complete({ ...own, env: { ...inherited, ...own.env } }) : each,
  );
}

/** The pod that Dynamo's operator would make of the component, on one node. */
export function podOf(context: ComponentContext): Pod {
  const { spec, id } = context;
  const { mounts, volumes } = withSharedMemory(spec);
  const asDynamo = (name: string, defaults: DynamoContainer, own: DynamoContainer): Container => {
    const env = { ...(id && { DYN_NAMESPACE_WORKER_SUFFIX: id }), ...own.env };
    return withPodDefaults(name, componentTypeOf(context), defaults, { ...own, env }, context);
  };
  const own = { ...spec.main, volumeMounts: mounts };
  const main = isStockEngine(spec)
    ? containerOf('main', { ...own, env: { ...context.graph.env, ...own.env } })
    : asDynamo('main', mainDefaultsOf(context), own);
  return {
    restartPolicy: 'Always',
    terminationGracePeriodSeconds: spec.type === 'epp' ? 130 : 60,
    securityContext: { fsGroup: 1000 },
    ...spec.pod,
    ...graphPodFieldsOf(context),
    containers: [
      declinesPorts(context) ? withoutPorts(main) : main,
      ...(spec.pod?.containers ?? []),
      ...frontendSidecarOf(context),
    ],
    initContainers: initContainersOf(context, (sidecar) =>
      asDynamo(RUNTIME_CONTAINER, RUNTIME_SIDECAR_DEFAULTS, sidecar),
    ),
    volumes: unlessEmpty(volumes),
  };
}
