import { existsSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Diagnostics, InputError, type Origin } from '../../generators/base/diagnostics.js';
import { isFields } from '../../generators/base/records.js';
import { confine, displayPath, readText, type FileScope } from '../system/files.js';
import { parseDocuments, type ParsedDocument } from '../yaml/parse.js';
import { isInline, isRemote, KUSTOMIZATION_FILES, referencesOf, type Reference } from './kustomization.js';

export interface KustomizeInputs {
  /** The files that hold whole objects, in this folder and all its bases. */
  readonly objectFiles: ReadonlySet<string>;
  /** Whether every field of the kustomization is blank, as when its last resource is gone. Kustomize refuses that. */
  readonly empty: boolean;
  /** The outermost first. */
  readonly kustomizations: readonly ParsedDocument[];
}

const HEADER_FIELD = /^(apiVersion|kind|metadata)$/;

function kustomizationIn(folder: string): string | undefined {
  return KUSTOMIZATION_FILES.map((name) => join(folder, name)).find((path) => existsSync(path));
}

function isEmpty({ value }: ParsedDocument): boolean {
  return isFields(value) && Object.entries(value).every(([key, field]) => field === null || HEADER_FIELD.test(key));
}

/** Follows a kustomization through all its bases, and refuses what is remote, missing or outside the root. */
export function checkKustomizeInputs(top: string, scope: FileScope): KustomizeInputs {
  const diagnostics = new Diagnostics();
  const objectFiles = new Set<string>();
  const kustomizations: ParsedDocument[] = [];
  const visited = new Set<string>();

  function parseFile(path: string): ParsedDocument[] {
    return parseDocuments(readText(path, scope), displayPath(path, scope));
  }

  function followAll(documents: ParsedDocument[], folder: string, pluginFolder?: string): void {
    for (const { value, origin } of documents) {
      for (const reference of referencesOf(value)) {
        diagnostics.attempt(() => follow(reference, origin, folder, pluginFolder));
      }
    }
  }

  /** Plugin settings name files from the folder that uses the plugin, `pluginFolder`, wherever they are kept. */
  function follow({ target, path, holds }: Reference, origin: Origin, folder: string, pluginFolder?: string): void {
    if (isInline(target) && holds !== 'objects') {
      if (holds === 'plugins') followAll(parseDocuments(target, origin.file), folder);
      return;
    }
    if (isRemote(target)) {
      const message = 'is remote, and a render may depend on the repository alone: copy it into the repository';
      throw new InputError({ origin, path, message });
    }
    const real = confine(resolve(folder, target), scope);
    if (!existsSync(real)) throw new InputError({ origin, path, message: 'no such file or folder: correct the path' });
    if (holds === 'data') return;
    if (holds === 'patches') return void parseFile(real);
    const user = holds === 'plugins' ? folder : pluginFolder;
    if (statSync(real).isDirectory()) visit(real, user);
    else if (user === undefined) objectFiles.add(real);
    else if (isNew(real, user)) followAll(parseFile(real), user);
  }

  function isNew(path: string, pluginFolder = ''): boolean {
    const key = `${path}\0${pluginFolder}`;
    return !visited.has(key) && Boolean(visited.add(key));
  }

  function visit(folder: string, pluginFolder?: string): ParsedDocument[] {
    const file = kustomizationIn(folder);
    const documents = file !== undefined && isNew(folder, pluginFolder) ? parseFile(file) : [];
    kustomizations.push(...documents);
    followAll(documents, folder, pluginFolder);
    return documents;
  }

  const documents = visit(confine(top, scope));
  diagnostics.throwErrors();
  return { objectFiles, kustomizations, empty: documents.every(isEmpty) };
}
