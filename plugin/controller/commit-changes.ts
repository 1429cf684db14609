import { readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { LEDGER_FOLDER, type Syncer } from '../../generators/config/config.js';
import { describeChange, entryOf, stepMessage } from '../../generators/history/step-message.js';
import { FLUX_SUBSTITUTE_ANNOTATION, SYNC_WAVE_ANNOTATION } from '../../generators/kube/keys.js';
import { renderFolder } from '../../generators/render/output.js';
import type { LedgerChange, ProjectChange } from '../../generators/rollout/next-change.js';
import { ledgerPathOf, removeLedger, writeLedger } from '../folder/ledger-store.js';
import type { LoadedProject } from '../folder/load-project.js';
import { isOutFolder, isWrittenFile, writeOutFolder } from '../folder/out-folder.js';
import type { Workspace } from '../git/workspace.js';
import { confine, readText } from '../system/files.js';
import { say, withoutControls } from '../system/terminal.js';
import { reloadProject } from './projects.js';
import { withSourceEdits } from './source-edits.js';

/** Someone who runs `pause` and leaves out `--for flux` must not take Flux's prune guards away. */
function syncerOfOutput(out: string): Syncer {
  const files = (isOutFolder(out) ? readdirSync(out) : []).map((name) => join(out, name));
  const texts = files.filter(isWrittenFile).map((file) => readText(file, {}));
  const isForFlux = texts.some(
    (text) => text.includes(FLUX_SUBSTITUTE_ANNOTATION) && !text.includes(SYNC_WAVE_ANNOTATION),
  );
  return isForFlux ? 'flux' : 'argocd';
}

/** Writes the folder's rendered output, where that is committed too. Gives the paths written. */
function writeOutput(workspace: Workspace, project: LoadedProject): string[] {
  const { outPath } = project;
  if (!outPath) return [];
  const out = confine(outPath, { cwd: workspace.dir, root: workspace.dir });
  const syncer = workspace.options.for ?? syncerOfOutput(out);
  const { manifests, subfolders } = renderFolder(project, { syncer, outPath });
  writeOutFolder(out, manifests, subfolders);
  return [outPath];
}

/** One commit of the changes and of these projects' output. Gives the projects after it, or nothing if no file changed. */
export async function commitChanges(
  workspace: Workspace,
  projects: readonly LoadedProject[],
  changes: readonly ProjectChange[],
): Promise<LoadedProject[] | undefined> {
  let after: LoadedProject[] = [];
  function write(): string[] {
    const ledgerPaths = changes.map(({ path, graph, ledger }) => {
      const ledgerDir = confine(join(workspace.dir, path, LEDGER_FOLDER), { root: workspace.dir });
      if (ledger) writeLedger(ledgerDir, ledger);
      else removeLedger(ledgerDir, graph);
      return relative(workspace.dir, ledgerPathOf(ledgerDir, graph));
    });
    // Reading it back shows that what we are about to commit opens and renders.
    const changed = new Set(changes.map(({ path }) => path));
    after = projects.map((project) => (changed.has(project.path) ? reloadProject(workspace, project) : project));
    return [...ledgerPaths, ...after.flatMap((project) => writeOutput(workspace, project))];
  }
  const { text, trailers } = stepMessage(await withSourceEdits(workspace, projects, changes.map(entryOf)));
  const folders = projects.map(({ path }) => path);
  const isCommitted = await workspace.publish(withoutControls(text), write, folders, trailers);
  return isCommitted ? after : undefined;
}

export function sayChanges(changes: readonly LedgerChange[], dryRun = false, write = say): void {
  for (const change of changes) write(`${dryRun ? 'Would commit' : 'Committed'} ${describeChange(change)}`);
}
