import { existsSync, readdirSync } from 'node:fs';
import { join, posix, relative } from 'node:path';
import { InputError } from '../../generators/base/diagnostics.js';
import { groupBy } from '../../generators/base/records.js';
import { LEDGER_FOLDER, type Syncer } from '../../generators/config/config.js';
import { FLUX_SUBSTITUTE_ANNOTATION, SYNC_WAVE_ANNOTATION } from '../../generators/kube/keys.js';
import { namespacedName } from '../../generators/kube/object-name.js';
import { renderFolder } from '../../generators/render/output.js';
import { findWavegateFolders } from '../folder/find-folders.js';
import { graphsWithLedgers } from '../folder/ledger-store.js';
import { loadProject, type LoadedProject } from '../folder/load-project.js';
import { isOutFolder, isWrittenFile, writeOutFolder } from '../folder/out-folder.js';
import { Evidence } from '../git/evidence.js';
import { GitFailure } from '../git/git.js';
import type { Workspace } from '../git/workspace.js';
import { confine, readText } from '../system/files.js';

/** One Application's worth of source. */
export interface Folder {
  /** Relative to the top of the repository. */
  readonly path: string;
  readonly project: LoadedProject;
  /** Where its rendered output is committed, if it is. */
  readonly outPath?: string;
}

export interface Folders {
  readonly folders: Folder[];
  /** One broken folder does not stop the others. */
  readonly errors: InputError[];
}

/** The folder's files as they are, with no question asked of the history. */
function readFolder(workspace: Workspace, path: string): Folder {
  const submodule = workspace.submodules.find((inner) => path === '.' || inner.startsWith(`${path}/`));
  if (submodule) {
    throw new InputError(
      `${submodule} is a submodule, whose graphs would seem to have left the source: move it out of ${path}`,
    );
  }
  const outPath = workspace.outDir && posix.join(workspace.outDir, relative(workspace.path, path));
  return { path, outPath, project: loadProject(path, { cwd: workspace.dir, root: workspace.dir }) };
}

/** A folder that cannot be rendered is one that the syncer cannot sync, so it takes no step. */
function checkRenders(workspace: Workspace, folder: Folder): Folder {
  renderFolder(folder.project, { syncer: workspace.options.for ?? 'argocd' });
  return folder;
}

/** After a commit of our own, which changes neither the source nor its history. */
export function reloadFolder(workspace: Workspace, { path, project: earlier }: Folder): Folder {
  const { project, outPath } = readFolder(workspace, path);
  const weighed = new Map(earlier.graphs.map((graph) => [namespacedName(graph), graph]));
  const graphs = project.graphs.map((graph) => {
    const { provenance, absence } = weighed.get(namespacedName(graph)) ?? graph;
    return {
      ...graph,
      provenance,
      absence: graph.absence?.kind === 'held' ? (absence ?? graph.absence) : graph.absence,
    };
  });
  return checkRenders(workspace, { path, outPath, project: { ...project, graphs } });
}

async function withEvidence<Result>(
  workspace: Workspace,
  work: (evidence: Evidence) => Promise<Result>,
): Promise<Result> {
  const evidence = new Evidence({
    repository: workspace.repository,
    tip: workspace.sourceTip,
    tree: () => workspace.git('write-tree'),
    completeHistory: () => workspace.completeHistory(),
  });
  try {
    return await work(evidence);
  } finally {
    evidence.dispose();
  }
}

async function weighFolder(workspace: Workspace, path: string, evidence: Evidence): Promise<Folder> {
  const folder = readFolder(workspace, path);
  return { ...folder, project: await evidence.weigh(folder.project, path) };
}

/** It may not render: `retire` is the way out of a hold that keeps it from rendering. */
export function loadFolder(workspace: Workspace, path: string): Promise<Folder> {
  return withEvidence(workspace, (evidence) => weighFolder(workspace, path, evidence));
}

/**
 * Two folders with one graph are for two clusters, and a step on the other cluster's evidence would be unsafe.
 * A folder that does not load still claims the graphs of its ledgers.
 */
function withoutContested(workspace: Workspace, { folders, errors }: Folders, broken: readonly string[]): Folders {
  const claims = [
    ...folders.flatMap(({ path, project }) =>
      project.graphs
        .filter(({ source, provenance }) => source ?? !provenance?.copyOf)
        .map((graph) => ({ path, key: namespacedName(graph) })),
    ),
    ...broken.flatMap((path) =>
      graphsWithLedgers(join(workspace.dir, path, LEDGER_FOLDER)).map((graph) => ({
        path,
        key: namespacedName(graph),
      })),
    ),
  ];
  const contested = [...groupBy(claims, ({ key }) => key)].filter(([, { length }]) => length > 1);
  const rivals = new Set(contested.flatMap(([, claimants]) => claimants.map(({ path }) => path)));
  const refusals = contested.map(([key, claimants]) => {
    const paths = claimants
      .map(({ path }) => path)
      .sort()
      .join(' and ');
    return new InputError(`${paths} both hold graph ${key}: give the path of one cluster's folders`);
  });
  return { folders: folders.filter(({ path }) => !rivals.has(path)), errors: [...errors, ...refusals] };
}

export async function loadFolders(workspace: Workspace, recursive = false): Promise<Folders> {
  const top = join(workspace.dir, workspace.path);
  if (!existsSync(top)) throw new InputError(`${workspace.path} is not on branch ${workspace.branch}: commit it first`);
  const paths = recursive ? findWavegateFolders(top).map((path) => posix.join(workspace.path, path)) : [workspace.path];
  if (paths.length === 0)
    throw new InputError(`there is no Wavegate folder under ${workspace.path}: run \`wavegate init\` in one`);
  const result: Folders = { folders: [], errors: [] };
  const broken: string[] = [];
  await withEvidence(workspace, async (evidence) => {
    for (const path of paths) {
      try {
        result.folders.push(checkRenders(workspace, await weighFolder(workspace, path, evidence)));
      } catch (error) {
        if (!(error instanceof InputError) || error instanceof GitFailure) throw error;
        result.errors.push(error);
        broken.push(path);
      }
    }
  });
  return withoutContested(workspace, result, broken);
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
export function writeOutput(workspace: Workspace, { outPath, project }: Folder): string[] {
  if (!outPath) return [];
  const out = confine(outPath, { cwd: workspace.dir, root: workspace.dir });
  const syncer = workspace.options.for ?? syncerOfOutput(out);
  const { manifests, subfolders } = renderFolder(project, { syncer, outPath });
  writeOutFolder(out, manifests, subfolders);
  return [outPath];
}
