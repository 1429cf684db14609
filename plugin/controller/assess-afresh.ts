import type { FolderProject } from '../../generators/project/project.js';
import { isUnseen } from '../../generators/rollout/assess-graph.js';
import { assess, endedOperationsIn, type Assessment } from '../../generators/rollout/assess.js';
import type { ClusterView } from '../../generators/rollout/cluster-view.js';
import type { ClusterAccess } from '../cluster/client.js';
import { readFailingPaths } from '../cluster/failing-syncers.js';
import { freshObjects, readView } from '../cluster/read-view.js';
import type { Inquirer } from './inquirer.js';

/** Reads the cluster, and then whatever more the first assessment shows to matter. Every commit rests on this. */
export async function assessAfresh(
  {
    cluster,
    argocdNamespace,
    inquirer,
    watch,
  }: ClusterAccess & { readonly inquirer: Inquirer; readonly watch?: boolean },
  projects: readonly FolderProject[],
): Promise<Assessment> {
  const read = async (): Promise<ClusterView> => ({
    ...(await readView(freshObjects(cluster), projects, argocdNamespace)),
    answers: inquirer.answers,
    isWatched: watch,
  });
  const first = assess(projects, await read(), Date.now());
  const endedOperations = endedOperationsIn(first);
  const failingPaths = first.graphs.some(isUnseen) ? await readFailingPaths(cluster, argocdNamespace) : undefined;
  if (endedOperations.size === 0 && !failingPaths) return first;
  return assess(projects, { ...(await read()), endedOperations, failingPaths }, Date.now());
}
