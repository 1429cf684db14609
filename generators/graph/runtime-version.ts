import gte from 'semver/functions/gte.js';
import parse from 'semver/functions/parse.js';

/** Runtimes below this version have no gates, so their version is left out of the fingerprint. */
export const RUNTIME_FLOOR = '1.5.0';

/** The first runtime of each change in rendering. Recorded workers keep their pods, so a new gate reaches them with their next change. */
const GATES = {
  canaryHealthChecks: RUNTIME_FLOOR,
  increasedWorkerFailureThreshold: RUNTIME_FLOOR,
  nativeRustEpp: RUNTIME_FLOOR,
  onePodRayHead: RUNTIME_FLOOR,
  emptyPorts: '1.6.0',
  frontendCommand: '1.6.0',
  frontendStartupProbe: '1.6.0',
  rankVariables: '1.6.0',
  strictNamespacePrefix: '1.6.0',
  vllmSpellings: '1.6.0',
  mpiSlots: '1.7.0',
};

/** `X.Y.Z` from the override, else from the image's tag less its prerelease and build parts. */
export function resolveRuntimeVersion(image: string, override?: string): string | undefined {
  if (override) return override;
  const [reference = ''] = image.trim().split('@');
  const colon = reference.lastIndexOf(':');
  if (colon <= reference.lastIndexOf('/')) return undefined;
  const version = parse(reference.slice(colon + 1).replace(/^V/, 'v'));
  return version ? `${version.major}.${version.minor}.${version.patch}` : undefined;
}

export function fromFloorOn(version: string | undefined): string | undefined {
  return version !== undefined && gte(version, RUNTIME_FLOOR) ? version : undefined;
}

export function hasGate(version: string | undefined, gate: keyof typeof GATES): boolean {
  return version !== undefined && gte(version, GATES[gate]);
}
