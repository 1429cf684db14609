import { readdirSync, statSync, type Dirent } from 'node:fs';
import { join } from 'node:path';
import type { Diagnostics } from '../../generators/base/diagnostics.js';
import { compareText } from '../../generators/base/records.js';
import { accessing, confine, displayPath, type FileScope } from '../system/files.js';
import { FLEET_LIKE_NAME, marksWavegateFolder } from './find-folders.js';
import { CHART_FILE } from './helm-inputs.js';
import { KUSTOMIZATION_FILES } from './kustomization.js';
import { isOutFolder, isWrittenFile } from './out-folder.js';

export interface FolderInput {
  readonly path: string;
  readonly kind: 'file' | 'kustomization';
}

export const DATA_FILE = /\.(ya?ml|json)$/i;
export const CHART_SKIPPED =
  "skipped: a Helm chart's templates are not rendered unless the helm key of wavegate.yaml names it";

/** What to read in a source folder, in a fixed order. `excluded` holds paths that are read in another way. */
export function listFolder(top: string, excluded: string[], scope: FileScope, diagnostics: Diagnostics): FolderInput[] {
  const seen = new Set(excluded.map((path) => confine(path, { cwd: scope.cwd })));

  function isNew(real: string): boolean {
    return !seen.has(real) && Boolean(seen.add(real));
  }

  function listEntry(entry: Dirent, folder: string, realFolder: string): FolderInput[] {
    const path = join(folder, entry.name);
    const linked = entry.isSymbolicLink();
    const target = linked ? statSync(path, { throwIfNoEntry: false }) : entry;
    const isFolder = target?.isDirectory() ?? false;
    // A dangling link with a manifest's name is listed, so that reading it fails.
    if (!isFolder && !(DATA_FILE.test(entry.name) && (target?.isFile() ?? true))) return [];
    const real = linked ? confine(path, scope) : join(realFolder, entry.name);
    if (!isNew(real)) return [];
    return isFolder ? list(path, real) : [{ path, kind: 'file' }];
  }

  function list(folder: string, real: string): FolderInput[] {
    const entries = readdirSync(folder, { withFileTypes: true });
    const names = entries.map(({ name }) => name);
    const holdsOutput = isOutFolder(folder);
    if (folder !== top && names.some(marksWavegateFolder)) return [];
    if (!holdsOutput && KUSTOMIZATION_FILES.some((name) => names.includes(name))) {
      return [{ path: folder, kind: 'kustomization' }];
    }
    const isChart = names.includes(CHART_FILE);
    if (isChart && names.includes('templates')) {
      const file = displayPath(join(folder, 'templates'), scope);
      diagnostics.warn({ origin: { file }, message: CHART_SKIPPED });
    }
    return entries
      .filter(({ name }) => !name.startsWith('.') && !marksWavegateFolder(name) && !FLEET_LIKE_NAME.test(name))
      .filter(({ name }) => !(isChart && [CHART_FILE, 'templates', 'charts'].includes(name)))
      .filter(({ name }) => !(holdsOutput && isWrittenFile(join(folder, name))))
      .sort((left, right) => compareText(left.name, right.name))
      .flatMap((entry) => {
        const file = displayPath(join(folder, entry.name), scope);
        return diagnostics.attempt(() => accessing(file, () => listEntry(entry, folder, real))) ?? [];
      });
  }

  const real = confine(top, scope);
  seen.add(real);
  return list(top, real);
}
