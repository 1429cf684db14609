import { InputError, parseWith } from '../base/diagnostics.js';
import { compareText, fieldsOf, isFields, type Fields } from '../base/records.js';
import { cleanObject } from '../kube/clean.js';
import { HELM_HOOK_ANNOTATION, isHookOfOtherOccasion, nameByContent } from '../kube/hooks.js';
import { listIn, Manifest, type SourceDocument } from '../kube/manifest.js';
import { withNamespace } from '../kube/namespaces.js';
import type { ResolvedRecipe } from './resolve.js';
import { namesOf, readRequired, type ComponentRef, type DataFile, type RecipeData } from './schema.js';
import { renderTemplate } from './template/render.js';
import { checkTuningKind } from './tuning.js';

/** A manifest file whose template has been run. */
export interface ManifestFile extends DataFile {
  /** It is one of the `preManifestFiles`. */
  readonly early: boolean;
}

export function renderManifestFile(
  path: string,
  list: 'manifestFiles' | 'preManifestFiles',
  component: { readonly ref: ComponentRef; readonly namespace: string; readonly values: Fields },
  recipe: ResolvedRecipe,
  data: RecipeData,
): ManifestFile {
  const { ref, namespace, values } = component;
  const { file, text } = readRequired(data, path, recipe.placeOf(ref.name, list, path));
  const rendered = renderTemplate(text, file, {
    Values: Object.fromEntries(namesOf(ref.name).map((name) => [name, values])),
    Release: { Name: ref.name, Namespace: namespace, Service: 'Helm' },
    Chart: { Name: ref.chart || ref.name, Version: ref.version?.replace(/^v/, '') || '0.1.0' },
  });
  // Lines no longer match the file's once actions have run.
  return {
    file: rendered === text ? file : `${file} (as rendered)`,
    text: rendered,
    early: list === 'preManifestFiles',
  };
}

export function inPathOrder(paths: ComponentRef['manifestFiles']): string[] {
  return (paths ?? []).toSorted(compareText);
}

/** Argo CD would take a Helm hook for its own, and delete and re-create the object on every sync. */
function withoutHooks(manifest: Manifest): Manifest {
  const { annotations = {}, ...metadata } = manifest.metadata;
  const kept = Object.entries(annotations).filter(([key]) => !key.startsWith('helm.sh/hook'));
  return { ...manifest, metadata: kept.length > 0 ? { ...metadata, annotations: Object.fromEntries(kept) } : metadata };
}

/** A Job or Pod cannot be updated. Under a new name it runs again: when it changes, and on an upgrade if its hook says so. */
function runningOnce(manifest: Manifest, version: ComponentRef['version']): Manifest {
  const hooks = listIn(manifest, HELM_HOOK_ANNOTATION);
  if (hooks.length === 0 || !['Job', 'Pod'].includes(manifest.kind)) return manifest;
  // The syncer would make a Job again as soon as it had expired.
  const { ttlSecondsAfterFinished, ...spec } = fieldsOf(manifest.spec);
  const occasion = hooks.some((hook) => hook.endsWith('-upgrade')) ? version : null;
  const name = nameByContent(`${manifest.metadata.name}-`, [manifest.metadata.name, spec, occasion]);
  return { ...manifest, metadata: { ...manifest.metadata, name }, spec };
}

export function parseManifests(
  file: ManifestFile,
  { namespace, version }: { readonly namespace: string; readonly version: ComponentRef['version'] },
  data: RecipeData,
): SourceDocument[] {
  return data.parse(file).flatMap(({ value, origin }) => {
    const manifest = parseWith(Manifest, isFields(value) ? cleanObject(value) : value, origin);
    if (manifest.apiVersion === 'v1' && manifest.kind === 'Node') {
      const message =
        'a recipe cannot hold a Node, since pruning would delete it: label nodes with `wavegate nodes label`';
      throw new InputError({ origin, path: ['kind'], message });
    }
    checkTuningKind({ manifest, origin });
    if (isHookOfOtherOccasion(manifest)) return [];
    return { manifest: withNamespace(withoutHooks(runningOnce(manifest, version)), namespace), origin };
  });
}
