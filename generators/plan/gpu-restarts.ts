// A component with GPUs whose type is not a worker's has no generations. Kubernetes replaces its pods in place.
import { isDeepStrictEqual } from 'node:util';
import { asStored, fieldsOf, filterKeys, visitFields, words, type Fields } from '../base/records.js';
import { isGpu } from '../graph/gpus.js';
import { isWorker } from '../graph/model.js';
import { COMPONENT_LABEL, ROLE_ANNOTATION } from '../kube/keys.js';
import { isWorkload } from '../kube/kinds.js';
import { isGraphDocument, type Manifest } from '../kube/manifest.js';
import type { ProjectGraph } from '../project/project.js';

/** By name, what decides the pods of each component that restarts. */
export interface GpuRestarts {
  readonly before: Fields;
  readonly after: Fields;
}

const RESTARTS_NOTHING = words('replicas strategy progressDeadlineSeconds rolloutStrategy scalingAdapter');

function holdsGpus(spec: Fields): boolean {
  // An LPX component's hardware is not among its resources.
  let holds = spec.type === 'lpx';
  visitFields(spec, (field, key) => {
    // A v1alpha1 graph calls the resource `gpu`, and a claim is most often for GPUs.
    holds ||= ((key === 'gpu' || isGpu(key)) && Number(field) > 0) || key === 'resourceClaims';
  });
  return holds;
}

function componentsOfDgd({ spec }: Manifest): [string, Fields][] {
  const { services, components, ...graph } = fieldsOf(spec);
  const named = Array.isArray(components)
    ? components.map((component): [string, unknown] => [String(fieldsOf(component).name), component])
    : Object.entries(fieldsOf(services));
  return named.flatMap(([name, component]): [string, Fields][] => {
    const { type, componentType } = fieldsOf(component);
    return isWorker({ type: String(type ?? componentType) }) ? [] : [[name, { ...fieldsOf(component), graph }]];
  });
}

function otherComponentsIn(objects: readonly Manifest[]): Map<string, Fields> {
  return new Map(
    objects.flatMap((object): [string, Fields][] => {
      if (isGraphDocument(object)) return componentsOfDgd(object);
      const { name, labels, annotations } = object.metadata;
      if (!isWorkload(object) || annotations?.[ROLE_ANNOTATION] !== undefined) return [];
      return [[labels?.[COMPONENT_LABEL] ?? name, fieldsOf(object.spec)]];
    }),
  );
}

/** Between two renderings of one graph. */
export function gpuRestartsBetween(earlier: readonly Manifest[], later: readonly Manifest[]): GpuRestarts {
  const podsOf = (spec: Fields): Fields => asStored(filterKeys(spec, (key) => !RESTARTS_NOTHING.has(key)));
  const successors = otherComponentsIn(later);
  const restarts: GpuRestarts = { before: {}, after: {} };
  for (const [name, spec] of otherComponentsIn(earlier)) {
    if (spec.replicas === 0 || !holdsGpus(spec)) continue;
    const successor = successors.get(name);
    const [before, after] = [podsOf(spec), successor && podsOf(successor)];
    if (isDeepStrictEqual(before, after)) continue;
    restarts.before[name] = before;
    restarts.after[name] = after;
  }
  return restarts;
}

/** Between the ledger and the source. */
export function gpuRestartsOf({ source, ledger }: ProjectGraph): GpuRestarts {
  if (!source || !ledger) return gpuRestartsBetween([], []);
  return gpuRestartsBetween(ledger.shared, source.sharedOnceReleased?.() ?? source.shared());
}

export function gpuRestartNote(name: string): string {
  return `${name} has GPUs but is no worker, so its pods are replaced in place, with no floor, soak or GPU budget: give it the type worker, prefill or decode if it is one.`;
}
