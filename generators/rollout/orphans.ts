import { fieldsOf } from '../base/records.js';
import { GENERATION_ANNOTATION } from '../kube/keys.js';
import { isWorkload } from '../kube/kinds.js';
import { kindAndName, namespacedName, type Manifest } from '../kube/manifest.js';
import type { FolderProject } from '../project/project.js';
import { findSyncOwner, haveOneSyncOwner } from '../syncer/owner.js';
import type { LiveGraphs } from './cluster-view.js';
import { findSequenceConfigMap } from './observe.js';
import type { GraphStatus } from './status.js';

const ORPHANED = {
  generation: null,
  sequence: 0,
  phase: 'settle',
  roles: [],
  state: 'stalled',
  reason: 'Orphaned',
  message: 'Its workers still hold their GPUs, but its DGD and its ledger are gone, so nothing drains them.',
} as const;

function isRenderedWorker(object: Manifest): boolean {
  const { annotations, ownerReferences, deletionTimestamp } = object.metadata;
  return (
    isWorkload(object) && annotations?.[GENERATION_ANNOTATION] !== undefined && !ownerReferences && !deletionTimestamp
  );
}

/** Where syncers leave their marks, a project answers only for what its own syncer applied. */
function answersFor({ config, graphs }: FolderProject, workload: Manifest, live: LiveGraphs): boolean {
  if (![config, ...graphs].some(({ namespace }) => namespace === workload.metadata.namespace)) return false;
  const marked = graphs
    .flatMap((graph) => findSequenceConfigMap(live.get(namespacedName(graph)) ?? [], graph) ?? [])
    .filter(findSyncOwner);
  return !findSyncOwner(workload) || marked.length === 0 || marked.some((own) => haveOneSyncOwner(own, workload));
}

/** Workers whose graph and ledger have both gone, and which their prune guard kept. Another folder's graph has its sequence ConfigMap. */
export function findOrphans(projects: readonly FolderProject[], live: LiveGraphs): GraphStatus[] {
  const known = new Set(projects.flatMap(({ graphs }) => graphs.map(namespacedName)));
  return [...live].flatMap(([key, objects]) => {
    const [namespace = '', name = ''] = key.split('/');
    if (known.has(key) || findSequenceConfigMap(objects, { namespace, name })) return [];
    const workloads = objects.filter(
      (object) => isRenderedWorker(object) && Number(fieldsOf(object.spec).replicas) > 0,
    );
    const project = projects.find((each) => workloads.some((workload) => answersFor(each, workload, live)));
    const details = workloads.map(
      (workload) => `${kindAndName(workload)} has ${fieldsOf(workload.spec).replicas} replicas`,
    );
    return project ? [{ path: project.path, namespace, name, ...ORPHANED, details }] : [];
  });
}
