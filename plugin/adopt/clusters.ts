import { InputError, type FieldPath } from '../../generators/base/diagnostics.js';
import { groupOf, type Fleet } from '../../generators/config/fleet-config.js';
import { connect, type Cluster, type ClusterAccess } from '../cluster/client.js';

export interface AdoptionAccess extends ClusterAccess {
  /** Where the syncer's own objects are, if not beside the graphs. */
  readonly hub?: Cluster;
}

/** Gives each folder, by its path from the top, the cluster of its group. A context is connected to once. */
export function clustersOfFolders(flags: {
  readonly context?: string;
  readonly argocdNamespace: string;
}): (fleet: Fleet | undefined, folder: string) => Promise<AdoptionAccess> {
  const clusters = new Map<string | undefined, Promise<Cluster>>();
  function clusterOf(context: string | undefined): Promise<Cluster> {
    const cluster = clusters.get(context) ?? connect({ context });
    clusters.set(context, cluster);
    return cluster;
  }
  function namedIn({ origin }: Fleet, path: FieldPath, context: string): Promise<Cluster> {
    return clusterOf(context).catch((error: unknown) => {
      if (!(error instanceof InputError)) throw error;
      throw new InputError({ origin, path, message: error.message.replace('choose one with --context', 'correct it') });
    });
  }
  return async (fleet, folder) => {
    const group = groupOf(fleet, folder);
    // The fault may be in the very group that this folder is meant to be in.
    if (fleet?.faults.length && !group) throw new InputError(fleet.faults);
    const cluster =
      fleet && group?.context
        ? await namedIn(fleet, ['groups', fleet.groups.indexOf(group), 'context'], group.context)
        : await clusterOf(flags.context);
    const hub = fleet?.syncerContext ? await namedIn(fleet, ['syncerContext'], fleet.syncerContext) : undefined;
    return { cluster, hub, argocdNamespace: flags.argocdNamespace };
  };
}
