import { readlinkSync } from 'node:fs';
import { join, posix } from 'node:path';
import { Diagnostics } from '../../generators/base/diagnostics.js';
import { CONFIG_FILE, LEDGER_FOLDER } from '../../generators/config/config.js';
import { marksWavegateFolder } from '../folder/find-folders.js';
import { KUSTOMIZATION_FILES, referencesOf } from '../folder/kustomization.js';
import { pathsNamedIn } from '../folder/read-config.js';
import { readText } from '../system/files.js';
import { parseDocuments } from '../yaml/parse.js';
import { Checkout } from './checkout.js';
import { entriesOf, GitFailure } from './git.js';
import type { Repository } from './repository.js';

const SYMLINK_MODE = '120000';
/** In UTF-16, a zero byte stands between them. */
const TWO_DOTS = '\\.[^[:print:]]?\\.';
const FILES_PER_COMMAND = 1000;
const SETTINGS_PATTERNS = [CONFIG_FILE, ...KUSTOMIZATION_FILES].map((name) => `:(glob)**/${name}`);

/** A path from the top of the repository, then each folder that holds it, down to `.`. */
export function withAncestors(path: string): string[] {
  return path === '.' ? [path] : [path, ...withAncestors(posix.dirname(path))];
}

/** A Git tree, of which only the files that are asked for are written to a temporary folder. */
export class TreeSnapshot {
  /** By path, the mode and id of each file. */
  readonly files = new Map<string, string>();
  /** By path, where the settings and symlinks at or below it lead. */
  private readonly references = new Map<string, Set<string>>();
  private readonly checkout: Checkout;

  constructor(
    repository: Repository,
    readonly tree: string,
  ) {
    this.checkout = new Checkout(repository);
  }

  get dir(): string {
    return this.checkout.dir;
  }

  async open(): Promise<void> {
    const { git } = this.checkout;
    const [listing, settings] = await Promise.all([
      git('ls-tree', '-r', '-z', '--full-tree', this.tree),
      // Only a path with `..` in it can leave its folder, so most settings need not be read.
      this.filesMatching(TWO_DOTS, SETTINGS_PATTERNS),
      git('read-tree', this.tree),
    ]);
    for (const entry of entriesOf(listing)) {
      const tab = entry.indexOf('\t');
      this.files.set(entry.slice(tab + 1), entry.slice(0, tab));
    }
    const symlinks = [...this.files].filter(([, id]) => id.startsWith(SYMLINK_MODE)).map(([path]) => path);
    await this.write([...settings, ...symlinks]);
    for (const path of symlinks) this.addReference(path, readlinkSync(join(this.dir, path)));
    const linkedSettings = symlinks.filter((path) =>
      [CONFIG_FILE, ...KUSTOMIZATION_FILES].includes(posix.basename(path)),
    );
    await this.write(this.filesIn(linkedSettings.flatMap((path) => [...this.inputsOf(path)])));
    for (const path of [...settings, ...linkedSettings])
      for (const target of this.targetsIn(path)) this.addReference(path, target);
  }

  /** The same folders that `findWavegateFolders` would find in a checkout. */
  wavegateFolders(top: string): string[] {
    const folders = new Set<string>();
    const prefix = top === '.' ? '' : `${top}/`;
    for (const file of this.files.keys()) {
      if (!file.startsWith(prefix)) continue;
      const parts = file.slice(prefix.length).split('/');
      const at = parts.findIndex((part) => part.startsWith('.') || marksWavegateFolder(part));
      if (marksWavegateFolder(parts[at] ?? '')) folders.add(posix.join(top, ...parts.slice(0, at)));
    }
    return [...folders];
  }

  /** The folder, and all that it may read outside itself: Kustomize bases, charts, values, recipe data and symlinks' targets. */
  inputsOf(folder: string): Set<string> {
    const inputs = new Set([folder]);
    for (const input of inputs) {
      for (const target of this.references.get(input) ?? []) inputs.add(target);
      // A path may also run through a symlink to a folder.
      const link = withAncestors(input).find((path) => this.files.get(path)?.startsWith(SYMLINK_MODE));
      if (link) inputs.add(link);
    }
    return inputs;
  }

  filesIn(paths: Iterable<string>): string[] {
    const wanted = new Set(paths);
    return [...this.files.keys()].filter((file) => withAncestors(file).some((path) => wanted.has(path)));
  }

  mayRead(folder: string, file: string): boolean {
    const inputs = this.inputsOf(folder);
    return withAncestors(file).some((path) => inputs.has(path));
  }

  /** The files that `other` adds, changes or lacks. */
  changedIn(other: TreeSnapshot): string[] {
    const files = new Set([...this.files.keys(), ...other.files.keys()]);
    return [...files].filter((file) => this.files.get(file) !== other.files.get(file));
  }

  async filesMatching(pattern: string, pathspecs: readonly string[] = []): Promise<string[]> {
    try {
      const found = await this.checkout.git('grep', '-lzE', '--no-color', pattern, this.tree, '--', ...pathspecs);
      return entriesOf(found).map((entry) => entry.slice(this.tree.length + 1));
    } catch (error) {
      if (error instanceof GitFailure && error.exit?.exitCode === 1) return [];
      throw error;
    }
  }

  /** The entries of a folder. */
  namesIn(folder: string): Set<string> {
    const below = [...this.files.keys()].filter((file) => file.startsWith(`${folder}/`));
    return new Set(below.map((file) => file.slice(folder.length + 1).replace(/\/.*/s, '')));
  }

  async write(files: readonly string[]): Promise<void> {
    for (let from = 0; from < files.length; from += FILES_PER_COMMAND) {
      await this.checkout.git('checkout-index', '--force', '--', ...files.slice(from, from + FILES_PER_COMMAND));
    }
  }

  dispose(): void {
    this.checkout.dispose();
  }

  /** Broken settings lead nowhere. Their folder is broken with them, whatever else changes. */
  private targetsIn(path: string): string[] {
    const documents = new Diagnostics().attempt(() =>
      parseDocuments(readText(path, { cwd: this.dir, root: '.' }), path),
    );
    return (documents ?? []).flatMap(({ value }) => [
      ...pathsNamedIn(value),
      ...referencesOf(value).map(({ target }) => target),
    ]);
  }

  private addReference(from: string, target: string): void {
    const path = posix.join(posix.dirname(from), target, '.').replace(/\/$/, '');
    if (posix.isAbsolute(target) || path.split('/')[0] === '..') return;
    for (const holder of withAncestors(from))
      this.references.set(holder, (this.references.get(holder) ?? new Set<string>()).add(path));
  }
}

export function ledgerFolderOf(folder: string): string {
  return posix.join(folder, LEDGER_FOLDER);
}
