import type { ObjectName } from '../../generators/kube/object-name.js';
import { Application } from '../../generators/syncer/application.js';
import { hasStatus, type Cluster } from './client.js';
import { APPLICATIONS } from './resources.js';

export async function readApplication(
  cluster: Cluster,
  { namespace, name }: ObjectName,
): Promise<Application | undefined> {
  const object = await cluster.get(APPLICATIONS, name, namespace);
  return object && Application.parse(object);
}

/** Does what Argo CD's own "terminate" does, if that same operation is still running. True if it was. */
export async function endOperation(cluster: Cluster, { metadata, status }: Application): Promise<boolean> {
  const patch = [
    { op: 'test', path: '/status/operationState/phase', value: 'Running' },
    { op: 'test', path: '/status/operationState/startedAt', value: status.operationState?.startedAt },
    { op: 'replace', path: '/status/operationState/phase', value: 'Terminating' },
  ];
  try {
    await cluster.patch(APPLICATIONS, metadata.name, metadata.namespace, patch, 'json');
    return true;
  } catch (error) {
    if (!hasStatus(error, 409, 422)) throw error;
    return false;
  }
}

export async function refreshApplication(cluster: Cluster, { namespace, name }: ObjectName): Promise<void> {
  await cluster.patch(APPLICATIONS, name, namespace, {
    metadata: { annotations: { 'argocd.argoproj.io/refresh': 'normal' } },
  });
}
