import parseVersion from 'semver/functions/parse.js';
import { kindIn, type Kind } from '../kube/kinds.js';
import { distinctTaints, formatTaint, type Taint } from '../kube/taint.js';

export const NODEWRIGHT_API = kindIn('nodewright.nvidia.com/v1alpha1', 'NodeWright');
export const SKYHOOK_API = kindIn('skyhook.nvidia.com/v1alpha1', 'Skyhook');

export const SKYHOOK_TAINT: Taint = { key: 'skyhook.nvidia.com', value: 'runtime-required', effect: 'NoSchedule' };
export const NODEWRIGHT_TAINT: Taint = { ...SKYHOOK_TAINT, key: 'nodewright.nvidia.com' };

/** The operator was renamed from Skyhook to NodeWright in v0.18.0, with its API group and its default taint. */
export function eraOf(pin: string | undefined): 'nodewright' | 'skyhook' | 'unknown' {
  // Helm accepts `0.18` as a version; semver does not.
  const version = parseVersion(pin?.replace(/^v?\d+\.\d+$/, '$&.0'));
  if (!version) return 'unknown';
  return version.major > 0 || version.minor >= 18 ? 'nodewright' : 'skyhook';
}

/** The API on which the pinned operator writes status. */
export function tuningApiOf(pin: string | undefined): Kind {
  return eraOf(pin) === 'nodewright' ? NODEWRIGHT_API : SKYHOOK_API;
}

/** The taint that the pinned operator applies. */
export function taintInForce(pin: string | undefined, configured: Taint | undefined): Taint {
  return configured ?? (eraOf(pin) === 'nodewright' ? NODEWRIGHT_TAINT : SKYHOOK_TAINT);
}

/** The taints that hold a gate shut. Skyhook's is always one, since node pools may still be provisioned with it. */
export function gateTaintsOf(configured: Taint | undefined): Taint[] {
  return distinctTaints([configured ?? NODEWRIGHT_TAINT, SKYHOOK_TAINT]);
}

/** A warning for a valid taint whose key cannot be part of the operator's `autoTaint_<key>` annotation. */
export function autoTaintWarning(taint: Taint): string | undefined {
  if (!taint.key.includes('/') && `autoTaint_${taint.key}`.length <= 63) return undefined;
  return (
    `the operator records ${formatTaint(taint)} in a node annotation named after its key, and may refuse this one: ` +
    'use a key of at most 53 characters without "/"'
  );
}
