import * as z from 'zod';
import type { FieldPath, Origin, Report } from '../base/diagnostics.js';
import { filterKeys } from '../base/records.js';
import type { DeclaredComponent, DeclaredGraph } from './model.js';
import { AnyFields, EnvList, Name, Quantity, Text } from './pod-schema.js';
import { declarePod, PodTemplate, Roles, withRoles } from './pod-templates.js';
import { componentFields, graphFields, groveFieldsOf, GroveSettings } from './shared-schema.js';
import { parseKnown, type UnknownField } from './unknown-fields.js';

const BetaComponent = z.strictObject({
  ...componentFields,
  name: Name,
  type: z.enum(['frontend', 'worker', 'prefill', 'decode', 'planner', 'epp', 'lpx']).optional(),
  podTemplate: PodTemplate,
  roles: Roles,
  sharedMemorySize: Quantity.optional(),
  compilationCache: z.strictObject({ pvcName: Name, mountPath: Text }).optional(),
  frontendSidecar: Text,
  scalingAdapter: AnyFields,
  experimental: z
    .strictObject({ gpuMemoryService: AnyFields, failover: AnyFields, checkpoint: AnyFields, grove: GroveSettings })
    .optional(),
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
  const { podTemplate, roles, frontendSidecar: sidecarName, scalingAdapter, providerOverride, ...same } = component;
  const { grove, ...features } = component.experimental ?? {};
  const experimental = filterKeys(features, (key) => key !== 'checkpoint' || features.checkpoint?.enabled !== false);
  const plain = {
    ...same,
    ...declarePod(podTemplate, path, sidecarName),
    path,
    experimental,
    groveFields: groveFieldsOf(path, providerOverride, grove),
    liveFields: [
      ...(component.type === 'planner' || component.type === 'lpx' ? [[...path, 'type']] : []),
      ...(component.lpx && component.type !== 'lpx' ? [[...path, 'lpx']] : []),
      ...(scalingAdapter ? [[...path, 'scalingAdapter']] : []),
      ...Object.keys(experimental).map((feature) => [...path, 'experimental', feature]),
    ],
  };
  const declared = withRoles(plain, roles, { podFields: podTemplate ? ['podTemplate'] : [], sidecarName }, report);
  if (sidecarName && !(declared.frontendSidecar && (declared.follower ?? declared).frontendSidecar)) {
    report.error([...path, 'frontendSidecar'], `podTemplate has no sidecar container named "${sidecarName}": add it`);
  }
  return declared;
}

export function readBeta(spec: unknown, origin: Origin, report: Report, unknown: UnknownField[]): DeclaredGraph {
  const { components, providerOverride, ...graph } = parseKnown(BetaSpec, spec, origin, unknown);
  return {
    ...graph,
    groveFields: groveFieldsOf(['spec'], providerOverride),
    components: components.map((each, at) => declareBetaComponent(each, ['spec', 'components', at], report)),
  };
}
