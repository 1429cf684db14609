import { dynamoModulesRunBy } from './launches.js';
import { isWorker, type Component, type ComponentSpec } from './model.js';
import type { Container } from './pod-schema.js';
import { resolveRuntimeVersion } from './runtime-version.js';

export const RUNTIME_CONTAINER = 'runtime';

/**
 * In sidecar mode Dynamo runs in this init container, and `main` is a stock engine. The operator goes by the name alone,
 * but older graphs were free to use it, so one that ends, or that stands beside a Dynamo worker, is left as it is.
 */
export function runtimeSidecarOf(spec: ComponentSpec): Container | undefined {
  const container = spec.pod?.initContainers?.find(({ name }) => name === RUNTIME_CONTAINER);
  const isSidecar = container?.restartPolicy === 'Always' && isWorker(spec);
  return isSidecar && dynamoModulesRunBy(spec.main).length === 0 ? container : undefined;
}

/** Whether `main` gets none of Dynamo's defaults. */
export function isStockEngine(spec: ComponentSpec): boolean {
  return spec.followsSidecar === true || runtimeSidecarOf(spec) !== undefined;
}

export function dynamoImageOf(spec: ComponentSpec): string {
  return (runtimeSidecarOf(spec) ?? spec.main).image ?? '';
}

/** Unlike the version in `spec`, which is fixed by the fingerprint, this is never an engine's. */
export function dynamoVersionOf({ spec, declared }: Component): string | undefined {
  return resolveRuntimeVersion(dynamoImageOf(spec), declared.runtimeVersionOverride);
}

interface Placed {
  readonly name?: string;
  readonly env?: readonly { readonly name: string }[];
}

/** Of a pod that Wavegate or the operator has made: the main container, or the sidecar if only that names its graph. */
export function dynamoContainerIn<Each extends Placed>(pod: {
  readonly containers: readonly Each[];
  readonly initContainers: readonly Each[];
}): Each | undefined {
  const main = pod.containers.find(({ name }) => name === 'main') ?? pod.containers[0];
  const sidecar = pod.initContainers.find(({ name }) => name === RUNTIME_CONTAINER);
  return [main, sidecar].find((each) => each?.env?.some(({ name }) => name === 'DYN_PARENT_DGD_K8S_NAME')) ?? main;
}
