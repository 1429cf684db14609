import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gitIn, type Git } from './git.js';
import type { Repository } from './repository.js';
import { makeScratch } from './scratch.js';

/** Whatever the user's settings: a missing file would look like a removed graph, and a CRLF would change a hash. */
const AS_THE_SYNCER_SEES_IT = ['core.sparseCheckout=false', 'core.autocrlf=false', 'core.eol=lf', 'core.symlinks=true'];

/** A commit's files in a temporary folder, with an index of its own: the user's work tree and index are not touched. */
export class Checkout {
  readonly dir: string;
  /** Git, at work on this folder and this index. */
  readonly git: Git;
  readonly #scratch = makeScratch();

  constructor({ gitDir, variables }: Pick<Repository, 'gitDir' | 'variables'>) {
    this.dir = join(this.#scratch, 'files');
    mkdirSync(this.dir);
    const git = gitIn(this.dir, {
      ...variables,
      GIT_DIR: gitDir,
      GIT_WORK_TREE: this.dir,
      GIT_INDEX_FILE: join(this.#scratch, 'index'),
      GIT_LFS_SKIP_SMUDGE: '1',
    });
    this.git = (...args) => git(...AS_THE_SYNCER_SEES_IT.flatMap((setting) => ['-c', setting]), ...args);
  }

  /** Rewrites only the files that differ. `treeish` is a commit or tree id. */
  async switchTo(treeish: string): Promise<void> {
    await this.git('read-tree', '-u', '--reset', '--no-recurse-submodules', treeish);
  }

  /** Drops whatever was written here and not staged. */
  async clean(): Promise<void> {
    await this.git('clean', '-d', '-x', '--force');
  }

  /** Undoes all that was done here since the last staging. */
  async discard(): Promise<void> {
    await this.git('checkout-index', '--all', '--force');
    await this.clean();
  }

  /** Stages the paths as they now are, whatever .gitignore says, and gives the id of the whole tree. */
  async stage(paths: readonly string[]): Promise<string> {
    // --verbose, since simple-git waits 50 ms after a command that prints nothing.
    if (paths.length > 0) await this.git('--literal-pathspecs', 'add', '--all', '--force', '--verbose', '--', ...paths);
    return this.git('write-tree');
  }

  /** Writes a file that is no part of the checkout, and gives its path. */
  writeAside(name: string, text: string): string {
    const file = join(this.#scratch, name);
    writeFileSync(file, text);
    return file;
  }

  dispose(): void {
    rmSync(this.#scratch, { recursive: true, force: true });
  }
}
