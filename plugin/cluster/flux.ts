import * as z from 'zod';
import { Condition } from '../../generators/kube/conditions.js';
import type { ObjectName } from '../../generators/kube/manifest.js';
import type { Cluster } from './client.js';
import { GIT_REPOSITORIES, KUSTOMIZATIONS } from './resources.js';

const Kustomization = z.object({
  spec: z.object({
    suspend: z.boolean().default(false),
    sourceRef: z.object({ kind: z.string(), name: z.string(), namespace: z.string().optional() }),
  }),
  status: z.object({ conditions: z.array(Condition).default([]) }).prefault({}),
});

async function readKustomization(
  cluster: Cluster,
  { namespace, name }: ObjectName,
): Promise<z.infer<typeof Kustomization> | undefined> {
  const object = await cluster.get(KUSTOMIZATIONS, name, namespace);
  return object && Kustomization.parse(object);
}

/** Asks for a fetch. A new revision of its source then starts the Kustomization. */
export async function refreshKustomization(cluster: Cluster, kustomization: ObjectName): Promise<void> {
  const source = (await readKustomization(cluster, kustomization))?.spec.sourceRef;
  if (source?.kind !== 'GitRepository') return;
  const annotations = { 'reconcile.fluxcd.io/requestedAt': new Date().toISOString() };
  await cluster.patch(GIT_REPOSITORIES, { ...kustomization, ...source }, { metadata: { annotations } });
}

/** What Flux says is wrong. */
export async function kustomizationErrors(cluster: Cluster, kustomization: ObjectName): Promise<string[]> {
  const found = await readKustomization(cluster, kustomization);
  if (found?.spec.suspend) return ['it is suspended'];
  const unready = found?.status.conditions.find(({ type, status }) => type === 'Ready' && status === 'False');
  return unready ? [unready.message ?? unready.reason ?? 'it is not ready'] : [];
}
