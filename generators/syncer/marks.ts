import type { StringMap } from '../base/records.js';
import type { Config, Syncer } from '../config/config.js';
import {
  FLUX_PRUNE_ANNOTATION,
  FLUX_SUBSTITUTE_ANNOTATION,
  SYNC_OPTIONS_ANNOTATION,
  SYNC_WAVE_ANNOTATION,
} from '../kube/keys.js';
import { annotated, listIn, type Manifest } from '../kube/manifest.js';
import type { WavedManifest } from './waves.js';

const PRUNE_GUARD = 'Prune=false';

function argoMarks({ manifest, wave, guarded }: WavedManifest, onDelete: Config['onDelete']): StringMap {
  const options = listIn(manifest, SYNC_OPTIONS_ANNOTATION);
  if (guarded) options.push(PRUNE_GUARD);
  if (onDelete === 'retain' && !options.some((option) => option.startsWith('Delete='))) options.push('Delete=false');
  const marks: StringMap = { [SYNC_WAVE_ANNOTATION]: String(wave) };
  if (options.length > 0) marks[SYNC_OPTIONS_ANNOTATION] = options.join(',');
  return marks;
}

function fluxMarks({ manifest, guarded }: WavedManifest, onDelete: Config['onDelete']): StringMap {
  // A container's shell needs its ${VAR}, which Flux's substitution would blank.
  const substitute = manifest.metadata.annotations?.[FLUX_SUBSTITUTE_ANNOTATION] ?? 'disabled';
  const marks: StringMap = { [FLUX_SUBSTITUTE_ANNOTATION]: substitute };
  // Flux has one switch for pruning and deletion, so the guard would outlive a Kustomization that is meant to take all with it.
  if (guarded && onDelete === 'retain') marks[FLUX_PRUNE_ANNOTATION] = 'disabled';
  return marks;
}

/** Says an object's wave and guard in the syncer's own annotations. */
export function markFor(syncer: Syncer, placed: WavedManifest, onDelete: Config['onDelete']): Manifest {
  return annotated(placed.manifest, (syncer === 'argocd' ? argoMarks : fluxMarks)(placed, onDelete));
}

export function isGuarded(live: Manifest): boolean {
  return (
    listIn(live, SYNC_OPTIONS_ANNOTATION).includes(PRUNE_GUARD) ||
    live.metadata.annotations?.[FLUX_PRUNE_ANNOTATION] === 'disabled'
  );
}
