import { InputError, parseWith } from '../base/diagnostics.js';
import { compareText, isFields, type Fields } from '../base/records.js';
import { cleanObject } from '../kube/clean.js';
import { Manifest, type SourceDocument } from '../kube/manifest.js';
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

export function parseManifests(file: ManifestFile, namespace: string, data: RecipeData): SourceDocument[] {
  return data.parse(file).map(({ value, origin }) => {
    const manifest = parseWith(Manifest, isFields(value) ? cleanObject(value) : value, origin);
    if (manifest.apiVersion === 'v1' && manifest.kind === 'Node') {
      const message =
        'a recipe cannot hold a Node, since pruning would delete it: label nodes with `wavegate nodes label`';
      throw new InputError({ origin, path: ['kind'], message });
    }
    checkTuningKind({ manifest, origin });
    return { manifest: withNamespace(withoutHooks(manifest), namespace), origin };
  });
}
