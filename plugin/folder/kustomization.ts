import type { FieldPath } from '../../generators/base/diagnostics.js';
import { isFields, type Fields } from '../../generators/base/records.js';

export const KUSTOMIZATION_FILES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

export interface Reference {
  /** A path from the kustomization's folder, a URL, or for a plugin its settings written in place. */
  readonly target: string;
  readonly path: FieldPath;
  /** Objects and plugin settings may be a folder with a kustomization of its own. */
  readonly holds: 'objects' | 'plugins' | 'patches' | 'data';
}

/** Each field that kustomize or one of its built-in plugins loads from. `*` is every item of a list. */
const LOADING_FIELDS: Record<Reference['holds'], readonly string[]> = {
  objects: ['resources.*', 'bases.*', 'components.*'],
  plugins: ['generators.*', 'transformers.*', 'validators.*'],
  patches: ['patches.*', 'patches.*.path', 'patchesStrategicMerge.*', 'patchesJson6902.*.path', 'path', 'paths.*'],
  data: [
    ...['crds.*', 'configurations.*', 'openapi.path', 'replacements.*.path', 'targetFilePath'],
    ...['configMapGenerator.*.', 'secretGenerator.*.', ''].flatMap((at) => [`${at}files.*`, `${at}envs.*`, `${at}env`]),
  ],
};

/** A URL, an scp-style address, or one of the short forms that kustomize clones. */
const REMOTE = /^(git::|[a-z][a-z0-9+.-]*:\/\/|[a-z][a-z0-9-]*@|github\.com[/:])/i;

export function isRemote(target: string): boolean {
  return REMOTE.test(target);
}

export function isInline(target: string): boolean {
  return /\n|^\s*[{[]/.test(target);
}

function textsAt(value: unknown, [key, ...rest]: string[], path: FieldPath): { text: string; path: FieldPath }[] {
  if (key === undefined) return typeof value === 'string' ? [{ text: value, path }] : [];
  if (key === '*') return Array.isArray(value) ? value.flatMap((item, at) => textsAt(item, rest, [...path, at])) : [];
  // Go matches field names whatever their case.
  const names = isFields(value) ? Object.keys(value).filter((name) => name.toLowerCase() === key.toLowerCase()) : [];
  return names.flatMap((name) => textsAt((value as Fields)[name], rest, [...path, name]));
}

/** All that a kustomization, or the settings of a built-in plugin, makes kustomize load. */
export function referencesOf(settings: unknown): Reference[] {
  return (['objects', 'plugins', 'patches', 'data'] as const).flatMap((holds) =>
    LOADING_FIELDS[holds].flatMap((field) =>
      textsAt(settings, field.split('.'), []).map(({ text, path }) => ({
        target: field.endsWith('files.*') ? text.slice(text.indexOf('=') + 1) : text,
        path,
        holds,
      })),
    ),
  );
}
