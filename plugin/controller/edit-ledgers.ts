import { InputError } from '../../generators/base/diagnostics.js';
import type { LedgerChange } from '../../generators/rollout/next-change.js';
import { Workspace, type WorkspaceOptions } from '../git/workspace.js';
import { say } from '../system/terminal.js';
import { commitChanges, describeChange } from './commit-changes.js';
import { loadFolder, type Folder } from './folders.js';

export interface EditOptions extends WorkspaceOptions {
  readonly reason?: string;
}

export const MAX_ATTEMPTS = 10;

export function outrunError({ branch }: Workspace): InputError {
  return new InputError(`others committed to ${branch} first, ${MAX_ATTEMPTS} times in a row: try again`);
}

/** Commits the changes that `edit` asks for, asking again whenever someone else commits first. */
export async function editLedgers(
  path: string,
  options: EditOptions,
  edit: (folder: Folder) => LedgerChange[],
): Promise<void> {
  const workspace = await Workspace.open(path, options);
  try {
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      await workspace.sync();
      // Only the cluster can say whether the source's own ledger is fit to start such a branch from.
      if (!workspace.hasBranch)
        throw new InputError(
          `there is no branch ${workspace.branch}: give the name that \`wavegate advance --branch\` is given`,
        );
      const folder = await loadFolder(workspace, workspace.path);
      const changes = edit(folder).map((change) => ({ ...change, folder, reason: options.reason }));
      const commits = changes.length > 0 && !options.dryRun;
      if (commits && (await commitChanges(workspace, changes)).publication === 'outrun') continue;
      for (const change of changes) say(`${commits ? 'Committed' : 'Would commit'} ${describeChange(change)}`);
      if (commits && !options.push) say('It takes effect once you push.');
      return;
    }
    throw outrunError(workspace);
  } finally {
    workspace.close();
  }
}
