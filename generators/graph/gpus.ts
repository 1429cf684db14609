import { sum } from '../base/arithmetic.js';
import { amountOf } from '../kube/quantity.js';
import type { ComponentSpec } from './model.js';
import type { Container } from './pod-schema.js';

/** Such as nvidia.com/gpu, nvidia.com/gpu.shared, nvidia.com/mig-1g.10gb, amd.com/gpu and gpu.intel.com/xe. */
const GPU_RESOURCE = /\/gpu($|\.)|\/mig-|^gpu\.intel\.com\/(xe|i915)$/;

export function isGpu(resource: string): boolean {
  return GPU_RESOURCE.test(resource);
}

export function gpusOf({ resources }: Pick<Container, 'resources'>): number {
  const amounts = Object.entries({ ...resources?.limits, ...resources?.requests });
  return Math.ceil(sum(amounts, ([name, amount]) => (isGpu(name) ? amountOf(amount) : 0)));
}

/** As the scheduler counts: init containers run one at a time, except those that stay as sidecars. */
export function gpusPerPod({ main, frontendSidecar, pod }: ComponentSpec): number {
  const inits = pod?.initContainers ?? [];
  const running = [
    main,
    frontendSidecar ?? {},
    ...(pod?.containers ?? []),
    ...inits.filter((init) => init.restartPolicy === 'Always'),
  ];
  return Math.max(sum(running, gpusOf), ...inits.map(gpusOf));
}

export function gpusPerReplica(spec: ComponentSpec): number {
  return gpusPerPod(spec) + ((spec.nodeCount ?? 1) - 1) * gpusPerPod(spec.follower ?? spec);
}
