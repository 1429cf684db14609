import { distinctBy } from '../../generators/base/records.js';
import { namespacedName } from '../../generators/kube/object-name.js';
import { findSequenceConfigMap } from '../../generators/rollout/observe.js';
import { orphanAmong } from '../../generators/rollout/orphans.js';
import type { Cluster } from '../cluster/client.js';
import { readEveryGraph, type LiveGraphs } from '../cluster/live-graphs.js';
import { nextCommand, type Whereabouts } from '../reports/next-command.js';
import { statusLine } from '../reports/status-text.js';
import { sayOnce } from '../system/terminal.js';
import type { Folder } from './folders.js';
import type { GraphStatus } from './graph-status.js';

function namespacesOf({ project }: Folder): string[] {
  return [project.config.namespace, ...project.graphs.map(({ namespace }) => namespace)];
}

export function orphanStatuses(folders: readonly Folder[], live: LiveGraphs): GraphStatus[] {
  const known = new Set(folders.flatMap(({ project }) => project.graphs.map(namespacedName)));
  const unknown = [...live].filter(([key]) => !known.has(key));
  const statuses = (unknown.length === 0 ? [] : folders).flatMap((folder) => {
    const sequenceConfigMaps = folder.project.graphs.flatMap(
      (graph) => findSequenceConfigMap(live.get(namespacedName(graph)) ?? [], graph) ?? [],
    );
    const orphans = unknown.flatMap(([key, objects]) => {
      const [namespace = '', name = ''] = key.split('/');
      return namespacesOf(folder).includes(namespace)
        ? orphanAmong({ namespace, name }, objects, sequenceConfigMaps)
        : [];
    });
    return orphans.map(({ workloads, ...graph }): GraphStatus => ({
      path: folder.path,
      ...graph,
      generation: null,
      sequence: 0,
      phase: 'settle',
      roles: [],
      state: 'stalled',
      reason: 'Orphaned',
      message: 'Its workers still hold their GPUs, but its DGD and its ledger are gone, so nothing drains them.',
      details: workloads,
    }));
  });
  return distinctBy(statuses, namespacedName);
}

export async function readOrphans(cluster: Cluster, folders: readonly Folder[]): Promise<GraphStatus[]> {
  return orphanStatuses(folders, await readEveryGraph(cluster, folders.flatMap(namespacesOf)));
}

export function warnOfOrphans(orphans: readonly GraphStatus[], whereabouts: Whereabouts): void {
  for (const orphan of orphans) {
    sayOnce(`warning: ${statusLine(orphan)} To drain them: ${nextCommand(orphan, orphan.path, whereabouts)}`);
  }
}
