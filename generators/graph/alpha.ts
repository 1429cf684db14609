import * as z from 'zod';
import type { FieldPath, Origin, Report } from '../base/diagnostics.js';
import { unlessEmpty, words, type Fields } from '../base/records.js';
import { SUB_TYPE_LABEL } from '../kube/keys.js';
import { isDisaggregated, type DeclaredComponent, type DeclaredGraph } from './model.js';
import {
  AnyFields,
  Container,
  EnvList,
  Flag,
  Name,
  NamedList,
  PodSpec,
  Quantities,
  Quantity,
  Text,
  TextList,
} from './pod-schema.js';
import { Roles, withRoles } from './pod-templates.js';
import {
  Annotations,
  componentFields,
  graphFields,
  groveFieldsOf,
  Ingress,
  Labels,
  PodMetadata,
  Pvc,
} from './shared-schema.js';
import { parseKnown, type UnknownField } from './unknown-fields.js';

const Amount = Quantity.optional();
const Amounts = z
  .strictObject({ cpu: Amount, memory: Amount, gpu: Amount, gpuType: Text, custom: Quantities })
  .optional();
const Feature = z.looseObject({ enabled: Flag, mode: Text }).optional();

const Service = z.strictObject({
  ...componentFields,
  roles: Roles,
  componentType: Text,
  subComponentType: Text,
  serviceName: Text,
  dynamoNamespace: Text,
  autoscaling: AnyFields,
  labels: Labels,
  annotations: Annotations,
  ingress: Ingress.optional(),
  extraPodMetadata: PodMetadata,
  extraPodSpec: PodSpec.extend({ mainContainer: Container.optional() }).optional(),
  resources: z.strictObject({ limits: Amounts, requests: Amounts, claims: NamedList }).optional(),
  envs: EnvList,
  envFromSecret: Text,
  livenessProbe: AnyFields,
  readinessProbe: AnyFields,
  volumeMounts: z.array(z.strictObject({ name: Name, mountPoint: Text, useAsCompilationCache: Flag })).optional(),
  sharedMemory: z.strictObject({ size: Amount, disabled: Flag }).optional(),
  frontendSidecar: z.strictObject({ image: Name, args: TextList, envs: EnvList, envFromSecret: Text }).optional(),
  scalingAdapter: Feature,
  gpuMemoryService: Feature,
  failover: Feature,
  checkpoint: Feature,
});
type Service = z.infer<typeof Service>;

const AlphaSpec = z.strictObject({
  ...graphFields,
  services: z.record(z.string(), Service),
  envs: EnvList,
  pvcs: z.array(Pvc).optional(),
  topologyConstraint: z.strictObject({ topologyProfile: Text, clusterTopologyName: Text, packDomain: Text }).optional(),
});

/** What a pod template says in v1beta1. */
const POD_FIELDS = words(`
  annotations envFromSecret envs extraPodMetadata extraPodSpec frontendSidecar labels livenessProbe readinessProbe
  resources volumeMounts`);

const FEATURES = ['gpuMemoryService', 'failover', 'checkpoint'] as const;

function flatten(amounts: z.infer<typeof Amounts>): Record<string, string> {
  const { gpu, gpuType, custom, ...named } = amounts ?? {};
  return { ...named, ...(gpu !== undefined && { [gpuType || 'nvidia.com/gpu']: gpu }), ...custom };
}

function envFromOf(secret: string | undefined): Container['envFrom'] {
  return secret ? [{ secretRef: { name: secret } }] : undefined;
}

function declareMain(service: Service, path: FieldPath, report: Report): Container {
  const own = service.extraPodSpec?.mainContainer ?? {};
  const cache = service.volumeMounts?.find((mount) => mount.useAsCompilationCache);
  const mounts = (service.volumeMounts ?? []).flatMap((mount, at) => {
    if (mount.mountPoint) return [{ name: mount.name, mountPath: mount.mountPoint }];
    if (mount !== cache) report.error([...path, 'volumeMounts', at, 'mountPoint'], 'missing: say where to mount it');
    return [];
  });
  if (service.envFromSecret && own.envFrom?.length) {
    report.warn(
      [...path, 'envFromSecret'],
      'has no effect, as mainContainer.envFrom replaces it: add the Secret there',
    );
  }
  return {
    ...own,
    env: [...(service.envs ?? []), ...(own.env ?? [])],
    envFrom: unlessEmpty(own.envFrom) ?? envFromOf(service.envFromSecret),
    livenessProbe: unlessEmpty(own.livenessProbe) ?? service.livenessProbe,
    readinessProbe: unlessEmpty(own.readinessProbe) ?? service.readinessProbe,
    resources: {
      limits: { ...flatten(service.resources?.limits), ...own.resources?.limits },
      requests: { ...flatten(service.resources?.requests), ...own.resources?.requests },
      claims: unlessEmpty(own.resources?.claims) ?? service.resources?.claims,
    },
    volumeMounts: [...(own.volumeMounts ?? []), ...mounts],
  };
}

function experimentalOf(service: Service): Fields {
  const experimental: Fields = {};
  for (const feature of FEATURES) {
    const { enabled, mode, ...settings } = service[feature] ?? {};
    if (enabled) experimental[feature] = { ...settings, mode: mode?.replace(/^i(?=nt..Pod$)/, 'I') };
  }
  return experimental;
}

function sharedMemorySizeOf({ sharedMemory }: Service): string | undefined {
  if (sharedMemory?.disabled) return '0';
  // The API server writes a size that was not given as 0.
  return sharedMemory?.size === '0' ? undefined : sharedMemory?.size;
}

function warnOfIdleAlphaFields(service: Service, name: string, path: FieldPath, report: Report): void {
  if (service.dynamoNamespace) report.warn([...path, 'dynamoNamespace'], 'is deprecated and has no effect: remove it');
  if (service.autoscaling) report.warn([...path, 'autoscaling'], 'is deprecated and has no effect: remove it');
  if (service.serviceName && service.serviceName !== name) {
    report.warn([...path, 'serviceName'], `has no effect: the component is named by its key, ${name}`);
  }
  const strayMain = service.extraPodSpec?.containers?.findIndex((container) => container.name === 'main') ?? -1;
  if (strayMain >= 0) {
    report.warn(
      [...path, 'extraPodSpec', 'containers', strayMain],
      'is left out: move it to extraPodSpec.mainContainer',
    );
  }
}

function declareAlphaComponent(name: string, service: Service, report: Report): DeclaredComponent {
  const path = ['spec', 'services', name];
  const { componentType, subComponentType: subType, frontendSidecar: sidecar } = service;
  const { mainContainer, ...pod } = service.extraPodSpec ?? {};
  const cache = service.volumeMounts?.find((mount) => mount.useAsCompilationCache);
  const experimental = experimentalOf(service);
  warnOfIdleAlphaFields(service, name, path, report);
  const plain = {
    ...service,
    name,
    path,
    podPath: [...path, 'extraPodSpec'],
    mainPath: [...path, 'extraPodSpec', 'mainContainer'],
    type: componentType === 'worker' && isDisaggregated({ type: subType }) ? subType : componentType || undefined,
    labels: { ...service.labels, ...service.extraPodMetadata?.labels, ...(subType && { [SUB_TYPE_LABEL]: subType }) },
    annotations: { ...service.annotations, ...service.extraPodMetadata?.annotations },
    main: declareMain(service, path, report),
    frontendSidecar: sidecar && {
      name: 'sidecar-frontend',
      image: sidecar.image,
      args: sidecar.args,
      env: sidecar.envs,
      envFrom: envFromOf(sidecar.envFromSecret),
    },
    pod: { ...pod, containers: service.extraPodSpec?.containers?.filter((container) => container.name !== 'main') },
    compilationCache: cache && { pvcName: cache.name, mountPath: cache.mountPoint },
    sharedMemorySize: sharedMemorySizeOf(service),
    experimental,
    groveFields: groveFieldsOf(path, service.providerOverride),
    liveFields: [
      ...(componentType === 'planner' || componentType === 'lpx' ? ['componentType'] : []),
      ...(service.lpx && componentType !== 'lpx' ? ['lpx'] : []),
      ...(service.scalingAdapter?.enabled ? ['scalingAdapter'] : []),
      ...Object.keys(experimental),
    ].map((field) => [...path, field]),
  };
  return withRoles(
    plain,
    service.roles,
    { podFields: Object.keys(service).filter((key) => POD_FIELDS.has(key)) },
    report,
  );
}

export function readAlpha(spec: unknown, origin: Origin, report: Report, unknown: UnknownField[]): DeclaredGraph {
  const { services, envs, topologyConstraint: topology, ...graph } = parseKnown(AlphaSpec, spec, origin, unknown);
  const clusterTopologyName = topology?.topologyProfile || topology?.clusterTopologyName || '';
  if (topology && !clusterTopologyName) {
    report.error(['spec', 'topologyConstraint', 'topologyProfile'], 'missing: name the cluster topology');
  }
  return {
    ...graph,
    env: envs,
    groveFields: groveFieldsOf(['spec'], graph.providerOverride),
    topologyConstraint: topology && { clusterTopologyName, packDomain: topology.packDomain },
    components: Object.entries(services).map(([name, service]) => declareAlphaComponent(name, service, report)),
  };
}
