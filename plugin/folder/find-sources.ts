import { existsSync, readdirSync } from 'node:fs';
import { join, posix, resolve } from 'node:path';
import { Diagnostics, InputError } from '../../generators/base/diagnostics.js';
import { compareText } from '../../generators/base/records.js';
import { GRAPH_KIND, isGraphDocument } from '../../generators/kube/manifest.js';
import { absolutePath, displayPath, isWithin, reachable, readText, type FileScope } from '../system/files.js';
import { parseDocuments } from '../yaml/parse.js';
import { findWavegateFolders } from './find-folders.js';
import { CHART_FILE, VALUES_FILE } from './helm-inputs.js';
import { KUSTOMIZATION_FILES, referencesOf } from './kustomization.js';
import { DATA_FILE } from './list-folder.js';
import { isOutFolder } from './out-folder.js';
import { readSource } from './read-source.js';

const DEFINES_GRAPH = new RegExp(`kind["']?\\s*:\\s*["']?${GRAPH_KIND}\\b`);

export interface FoundSources {
  readonly folders: string[];
  /** Charts and values that no settings name. Only a person can say that they are meant for each other. */
  readonly helmFolders: string[];
}

/** Faults are left to the load of the folder. */
function pathsReadBy(folder: string, scope: FileScope): string[] {
  const documents = KUSTOMIZATION_FILES.flatMap(
    (name) => new Diagnostics().attempt(() => parseDocuments(readText(join(folder, name), scope), name)) ?? [],
  );
  const targets = documents.flatMap(({ value }) => referencesOf(value).map(({ target }) => target));
  return targets.map((target) => resolve(absolutePath(folder, scope), target));
}

/** One that cannot be read may, so it is kept for its fault to be shown. */
function mayHoldGraphs(folder: string, scope: FileScope): boolean {
  const { documents, faults } = readSource(folder, scope);
  return faults.length > 0 || documents.some(({ manifest }) => isGraphDocument(manifest));
}

/** The Wavegate folders at or below `top`, and those that are to become one: overlays and folders of graphs, but no bases. */
export function findSourceFolders(path: string, scope: FileScope): FoundSources {
  const top = displayPath(path, scope);
  if (path === '-' || !existsSync(`${reachable(top, scope)}/`))
    throw new InputError(`${top}: no such folder; --recursive needs one`);
  const marked = findWavegateFolders(absolutePath(top, scope)).map((below) => posix.join(top, below));
  const helmFolders: string[] = [];

  function unmarkedIn(folder: string): string[] {
    const absolute = absolutePath(folder, scope);
    if (marked.includes(folder) || isOutFolder(absolute)) return [];
    const entries = readdirSync(absolute, { withFileTypes: true }).filter(({ name }) => !name.startsWith('.'));
    const files = entries.filter((entry) => !entry.isDirectory()).map(({ name }) => name);
    const definesGraph = (name: string): boolean =>
      DATA_FILE.test(name) && DEFINES_GRAPH.test(readText(join(folder, name), scope));
    // A kustomization above Wavegate folders only gathers them.
    const isSource = KUSTOMIZATION_FILES.some((name) => files.includes(name))
      ? !marked.some((other) => isWithin(folder, other))
      : files.some(definesGraph);
    if (isSource) return [folder];
    if (files.includes(VALUES_FILE) || files.includes(CHART_FILE)) helmFolders.push(folder);
    if (files.includes(CHART_FILE)) return [];
    return entries
      .filter((entry) => entry.isDirectory() && entry.name !== 'node_modules')
      .flatMap(({ name }) => unmarkedIn(posix.join(folder, name)));
  }

  const unmarked = unmarkedIn(top);
  const reads = [...marked, ...unmarked].flatMap((by) => pathsReadBy(by, scope).map((read) => ({ by, read })));
  const isBase = (folder: string): boolean =>
    reads.some(({ by, read }) => by !== folder && isWithin(absolutePath(folder, scope), read));
  const fresh = unmarked.filter((folder) => !isBase(folder) && mayHoldGraphs(folder, scope));
  const folders = [...marked, ...fresh].sort(compareText);
  if (folders.length > 0) return { folders, helmFolders };
  throw new InputError(
    `no folder at or below ${top} holds a ${GRAPH_KIND}: give another path, or name a chart's folder without --recursive`,
  );
}
