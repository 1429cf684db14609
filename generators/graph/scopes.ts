import type { Config } from '../config/config.js';
import { isWorker, type Component, type DynamoContainer } from './model.js';
import { resolveRuntimeVersion, hasGate } from './runtime-version.js';
import { runtimeSidecarOf } from './sidecar-mode.js';

const SCOPE_VARIABLE = /^DYN_NAMESPACE(_PREFIX|_WORKER_SUFFIX)?$/;

function setsScope(
  { command = [], args = [] }: Pick<DynamoContainer, 'command' | 'args'>,
  variables: string[],
): boolean {
  const isInText = [...command, ...args].some((word) => /--namespace\b|\bDYN_NAMESPACE\w*=/.test(word));
  return isInText || variables.some((name) => SCOPE_VARIABLE.test(name));
}

export function hasPlainScopes(components: readonly Component[], { env = {} }: Config): boolean {
  const workers = components.map(({ spec }) => spec).filter(isWorker);
  const isPlain = workers.every((spec) => {
    const sidecar = runtimeSidecarOf(spec) ?? {};
    return (
      !setsScope(spec.main, Object.keys(spec.main.env ?? {})) &&
      !setsScope(sidecar, sidecar.env?.map(({ name }) => name) ?? [])
    );
  });
  return isPlain && workers.length > 0 && !setsScope({}, Object.keys(env));
}

/**
 * Whether a frontend, EPP or frontend sidecar of the component finds only its own graph's generations.
 * Where the source chooses scopes itself, that could cut it off from workers that it serves today.
 */
export function matchesStrictly({ spec, hasPlainScopes: isPlain }: Component, router: DynamoContainer): boolean {
  const isSidecar = router === spec.frontendSidecar;
  const version = isSidecar ? resolveRuntimeVersion(router.image ?? '') : spec.runtimeVersion;
  return (
    isPlain === true && hasGate(version, 'strictNamespacePrefix') && !setsScope(router, Object.keys(router.env ?? {}))
  );
}
