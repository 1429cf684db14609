import { existsSync } from 'node:fs';
import { join, posix, relative } from 'node:path';
import { InputError } from '../../generators/base/diagnostics.js';
import { groupOf } from '../../generators/config/fleet-config.js';
import { namespacedName, type ObjectName } from '../../generators/kube/manifest.js';
import { renderFolder } from '../../generators/render/output.js';
import type { Contexts } from '../cluster/contexts.js';
import { prometheusOf, type PrometheusFlag } from '../cluster/prometheus.js';
import { loadProject, type LoadedProject, type LoadOptions } from '../folder/load-project.js';
import { committedFleet } from '../git/fleet-history.js';
import { withEvidence, type Standpoint } from '../git/evidence.js';
import { untrackedTexts } from '../git/work-tree.js';
import type { Workspace } from '../git/workspace.js';
import { gatherHoldings, type Holdings } from './holdings.js';

/** The flags of `advance` that say which folders it can serve. */
export interface ProjectScope {
  readonly recursive?: boolean;
  readonly contexts?: Contexts;
  readonly prometheus?: readonly PrometheusFlag[];
}

/** The folder's files as they are, with no question asked of the history. */
function readProject(workspace: Workspace, path: string, unchanged?: LoadOptions['unchanged']): LoadedProject {
  const submodule = workspace.submodules.find((inner) => path === '.' || inner.startsWith(`${path}/`));
  if (submodule) {
    throw new InputError(
      `${submodule} is a submodule, whose graphs would seem to have left the source: move it out of ${path}`,
    );
  }
  const outPath = workspace.outDir && posix.join(workspace.outDir, relative(workspace.path, path));
  return { ...loadProject(path, { cwd: workspace.dir, root: workspace.dir, unchanged }), outPath };
}

/** A folder that cannot be rendered is one that the syncer cannot sync, so it takes no step. */
function checkRenders(workspace: Workspace, project: LoadedProject): LoadedProject {
  renderFolder(project, { syncer: workspace.options.for ?? 'argocd' });
  return project;
}

/** After a commit of our own, which changes neither the source nor its history, nor any ledger that is not among `changes`. */
export function reloadProject(
  workspace: Workspace,
  earlier: LoadedProject,
  changes: readonly { readonly graph: ObjectName }[],
): LoadedProject {
  const written = new Set(changes.map(({ graph }) => namespacedName(graph)));
  const ledgers = earlier.graphs.flatMap(({ ledger }) =>
    ledger && !written.has(namespacedName(ledger)) ? ledger : [],
  );
  const project = readProject(workspace, earlier.path, { source: earlier.source, ledgers });
  const weighed = new Map(earlier.graphs.map((graph) => [namespacedName(graph), graph]));
  const graphs = project.graphs.map((graph) => {
    const { provenance, absence = graph.absence } = weighed.get(namespacedName(graph)) ?? graph;
    return { ...graph, provenance, absence: graph.absence?.kind === 'held' ? absence : graph.absence };
  });
  return checkRenders(workspace, { ...project, graphs, group: earlier.group });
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

async function checkQueriesCanRun(
  { config, source }: LoadedProject,
  { prometheus: flags, contexts }: ProjectScope,
  context: string | undefined,
  isOfSeveral: boolean,
): Promise<void> {
  const at = config.rollout?.checks.findIndex((check) => check.prometheus !== undefined) ?? -1;
  if (at < 0) return;
  const prometheus = prometheusOf(flags, await contexts?.nameOf(context), isOfSeveral);
  if (prometheus.url !== undefined) return;
  const lack = isOfSeveral ? 'each of several clusters needs a Prometheus of its own' : 'there is nobody to ask';
  const message = `${lack}: give \`wavegate advance\` ${prometheus.flag}, or remove this check`;
  throw new InputError({ origin: source.configOrigin, path: ['rollout', 'checks', at, 'prometheus'], message });
}

/** The `unwritable` folders count as broken. */
export async function loadHoldings(
  workspace: Workspace,
  scope: ProjectScope,
  unwritable: ReadonlyMap<string, InputError>,
): Promise<Holdings> {
  const { dir: top, path } = workspace;
  if (!existsSync(join(top, path)))
    throw new InputError(`${path} is not on branch ${workspace.branch}: commit it first`);
  const fleet = await committedFleet(workspace);
  return withEvidence(standpointOf(workspace), (evidence) =>
    gatherHoldings({
      top,
      path,
      recursive: scope.recursive,
      fleet,
      contexts: scope.contexts,
      async load(folder, isStepped, spansClusters) {
        const fault = unwritable.get(folder);
        if (fault) throw fault;
        const project = await evidence.weigh(readProject(workspace, folder), folder);
        if (!isStepped || workspace.options.readOnly) return project;
        await checkQueriesCanRun(
          checkRenders(workspace, project),
          scope,
          groupOf(fleet, folder)?.context,
          spansClusters,
        );
        return project;
      },
    }),
  );
}
