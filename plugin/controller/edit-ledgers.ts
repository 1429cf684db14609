import { InputError } from '../../generators/base/diagnostics.js';
import type { LedgerChange } from '../../generators/rollout/next-change.js';
import type { LoadedProject } from '../folder/load-project.js';
import { Workspace, type WorkspaceOptions } from '../git/workspace.js';
import { say } from '../system/terminal.js';
import { commitChanges, sayChanges } from './commit-changes.js';
import { loadCommittedProject } from './projects.js';

export interface EditOptions extends WorkspaceOptions {
  readonly reason?: string;
}

/** Commits the changes that `edit` asks for. */
export async function editLedgers(
  path: string,
  options: EditOptions,
  edit: (project: LoadedProject) => LedgerChange[],
): Promise<void> {
  const workspace = await Workspace.open(path, options);
  try {
    await workspace.transact(async () => {
      await workspace.sync();
      // Only the cluster can say whether the source's own ledger is fit to start such a branch from.
      if (!workspace.hasBranch)
        throw new InputError(
          `there is no branch ${workspace.branch}: give the name that \`wavegate advance --branch\` is given`,
        );
      const project = await loadCommittedProject(workspace);
      await commitAndSay(workspace, project, edit(project), options.reason);
    });
  } finally {
    workspace.close();
  }
}

/** For a change that a person asked for. */
export async function commitAndSay(
  workspace: Workspace,
  project: LoadedProject,
  edits: readonly LedgerChange[],
  reason?: string,
): Promise<void> {
  const { dryRun, push } = workspace.options;
  // On one line, and behind a dash, a person's words cannot pass for a trailer.
  const why = reason ? [`reason: ${reason.replace(/\s+/g, ' ')}`] : [];
  const changes = edits.map((change) => ({ ...change, path: project.path, evidence: [...change.evidence, ...why] }));
  if (changes.length === 0) return;
  if (!dryRun) await commitChanges(workspace, [project], changes);
  sayChanges(changes, dryRun);
  if (!dryRun && !push) say('It takes effect once you push.');
}
