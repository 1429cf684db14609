import { InputError } from '../../generators/base/diagnostics.js';
import { entriesOf, GitFailure, type Git } from '../git/git.js';
import { isShallow } from '../git/repository.js';

/** The tree that merging would give. Git works it out in its object store alone. */
export async function mergedTree(git: Git, base: string, head: string): Promise<string> {
  try {
    const [tree = ''] = entriesOf(
      await git('merge-tree', '--write-tree', '-z', '--name-only', '--no-messages', base, head),
    );
    return tree;
  } catch (error) {
    if (!(error instanceof GitFailure)) throw error;
    const [, ...conflicts] = entriesOf(error.exit?.stdout ?? '');
    const message = 'conflicts with the base, so there is no merge result to preview: resolve the conflict';
    if (conflicts.length > 0) throw new InputError(conflicts.map((file) => ({ origin: { file }, message })));
    if (error.exit?.exitCode === 129) throw new InputError('preview needs Git 2.38 or later: upgrade it');
    throw (await isShallow(git))
      ? new InputError('this clone is too shallow to merge in: run `git fetch --unshallow`')
      : error;
  }
}
