import { readdirSync } from 'node:fs';
import { join, posix } from 'node:path';
import { compareText } from '../../generators/base/records.js';
import { LEDGER_FOLDER } from '../../generators/config/config.js';

/** wavegate.yaml, or a near miss. That marks a folder too, so that loading it reports the mistake. */
export const CONFIG_LIKE_NAME = /^\.?wavegate\.(ya?ml|json)$/i;

export const FLEET_LIKE_NAME = /^\.?wavegate[.-]fleet\.(ya?ml|json)$/i;

/** Whether an entry of this name makes its folder a Wavegate folder. */
export function marksWavegateFolder(name: string): boolean {
  return name === LEDGER_FOLDER || CONFIG_LIKE_NAME.test(name);
}

export function findWavegateFolders(top: string): string[] {
  return findFoldersWith(top, marksWavegateFolder);
}

/** The folders at or below `top` that have such an entry, relative to it and sorted. Symlinks and dot-folders are not entered. */
export function findFoldersWith(top: string, isMark: (name: string) => boolean): string[] {
  function search(folder: string): string[] {
    const entries = readdirSync(join(top, folder), { withFileTypes: true });
    const below = entries
      .filter((entry) => entry.isDirectory() && !entry.name.startsWith('.'))
      .flatMap((entry) => search(posix.join(folder, entry.name)));
    return entries.some(({ name }) => isMark(name)) ? [folder, ...below] : below;
  }
  return search('.').sort(compareText);
}
