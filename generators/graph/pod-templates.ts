import * as z from 'zod';
import type { FieldPath, Report } from '../base/diagnostics.js';
import type { DeclaredComponent } from './model.js';
import { AnyFields, Name, PodSpec } from './pod-schema.js';
import { PodMetadata } from './shared-schema.js';

export const PodTemplate = z.strictObject({ metadata: PodMetadata, spec: PodSpec.optional() }).optional();

export const Roles = z
  .array(
    z.strictObject({
      name: Name,
      replicas: z.int().min(1).optional(),
      podTemplate: PodTemplate,
      providerOverride: AnyFields,
    }),
  )
  .optional();
type Role = NonNullable<z.infer<typeof Roles>>[number];

type DeclaredPod = Pick<
  DeclaredComponent,
  'podPath' | 'mainPath' | 'labels' | 'annotations' | 'main' | 'frontendSidecar' | 'pod'
>;

/** `path` is that of the component or role that has the template. */
export function declarePod(template: z.infer<typeof PodTemplate>, path: FieldPath, sidecarName?: string): DeclaredPod {
  const podPath = [...path, 'podTemplate', 'spec'];
  const containers = template?.spec?.containers ?? [];
  const mainAt = containers.findIndex(({ name }) => name === 'main');
  const main = containers[mainAt];
  const frontendSidecar = containers.find(({ name }) => sidecarName && name === sidecarName && name !== 'main');
  return {
    podPath,
    mainPath: main ? [...podPath, 'containers', mainAt] : [...podPath, 'containers'],
    labels: template?.metadata?.labels ?? {},
    annotations: template?.metadata?.annotations ?? {},
    main: main ?? {},
    frontendSidecar,
    pod: { ...template?.spec, containers: containers.filter((each) => each !== main && each !== frontendSidecar) },
  };
}

function checkRoles({ path, multinode }: DeclaredComponent, roles: readonly Role[], report: Report): void {
  if (!multinode) return report.error([...path, 'roles'], 'only a multinode component has roles: add multinode');
  if (String(roles.map(({ name }) => name).sort()) !== 'leader,worker') {
    return report.error([...path, 'roles'], 'must be one named leader and one named worker');
  }
  roles.forEach(({ name, replicas, podTemplate }, at) => {
    const count = name === 'leader' ? 1 : multinode.nodeCount - 1;
    if ((replicas ?? count) !== count) {
      report.error([...path, 'roles', at, 'replicas'], `follows from nodeCount: write ${count}, or remove it`);
    }
    if (!podTemplate && roles.some((role) => role.podTemplate)) {
      report.error([...path, 'roles', at, 'podTemplate'], 'missing: give both roles a template, or neither');
    }
  });
}

/** Where roles have templates, the component is its leader's pod, and has the other role as its `follower`. */
export function withRoles(
  component: DeclaredComponent,
  roles: readonly Role[] = [],
  own: { readonly podFields: readonly string[]; readonly sidecarName?: string },
  report: Report,
): DeclaredComponent {
  if (roles.length === 0) return component;
  const { path, type } = component;
  // An LPX component has roles of its own kind, and only the operator renders it.
  if (type !== 'lpx') checkRoles(component, roles, report);
  const overrides = roles.flatMap(({ providerOverride: value }, at) =>
    value ? [{ path: [...path, 'roles', at, 'providerOverride'], value }] : [],
  );
  const common = { ...component, groveFields: [...component.groveFields, ...overrides] };
  const [leader, follower] = roles
    .map((role, at) => ({ ...role, at }))
    .filter(({ podTemplate }) => podTemplate)
    .sort((left, right) => Number(right.name === 'leader') - Number(left.name === 'leader'))
    .map(({ podTemplate, at }) => ({ ...common, ...declarePod(podTemplate, [...path, 'roles', at], own.sidecarName) }));
  if (!leader) return common;
  for (const field of own.podFields) {
    report.error([...path, field], 'cannot stand beside the templates of roles: move it into those');
  }
  return { ...leader, follower };
}
