import type { ObjectName } from '../../generators/kube/manifest.js';
import { findGitRepositoryName, FluxObject } from '../../generators/syncer/flux.js';
import { messageOf, sayOnce } from '../system/terminal.js';
import { hasStatus, type Cluster } from './client.js';
import { GIT_REPOSITORIES, KUSTOMIZATIONS } from './resources.js';

export function warnUnreadableFlux(error: unknown): undefined {
  if (!hasStatus(error, 403)) throw error;
  sayOnce(
    `warning: what Flux says of a step cannot be seen, until \`wavegate install\` is applied again: ${messageOf(error)}`,
  );
  return undefined;
}

/** Asks for a fetch. A new revision of its source then starts the Kustomization. */
export async function refreshKustomization(cluster: Cluster, { namespace, name }: ObjectName): Promise<void> {
  const kustomization = await cluster.get(KUSTOMIZATIONS, name, namespace);
  const source = kustomization && findGitRepositoryName(FluxObject.parse(kustomization));
  const annotations = { 'reconcile.fluxcd.io/requestedAt': new Date().toISOString() };
  if (source) await cluster.patch(GIT_REPOSITORIES, source, { metadata: { annotations } });
}
