import type { Diagnostics, FieldPath } from '../base/diagnostics.js';
import { fieldsOf, visitFields, words } from '../base/records.js';
import { FLUX_SUBSTITUTE_ANNOTATION } from './keys.js';
import type { Manifest, SourceDocument } from './manifest.js';

/** `${NAME}`, also with a default or another of the shell's forms. Flux reads `$${NAME}` as an escape. */
const PLACEHOLDER = /(?<!\$)\$\{([A-Za-z_]\w*)[^{}]*\}/;
/** A shell may fill these in. */
const SCRIPT_FIELDS = words('command args');

function isOneLine(text: string): boolean {
  return !text.trim().includes('\n');
}

/** A Secret of placeholders is useless as it stands. One with a file in it, which may be a script, is not. */
export function isSecretToFillIn({ kind, data, stringData }: Manifest): boolean {
  if (kind !== 'Secret') return false;
  const texts = [data, stringData].flatMap((map) => Object.values(fieldsOf(map)).map(String));
  const unfilled = texts.filter((text) => PLACEHOLDER.test(text));
  return unfilled.length > 0 && unfilled.every(isOneLine);
}

interface Found {
  readonly path: FieldPath;
  readonly name: string;
}

function placeholdersIn(value: unknown): Found[] {
  if (typeof value === 'string') {
    const name = value.includes('${') && isOneLine(value) && PLACEHOLDER.exec(value)?.[1];
    return name ? [{ path: [], name }] : [];
  }
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, child]) =>
    SCRIPT_FIELDS.has(key)
      ? []
      : placeholdersIn(child).map(({ path, name }) => ({
          path: [Array.isArray(value) ? Number(key) : key, ...path],
          name,
        })),
  );
}

/** Either way, its author has thought about it. */
function setsSubstitution(manifest: Manifest): boolean {
  let sets = false;
  visitFields(manifest, (_field, key) => (sets ||= key === FLUX_SUBSTITUTE_ANNOTATION));
  return sets;
}

/** One warning for each object. */
export function warnOfPlaceholders(documents: readonly SourceDocument[], diagnostics: Diagnostics): void {
  for (const { manifest, origin } of documents) {
    if (manifest.kind === 'Secret' || manifest.kind === 'CustomResourceDefinition') continue;
    const found = placeholdersIn(manifest);
    if (!found[0] || setsSubstitution(manifest)) continue;
    const names = [...new Set(found.map(({ name }) => `\${${name}}`))].join(', ');
    const message = `${names} would reach the cluster as text, since no shell reads this and Flux's substitution is switched off: write the value, or set it in an overlay or a chart`;
    diagnostics.warn({ origin, path: found[0].path, message });
  }
}
