import { existsSync } from 'node:fs';
import { join, posix, relative } from 'node:path';
import { InputError } from '../../generators/base/diagnostics.js';
import { groupBy } from '../../generators/base/records.js';
import { LEDGER_FOLDER } from '../../generators/config/config.js';
import { namespacedName, type ObjectName } from '../../generators/kube/manifest.js';
import { renderFolder } from '../../generators/render/output.js';
import { findWavegateFolders } from '../folder/find-folders.js';
import { graphsWithLedgers } from '../folder/ledger-store.js';
import { loadProject, type LoadedProject } from '../folder/load-project.js';
import { withEvidence, type Standpoint } from '../git/evidence.js';
import { GitFailure } from '../git/git.js';
import { untrackedTexts } from '../git/work-tree.js';
import type { Workspace } from '../git/workspace.js';

export interface LoadedProjects {
  readonly projects: readonly LoadedProject[];
  /** One broken folder does not stop the others. */
  readonly errors: readonly InputError[];
}

/** The flags of `advance` that say which folders it can serve. */
export interface ProjectScope {
  readonly recursive?: boolean;
  readonly prometheus?: string;
}

/** The folder's files as they are, with no question asked of the history. */
function readProject(workspace: Workspace, path: string): LoadedProject {
  const submodule = workspace.submodules.find((inner) => path === '.' || inner.startsWith(`${path}/`));
  if (submodule) {
    throw new InputError(
      `${submodule} is a submodule, whose graphs would seem to have left the source: move it out of ${path}`,
    );
  }
  const outPath = workspace.outDir && posix.join(workspace.outDir, relative(workspace.path, path));
  return { ...loadProject(path, { cwd: workspace.dir, root: workspace.dir }), outPath };
}

/** A folder that cannot be rendered is one that the syncer cannot sync, so it takes no step. */
function checkRenders(workspace: Workspace, project: LoadedProject): LoadedProject {
  renderFolder(project, { syncer: workspace.options.for ?? 'argocd' });
  return project;
}

/** After a commit of our own, which changes neither the source nor its history. */
export function reloadProject(workspace: Workspace, earlier: LoadedProject): LoadedProject {
  const project = readProject(workspace, earlier.path);
  const weighed = new Map(earlier.graphs.map((graph) => [namespacedName(graph), graph]));
  const graphs = project.graphs.map((graph) => {
    const { provenance, absence = graph.absence } = weighed.get(namespacedName(graph)) ?? graph;
    return { ...graph, provenance, absence: graph.absence?.kind === 'held' ? absence : graph.absence };
  });
  return checkRenders(workspace, { ...project, graphs });
}

function standpointOf(workspace: Workspace): Standpoint {
  return {
    repository: workspace.repository,
    tip: workspace.sourceTip,
    tree: () => workspace.git('write-tree'),
    completeHistory: () => workspace.completeHistory(),
    untrackedIn: (folder) => untrackedTexts(workspace.repository, folder),
  };
}

/** It may not render: `retire` is the way out of a hold that keeps it from rendering. */
export function loadCommittedProject(workspace: Workspace, path = workspace.path): Promise<LoadedProject> {
  return withEvidence(standpointOf(workspace), (evidence) => evidence.weigh(readProject(workspace, path), path));
}

/** Two folders with one graph are for two clusters, and a step on the other cluster's evidence would be unsafe. */
function withoutContested(
  { projects, errors }: LoadedProjects,
  graphsByPath: Map<string, readonly ObjectName[]>,
): LoadedProjects {
  const claims = [...graphsByPath].flatMap(([path, graphs]) =>
    graphs.map((graph) => ({ path, key: namespacedName(graph) })),
  );
  const contested = [...groupBy(claims, ({ key }) => key)].filter(([, { length }]) => length > 1);
  const refused = new Set(contested.flatMap(([, claimants]) => claimants.map(({ path }) => path)));
  const refusals = contested.map(([key, claimants]) => {
    const paths = claimants.map(({ path }) => path).join(' and ');
    return new InputError(`${paths} both hold graph ${key}: give the path of one cluster's folders`);
  });
  return { projects: projects.filter(({ path }) => !refused.has(path)), errors: [...errors, ...refusals] };
}

function checkQueriesCanRun({ config, source }: LoadedProject, prometheus: string | undefined): void {
  const at = config.rollout?.checks.findIndex((check) => check.prometheus !== undefined) ?? -1;
  if (at < 0 || prometheus !== undefined) return;
  const message = 'there is nobody to ask: give `wavegate advance` --prometheus URL, or remove this check';
  throw new InputError({ origin: source.configOrigin, path: ['rollout', 'checks', at, 'prometheus'], message });
}

export async function loadProjects(
  workspace: Workspace,
  { recursive, prometheus }: ProjectScope,
): Promise<LoadedProjects> {
  const top = join(workspace.dir, workspace.path);
  if (!existsSync(top)) throw new InputError(`${workspace.path} is not on branch ${workspace.branch}: commit it first`);
  const paths = recursive ? findWavegateFolders(top).map((path) => posix.join(workspace.path, path)) : [workspace.path];
  if (paths.length === 0)
    throw new InputError(`there is no Wavegate folder under ${workspace.path}: run \`wavegate init\` in one`);
  const projects: LoadedProject[] = [];
  const errors: InputError[] = [];
  const graphsByPath = new Map<string, readonly ObjectName[]>();
  await withEvidence(standpointOf(workspace), async (evidence) => {
    for (const path of paths) {
      try {
        const project = checkRenders(workspace, await evidence.weigh(readProject(workspace, path), path));
        checkQueriesCanRun(project, prometheus);
        projects.push(project);
        const own = project.graphs.filter(({ source, provenance }) => source ?? !provenance?.copyOf);
        graphsByPath.set(path, own);
      } catch (error) {
        if (!(error instanceof InputError) || error instanceof GitFailure) throw error;
        errors.push(error);
        // A folder that does not load still claims the graphs of its ledgers.
        graphsByPath.set(path, graphsWithLedgers(join(workspace.dir, path, LEDGER_FOLDER)));
      }
    }
  });
  return withoutContested({ projects, errors }, graphsByPath);
}
