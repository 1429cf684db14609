import * as z from 'zod';
import { parseWith, type FieldPath, type Origin, type Report } from '../base/diagnostics.js';
import { filterKeys } from '../base/records.js';
import type { DeclaredComponent, DeclaredGraph } from './model.js';
import { AnyFields, EnvList, Name, PodSpec, Quantity, Text } from './pod-schema.js';
import { componentFields, graphFields, PodMetadata } from './shared-schema.js';

const BetaComponent = z.strictObject({
  ...componentFields,
  name: Name,
  type: z.enum(['frontend', 'worker', 'prefill', 'decode', 'planner', 'epp']).optional(),
  podTemplate: z.strictObject({ metadata: PodMetadata, spec: PodSpec.optional() }).optional(),
  sharedMemorySize: Quantity.optional(),
  compilationCache: z.strictObject({ pvcName: Name, mountPath: Text }).optional(),
  frontendSidecar: Text,
  scalingAdapter: AnyFields,
  experimental: z.strictObject({ gpuMemoryService: AnyFields, failover: AnyFields, checkpoint: AnyFields }).optional(),
});

const BetaSpec = z.strictObject({
  ...graphFields,
  components: z.array(BetaComponent),
  env: EnvList,
  topologyConstraint: z.strictObject({ clusterTopologyName: Name, packDomain: Text }).optional(),
});

function declareBetaComponent(
  component: z.infer<typeof BetaComponent>,
  path: FieldPath,
  report: Report,
): DeclaredComponent {
  const { podTemplate, frontendSidecar: sidecarName, scalingAdapter, experimental: features = {}, ...same } = component;
  const podPath = [...path, 'podTemplate', 'spec'];
  const containers = podTemplate?.spec?.containers ?? [];
  const mainAt = containers.findIndex(({ name }) => name === 'main');
  const main = containers[mainAt];
  const frontendSidecar = containers.find(({ name }) => sidecarName && name === sidecarName && name !== 'main');
  if (sidecarName && !frontendSidecar) {
    report.error([...path, 'frontendSidecar'], `podTemplate has no sidecar container named "${sidecarName}": add it`);
  }
  const experimental = filterKeys(features, (key) => key !== 'checkpoint' || features.checkpoint?.enabled !== false);
  return {
    ...same,
    path,
    podPath,
    mainPath: main ? [...podPath, 'containers', mainAt] : [...podPath, 'containers'],
    labels: podTemplate?.metadata?.labels ?? {},
    annotations: podTemplate?.metadata?.annotations ?? {},
    main: main ?? {},
    frontendSidecar,
    pod: { ...podTemplate?.spec, containers: containers.filter((each) => each !== main && each !== frontendSidecar) },
    experimental,
    liveFields: [
      ...(component.type === 'planner' ? [[...path, 'type']] : []),
      ...(scalingAdapter ? [[...path, 'scalingAdapter']] : []),
      ...Object.keys(experimental).map((feature) => [...path, 'experimental', feature]),
    ],
  };
}

export function readBeta(spec: unknown, origin: Origin, report: Report): DeclaredGraph {
  const { components, ...graph } = parseWith(BetaSpec, spec, origin, ['spec']);
  return {
    ...graph,
    components: components.map((each, at) => declareBetaComponent(each, ['spec', 'components', at], report)),
  };
}
