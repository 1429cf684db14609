import { existsSync, readdirSync, statSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { InputError, parseWith, type Diagnostics, type SourceLocation } from '../../generators/base/diagnostics.js';
import { compareText, isFields } from '../../generators/base/records.js';
import type { Catalog } from '../../generators/recipe/resolve.js';
import {
  Overlay,
  RegistryFile,
  type DataFile,
  type RecipeData,
  type Registry,
} from '../../generators/recipe/schema.js';
import { accessing, confine, displayPath, isWithin, readText, type FileScope } from '../system/files.js';
import { parseDocuments } from '../yaml/parse.js';
import { DATA_FILE } from './list-folder.js';

const REGISTRY_FILES = ['registry.yaml', 'registry.yml', 'registry.json'];
const NOT_OVERLAYS = new Set(['components', 'checks', 'validators', ...REGISTRY_FILES]);

/** AICR data directories, laid one over another: a file replaces the one at its path in those before it. */
export class DataDirectory implements RecipeData {
  /** Absolute, the top one first. */
  private readonly folders: readonly string[];
  private readonly scope: FileScope;

  constructor(layers: readonly { folder: string; place: SourceLocation }[], scope: FileScope) {
    for (const { folder, place } of layers) {
      if (statSync(confine(folder, scope), { throwIfNoEntry: false })?.isDirectory()) continue;
      throw new InputError({
        ...place,
        message: `${displayPath(folder, scope)} is not a folder: name an AICR data directory`,
      });
    }
    this.folders = layers.map(({ folder }) => folder).toReversed();
    this.scope = scope;
  }

  private readIn(folder: string, path: string, place: SourceLocation): DataFile | undefined {
    const full = join(folder, path);
    if (isAbsolute(path) || !isWithin(confine(folder, {}), confine(full, {}))) {
      throw new InputError({ ...place, message: `${path} leads outside the data directory: keep the file inside it` });
    }
    if (!existsSync(full)) return undefined;
    // Patches and templates are used as text, so their line ends must not depend on who saved them.
    return { file: displayPath(full, this.scope), text: readText(full, this.scope).replaceAll('\r\n', '\n') };
  }

  read(path: string, place: SourceLocation): DataFile | undefined {
    for (const folder of this.folders) {
      const found = this.readIn(folder, path, place);
      if (found) return found;
    }
    return undefined;
  }

  parse({ text, file }: DataFile): ReturnType<typeof parseDocuments> {
    return parseDocuments(text, file);
  }

  /** An upper directory's entries replace those of the same name, whole. */
  registry(place: SourceLocation): Registry {
    const files = this.folders
      .toReversed()
      .flatMap((folder) => REGISTRY_FILES.flatMap((name) => this.readIn(folder, name, place) ?? []));
    if (files.length === 0) {
      throw new InputError({ ...place, message: 'there is no registry.yaml here: name an AICR data directory' });
    }
    const entries = files
      .flatMap((file) => this.parse(file))
      .flatMap(({ value, origin }) => parseWith(RegistryFile, value, origin).components ?? []);
    return new Map(entries.map((entry) => [entry.name, entry]));
  }

  private listFiles(folder: string, below = ''): string[] {
    const entries = accessing(displayPath(folder, this.scope), () =>
      readdirSync(join(folder, below), { withFileTypes: true }),
    );
    return entries
      .filter(({ name }) => !name.startsWith('.') && !NOT_OVERLAYS.has(join(below, name)))
      .flatMap((entry) => {
        const path = join(below, entry.name);
        if (entry.isDirectory()) return this.listFiles(folder, path);
        return DATA_FILE.test(path) ? [path] : [];
      })
      .sort(compareText);
  }

  /** Every overlay and mixin. Only a recipe that is given by criteria needs them. */
  catalog(diagnostics: Diagnostics): Catalog {
    const catalog = { overlays: new Map<string, Overlay>(), mixins: new Map<string, Overlay>() };
    const paths = new Set(this.folders.toReversed().flatMap((folder) => this.listFiles(folder)));
    for (const path of paths) {
      const documents = diagnostics.attempt(() =>
        [this.read(path, {}) ?? []].flat().flatMap((file) => this.parse(file)),
      );
      for (const { value, origin } of documents ?? []) {
        const kind = isFields(value) && value.kind;
        if (kind !== 'RecipeMetadata' && kind !== 'RecipeMixin') {
          // Skipping a mistyped overlay would uninstall its components.
          const message = 'expected RecipeMetadata or RecipeMixin: correct it, or move this file out of the folder';
          if (/^(overlays|mixins)\b/.test(path)) diagnostics.error({ origin, path: ['kind'], message });
          continue;
        }
        const overlay = diagnostics.attempt(() => parseWith(Overlay, value, origin));
        if (!overlay) continue;
        const byName = kind === 'RecipeMixin' ? catalog.mixins : catalog.overlays;
        const { name } = overlay.metadata;
        const rival = byName.get(name)?.origin.file;
        if (rival)
          diagnostics.error({
            origin,
            path: ['metadata', 'name'],
            message: `${rival} is also named ${name}: rename one`,
          });
        byName.set(name, { ...overlay, origin });
      }
    }
    return catalog;
  }
}
