import type { ObjectName } from '../../generators/kube/manifest.js';
import type { Application } from '../../generators/syncer/application.js';
import { messageOf, sayOnce } from '../system/terminal.js';
import { hasStatus, type Cluster } from './client.js';
import { APPLICATIONS } from './resources.js';

/** The promises do not rest on the Application, so an account that may not read it still takes steps. */
export function warnUnreadableApplication(error: unknown): undefined {
  if (!hasStatus(error, 403)) throw error;
  sayOnce(`warning: a sync that a wave holds cannot be seen or ended: ${messageOf(error)}`);
  return undefined;
}

/** Does what Argo CD's own "terminate" does, if that same operation is still running. True if it was. */
export async function endOperation(cluster: Cluster, { metadata, status }: Application): Promise<boolean> {
  const patch = [
    { op: 'test', path: '/status/operationState/phase', value: 'Running' },
    { op: 'test', path: '/status/operationState/startedAt', value: status.operationState?.startedAt },
    { op: 'replace', path: '/status/operationState/phase', value: 'Terminating' },
  ];
  try {
    await cluster.patch(APPLICATIONS, metadata, patch);
    return true;
  } catch (error) {
    if (!hasStatus(error, 409, 422)) throw error;
    return false;
  }
}

export async function refreshApplication(cluster: Cluster, name: ObjectName): Promise<void> {
  await cluster.patch(APPLICATIONS, name, { metadata: { annotations: { 'argocd.argoproj.io/refresh': 'normal' } } });
}
