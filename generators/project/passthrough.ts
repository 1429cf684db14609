import type { Diagnostics } from '../base/diagnostics.js';
import { HELM_HOOK_ANNOTATION, HOOK_ANNOTATION } from '../kube/hooks.js';
import { SYNC_OPTIONS_ANNOTATION, SYNC_WAVE_ANNOTATION } from '../kube/keys.js';
import { identityOf, listIn, type Manifest, type SourceDocument } from '../kube/manifest.js';
import { withCanonicalQuantities } from '../recipe/tuning.js';
import { inDefaultWave, LAST_WAVE, type WavedManifest } from '../syncer/waves.js';

const HELM_WEIGHT_ANNOTATION = 'helm.sh/hook-weight';
const BLOCKS_FIXES =
  'makes Argo CD wait for every worker, so pods that never become ready would keep their own fix from syncing';

function ownWaveOf({ metadata }: Manifest): { annotation: string; text: string } | undefined {
  for (const annotation of [SYNC_WAVE_ANNOTATION, HELM_WEIGHT_ANNOTATION]) {
    const text = metadata.annotations?.[annotation];
    if (text !== undefined) return { annotation, text };
  }
  return undefined;
}

/** The user's own wave stands. */
export function placePassthrough(manifest: Manifest): WavedManifest {
  const own = ownWaveOf(manifest);
  const rendered = withCanonicalQuantities(manifest);
  return own ? { manifest: rendered, wave: Number(own.text) } : inDefaultWave(rendered);
}

/** By annotation, what is wrong with it. */
function* orderingFaults(manifest: Manifest, besideGraph: boolean): Generator<[string, string]> {
  const own = ownWaveOf(manifest);
  if (own && !/^[-+]?\d{1,9}$/.test(own.text)) yield [own.annotation, 'not a wave: use a whole number such as "-5"'];
  if (!besideGraph) return;
  const { wave } = placePassthrough(manifest);
  const hooks = listIn(manifest, HOOK_ANNOTATION);
  const helmHooks = hooks.length > 0 ? [] : listIn(manifest, HELM_HOOK_ANNOTATION);
  const runsBeforeSync = hooks.includes('PreSync') || helmHooks.some((hook) => hook.startsWith('pre-'));
  const elsewhere = 'move the object to an Application of its own';
  if (own && wave > LAST_WAVE && !runsBeforeSync) {
    yield [own.annotation, `a positive wave ${BLOCKS_FIXES}: use 0 or less, or ${elsewhere}`];
  }
  if (hooks.includes('PostSync')) yield [HOOK_ANNOTATION, `a PostSync hook ${BLOCKS_FIXES}: ${elsewhere}`];
  if (helmHooks.includes('post-install') || helmHooks.includes('post-upgrade')) {
    yield [HELM_HOOK_ANNOTATION, `this is a PostSync hook, which ${BLOCKS_FIXES}: ${elsewhere}`];
  }
  if (hooks.includes('Sync') && wave === LAST_WAVE) {
    yield [HOOK_ANNOTATION, `a Sync hook in wave 0 ${BLOCKS_FIXES}: give it a negative wave, or ${elsewhere}`];
  }
  if (listIn(manifest, SYNC_OPTIONS_ANNOTATION).includes('PruneLast=true')) {
    yield [SYNC_OPTIONS_ANNOTATION, `PruneLast ${BLOCKS_FIXES}: remove it`];
  }
}

export function checkPassthrough(
  documents: readonly SourceDocument[],
  besideGraph: boolean,
  diagnostics: Diagnostics,
): void {
  const firstSeen = new Map<string, SourceDocument>();
  for (const document of documents) {
    const { manifest, origin } = document;
    const first = firstSeen.get(identityOf(manifest));
    if (first) {
      const message = `${manifest.kind} ${manifest.metadata.name} is also defined in ${first.origin.file}: keep one`;
      diagnostics.error({ origin, path: ['metadata', 'name'], message });
    } else firstSeen.set(identityOf(manifest), document);
    for (const [annotation, message] of orderingFaults(manifest, besideGraph)) {
      diagnostics.error({ origin, path: ['metadata', 'annotations', annotation], message });
    }
  }
}
