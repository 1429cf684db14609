import { readdirSync } from 'node:fs';
import { isAbsolute, join, relative } from 'node:path';
import { InputError, type Diagnostic } from '../../generators/base/diagnostics.js';
import { LEDGER_FOLDER, type Syncer } from '../../generators/config/config.js';
import { entryOf, stepMessage } from '../../generators/history/step-message.js';
import { FLUX_SUBSTITUTE_ANNOTATION, SYNC_WAVE_ANNOTATION } from '../../generators/kube/keys.js';
import { renderFolder } from '../../generators/render/output.js';
import type { ProjectChange } from '../../generators/rollout/next-change.js';
import { ledgerPathOf, removeLedger, writeLedger } from '../folder/ledger-store.js';
import type { LoadedProject } from '../folder/load-project.js';
import { isOutFolder, isWrittenFile, writeOutFolder } from '../folder/out-folder.js';
import type { Workspace } from '../git/workspace.js';
import { titleOf } from '../reports/status-text.js';
import { confine, readText } from '../system/files.js';
import { withoutControls } from '../system/terminal.js';
import { reloadProject } from './projects.js';
import { withSourceEdits } from './source-edits.js';

/** Nothing was committed, but the other folders could be without these. */
export class UnwritableFolders extends InputError {
  constructor(readonly byPath: ReadonlyMap<string, InputError>) {
    super([...byPath.values()].flatMap(({ faults }) => faults));
  }
}

/** The private checkout's place means nothing to the user. */
function fromTop({ dir }: Workspace, fault: Diagnostic): Diagnostic {
  const { origin } = fault;
  return origin && isAbsolute(origin.file)
    ? { ...fault, origin: { ...origin, file: relative(dir, origin.file) } }
    : fault;
}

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

function writeChange(workspace: Workspace, { path, graph, ledger }: ProjectChange): string {
  const ledgerDir = confine(join(workspace.dir, path, LEDGER_FOLDER), { root: workspace.dir });
  if (ledger) writeLedger(ledgerDir, ledger);
  else removeLedger(ledgerDir, graph);
  return relative(workspace.dir, ledgerPathOf(ledgerDir, graph));
}

/** One commit of the changes and of these projects' output. Gives the projects after it, or nothing if no file changed. */
export async function commitChanges(
  workspace: Workspace,
  projects: readonly LoadedProject[],
  changes: readonly ProjectChange[],
): Promise<LoadedProject[] | undefined> {
  const after: LoadedProject[] = [];
  function write(): string[] {
    const failures = new Map<string, InputError>();
    const paths = projects.flatMap((project) => {
      try {
        const ledgerPaths = changes.flatMap((change) =>
          change.path === project.path ? writeChange(workspace, change) : [],
        );
        // Reading it back shows that what we are about to commit opens and renders.
        const written = ledgerPaths.length > 0 ? reloadProject(workspace, project, changes) : project;
        after.push(written);
        return [...ledgerPaths, ...writeOutput(workspace, written)];
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        failures.set(project.path, new InputError(error.faults.map((fault) => fromTop(workspace, fault))));
        return [];
      }
    });
    if (failures.size > 0) throw new UnwritableFolders(failures);
    return paths;
  }
  const { text, trailers } = stepMessage(await withSourceEdits(workspace, projects, changes.map(entryOf)));
  const folders = projects.map(({ path }) => path);
  const isCommitted = await workspace.publish(withoutControls(text), write, folders, trailers);
  return isCommitted ? after : undefined;
}

export function commitLine({ action, graph, summary }: ProjectChange, dryRun = false, group?: string): string {
  const title = titleOf({ namespace: graph.namespace, name: graph.name, group });
  return `${dryRun ? 'Would commit' : 'Committed'} ${action} ${title}: ${summary}`;
}
