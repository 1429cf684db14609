import { isFields, type StringMap } from '../base/records.js';
import type { Config, Syncer } from '../config/config.js';
import * as keys from '../kube/keys.js';
import { annotated, apiGroupOf, listIn, RBAC_GROUP, type Manifest } from '../kube/manifest.js';
import { isSecretToFillIn } from '../kube/placeholders.js';

/**
 * Argo CD waits without limit for every wave but the last, and a waiting sync blocks the next commit.
 * So only what is healthy as soon as it is applied comes before `cleanup`, and nothing comes after it.
 */
export const WAVES = { gates: -40, shared: -30, surge: -20, drain: -10, cleanup: 0 } as const;
/** Where every workload rests. The ledger stores it as `cleanup`, even for pods that are starting. */
export const LAST_WAVE = WAVES.cleanup;

const FOUNDATIONS = new Set(['Namespace', 'CustomResourceDefinition']);
const HEALTHY_AT_ONCE = new Set(['ConfigMap', 'Secret', 'ServiceAccount']);

/** The wave of anything but a worker's workload. */
function defaultWave({ apiVersion, kind, spec }: Manifest): number {
  if (FOUNDATIONS.has(kind)) return WAVES.gates;
  if (apiGroupOf(apiVersion) === RBAC_GROUP) return WAVES.shared;
  if (apiVersion !== 'v1') return LAST_WAVE;
  const isClusterIp = kind === 'Service' && isFields(spec) && (spec.type ?? 'ClusterIP') === 'ClusterIP';
  return isClusterIp || HEALTHY_AT_ONCE.has(kind) ? WAVES.shared : LAST_WAVE;
}

export interface WavedManifest {
  readonly manifest: Manifest;
  readonly wave: number;
  /** Its wave says only that it must not come after a workload, or that it must be last, so it can share another. */
  readonly mayJoinLater?: boolean;
  /** The syncer must not prune it, even if it leaves the render. */
  readonly guarded?: boolean;
}

export function inDefaultWave(manifest: Manifest): WavedManifest {
  return { manifest, wave: defaultWave(manifest), mayJoinLater: true };
}

function isDraining({ manifest, wave }: WavedManifest): boolean {
  return wave === WAVES.drain && manifest.metadata.annotations?.[keys.ROLE_ANNOTATION] !== undefined;
}

/** Argo CD sleeps after every wave, and within one it applies what pods need before it applies workloads. */
export function inFewestWaves(placed: readonly WavedManifest[]): WavedManifest[] {
  const fixed = [...new Set(placed.flatMap(({ wave, mayJoinLater }) => (mayJoinLater ? [] : wave)))];
  // No sync waits for its last wave, whichever that is. An object of the user's there may be a hook, and means to come first.
  const late = placed.filter(({ wave, mayJoinLater }) => !mayJoinLater && wave >= WAVES.drain);
  const last = late.length > 0 && late.every(isDraining) ? WAVES.drain : LAST_WAVE;
  return placed.map((each) => {
    if (!each.mayJoinLater) return each;
    return { ...each, wave: Math.min(last, ...fixed.filter((wave) => wave >= each.wave)) };
  });
}

const PRUNE_GUARD = 'Prune=false';

/** Client-side apply keeps the whole object in an annotation, and all annotations together may have 256 KiB. */
const MOST_CLIENT_SIDE_BYTES = 250_000;

function needsServerSideApply(manifest: Manifest, options: readonly string[]): boolean {
  const json = JSON.stringify(manifest);
  // Go writes each of these as an escape of six bytes.
  const bytes = Buffer.byteLength(json) + 5 * (json.match(/[<>&]/g)?.length ?? 0);
  return bytes > MOST_CLIENT_SIDE_BYTES && !options.some((option) => /^(ServerSideApply=|Replace=true)/.test(option));
}

function argoMarks({ manifest, wave, guarded }: WavedManifest, onDelete: Config['onDelete']): StringMap {
  const options = listIn(manifest, keys.SYNC_OPTIONS_ANNOTATION);
  if (needsServerSideApply(manifest, options)) options.push(keys.SERVER_SIDE_APPLY);
  if (guarded) options.push(PRUNE_GUARD);
  if (onDelete === 'retain' && !options.some((option) => option.startsWith('Delete='))) options.push('Delete=false');
  const marks: StringMap = { [keys.SYNC_WAVE_ANNOTATION]: String(wave) };
  if (options.length > 0) marks[keys.SYNC_OPTIONS_ANNOTATION] = options.join(',');
  return marks;
}

function fluxMarks({ manifest, guarded }: WavedManifest, onDelete: Config['onDelete']): StringMap {
  // A container's shell needs its ${VAR}, which Flux's substitution would blank.
  const substitute = manifest.metadata.annotations?.[keys.FLUX_SUBSTITUTE_ANNOTATION] ?? 'disabled';
  const marks: StringMap = isSecretToFillIn(manifest) ? {} : { [keys.FLUX_SUBSTITUTE_ANNOTATION]: substitute };
  // Flux has one switch for pruning and deletion, so the guard would outlive a Kustomization that is meant to take all with it.
  if (guarded && onDelete === 'retain') marks[keys.FLUX_PRUNE_ANNOTATION] = 'disabled';
  return marks;
}

/** Says an object's wave and guard in the syncer's own annotations. */
export function markFor(syncer: Syncer, placed: WavedManifest, onDelete: Config['onDelete']): Manifest {
  return annotated(placed.manifest, (syncer === 'argocd' ? argoMarks : fluxMarks)(placed, onDelete));
}

export function isGuarded(live: Manifest): boolean {
  return (
    listIn(live, keys.SYNC_OPTIONS_ANNOTATION).includes(PRUNE_GUARD) ||
    live.metadata.annotations?.[keys.FLUX_PRUNE_ANNOTATION] === 'disabled'
  );
}
