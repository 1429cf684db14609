import { relative } from 'node:path';
import { namespacedName } from '../../generators/kube/object-name.js';
import type { LedgerChange } from '../../generators/rollout/next-change.js';
import { ledgerPathOf, removeLedger, writeLedger } from '../folder/ledger-store.js';
import type { Publication, Workspace } from '../git/workspace.js';
import { confine } from '../system/files.js';
import { withoutControls } from '../system/terminal.js';
import { reloadFolder, writeOutput, type Folder } from './folders.js';

export interface FolderChange extends LedgerChange {
  readonly folder: Folder;
  /** Why a person asked for it. */
  readonly reason?: string;
}

/** Keeps a message of many graphs within what one argument may hold. */
const MAX_MESSAGE_LENGTH = 60_000;
const MAX_SUBJECT_LENGTH = 100;

export function describeChange({ graph, action, summary }: LedgerChange): string {
  return `${action} ${namespacedName(graph)}: ${summary}`;
}

function subjectOf(changes: readonly LedgerChange[]): string {
  const [only] = changes;
  if (!only) return 'render the source';
  if (changes.length > 1)
    return `${[...new Set(changes.map(({ action }) => action))].join(', ')} for ${changes.length} graphs`;
  const whole = describeChange(only);
  return whole.length <= MAX_SUBJECT_LENGTH ? whole : `${only.action} ${namespacedName(only.graph)}`;
}

function commitMessage(changes: readonly FolderChange[]): string {
  const paragraphs = changes.map((change) => {
    const sequence = change.ledger ? ` (sequence ${change.ledger.state.sequence})` : '';
    // On one line, and behind a dash, a person's words cannot pass for a trailer.
    const reason = change.reason ? [`reason: ${change.reason.replace(/\s+/g, ' ')}`] : [];
    return [describeChange(change) + sequence, ...[...change.evidence, ...reason].map((line) => `- ${line}`)].join(
      '\n',
    );
  });
  const message = withoutControls([`wavegate: ${subjectOf(changes)}`, ...paragraphs].join('\n\n'));
  return message.length <= MAX_MESSAGE_LENGTH ? message : `${message.slice(0, MAX_MESSAGE_LENGTH)}\n[cut]`;
}

/**
 * Makes one commit of the changes, with the output of their folders and of those in `alsoRender`.
 * Gives the changed folders as they are after it.
 */
export async function commitChanges(
  workspace: Workspace,
  changes: readonly FolderChange[],
  alsoRender: readonly Folder[] = [],
): Promise<{ publication: Publication; changed: Folder[] }> {
  let changed: Folder[] = [];
  const publication = await workspace.publish(commitMessage(changes), () => {
    const ledgerPaths = changes.map(({ folder, graph, ledger }) => {
      const ledgerDir = confine(folder.project.ledgerDir, { root: workspace.dir });
      if (ledger) writeLedger(ledgerDir, ledger);
      else removeLedger(ledgerDir, graph);
      return relative(workspace.dir, ledgerPathOf(ledgerDir, graph));
    });
    // Reading it back shows that what we are about to commit opens and renders.
    changed = [...new Set(changes.map(({ folder }) => folder))].map((folder) => reloadFolder(workspace, folder));
    const unchanged = alsoRender.filter(({ path }) => !changed.some((folder) => folder.path === path));
    return [...ledgerPaths, ...[...changed, ...unchanged].flatMap((folder) => writeOutput(workspace, folder))];
  });
  return { publication, changed };
}
