import * as z from 'zod';
import type { Adoption } from '../../generators/adopt/adoption.js';
import { GRAPH_KIND, type Manifest } from '../../generators/kube/manifest.js';
import { findSyncOwner, haveOneSyncOwner, type SyncOwner } from '../../generators/syncer/owner.js';
import { unlessOutOfReach } from '../cluster/cluster-error.js';
import { APPLICATIONS, HELM_RELEASES, KUSTOMIZATIONS } from '../cluster/resources.js';
import type { AdoptionAccess } from './clusters.js';

const RESOURCES = {
  Application: APPLICATIONS,
  Kustomization: KUSTOMIZATIONS,
  HelmRelease: HELM_RELEASES,
};

const ArgoResource = z.object({
  kind: z.string(),
  namespace: z.string().optional(),
  name: z.string(),
  requiresPruning: z.boolean().default(false),
});

/** An Application, a Kustomization or a HelmRelease. */
const LiveSyncOwner = z.object({
  operation: z.unknown().optional(),
  spec: z.object({
    suspend: z.boolean().default(false),
    syncPolicy: z.object({ automated: z.object({ enabled: z.boolean().nullish() }).nullish() }).prefault({}),
  }),
  status: z
    .object({
      resources: z.array(ArgoResource).default([]),
      inventory: z.object({ entries: z.array(z.object({ id: z.string() })).default([]) }).prefault({}),
    })
    .prefault({}),
});

/** Undefined if it cannot be seen from here: Argo CD may run in another cluster. */
async function readSyncer(
  { cluster, hub = cluster, argocdNamespace }: AdoptionAccess,
  syncOwner: SyncOwner,
): Promise<z.infer<typeof LiveSyncOwner> | undefined> {
  const { kind, name, namespace = argocdNamespace } = syncOwner;
  const object = await (kind === 'Application' ? hub : cluster)
    .get(RESOURCES[kind], name, namespace)
    .catch(unlessOutOfReach);
  return object && LiveSyncOwner.parse(object);
}

/** Whether it applies commits by itself. Undefined if that cannot be told. */
export async function isSyncing(access: AdoptionAccess, syncOwner: SyncOwner): Promise<boolean | undefined> {
  const syncer = await readSyncer(access, syncOwner);
  if (!syncer) return undefined;
  const { automated } = syncer.spec.syncPolicy;
  if (syncOwner.kind !== 'Application') return !syncer.spec.suspend;
  return Boolean(syncer.operation) || (Boolean(automated) && automated?.enabled !== false);
}

async function lists(access: AdoptionAccess, syncOwner: SyncOwner, { metadata }: Manifest): Promise<boolean> {
  const status = (await readSyncer(access, syncOwner))?.status;
  const isWanted = ({ kind, namespace, name, requiresPruning }: z.infer<typeof ArgoResource>): boolean =>
    kind === GRAPH_KIND && namespace === metadata.namespace && name === metadata.name && !requiresPruning;
  const fluxId = `${metadata.namespace}_${metadata.name}_nvidia.com_${GRAPH_KIND}`;
  return Boolean(status?.resources.some(isWanted) || status?.inventory.entries.some(({ id }) => id === fluxId));
}

/** The syncer that would create the DGD again if it went now, and with it a second set of workers. */
export async function syncerWanting(
  access: AdoptionAccess,
  { live, ledger }: Adoption,
): Promise<SyncOwner | undefined> {
  const { dgd, sequenceConfigMap } = live;
  const syncOwner = dgd && findSyncOwner(dgd);
  if (!dgd || !syncOwner) return undefined;
  const recorded =
    z.object({ recorded: z.string() }).safeParse(sequenceConfigMap?.data).data?.recorded.split(',') ?? [];
  // On the operator target the anchor names a generation too, but never one that has workloads.
  const isSynced = ledger.generations.some(({ id }) => recorded.includes(id)) || ledger.generations.length === 0;
  if (!sequenceConfigMap || !isSynced) return syncOwner;
  return !haveOneSyncOwner(dgd, sequenceConfigMap) && (await lists(access, syncOwner, dgd)) ? syncOwner : undefined;
}
