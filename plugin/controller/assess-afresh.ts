import type { FolderProject } from '../../generators/project/project.js';
import { isUnseen } from '../../generators/rollout/assess-graph.js';
import { assess, endedOperationsIn, type Assessment } from '../../generators/rollout/assess.js';
import type { ClusterView } from '../../generators/rollout/cluster-view.js';
import { namespacedName } from '../../generators/kube/manifest.js';
import { readFailingPaths } from '../cluster/failing-syncers.js';
import { freshObjects, readView, withSyncerOn } from '../cluster/read-view.js';
import type { Site } from './sites.js';

/** A fleet's view, and what the watches show. That stands in for the projects which are only read. */
export interface Background extends Pick<ClusterView, 'fleet' | 'steppedPaths'> {
  readonly watched?: Assessment;
}

function over(fresh: ClusterView, projects: readonly FolderProject[], watched: ClusterView): ClusterView {
  const live = new Map(watched.live);
  for (const key of projects.flatMap(({ graphs }) => graphs.map(namespacedName)))
    live.set(key, fresh.live.get(key) ?? []);
  return { ...fresh, live, applications: new Map([...watched.applications, ...fresh.applications]) };
}

/** Reads the cluster, and then whatever more the first assessment shows to matter. Every commit rests on this. */
export async function assessAfresh(
  { cluster, hub, argocdNamespace, inquirer: { answers } }: Site,
  projects: readonly FolderProject[],
  { watched, ...background }: Background,
): Promise<Assessment> {
  const stepped = watched ? projects.filter(({ path }) => background.steppedPaths?.has(path)) : projects;
  async function read(): Promise<ClusterView> {
    const fresh = await readView(
      withSyncerOn(freshObjects(cluster), hub && freshObjects(hub)),
      stepped,
      argocdNamespace,
    );
    const view = watched && stepped.length < projects.length ? over(fresh, stepped, watched.view) : fresh;
    return { ...view, ...background, answers };
  }
  const first = assess(projects, await read(), Date.now(), watched);
  const endedOperations = endedOperationsIn(first);
  const failingPaths = first.graphs.some(isUnseen)
    ? await readFailingPaths(hub ?? cluster, argocdNamespace)
    : undefined;
  if (endedOperations.size === 0 && !failingPaths) return first;
  return assess(projects, { ...(await read()), endedOperations, failingPaths }, Date.now());
}
