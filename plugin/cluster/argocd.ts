import type { ObjectName } from '../../generators/kube/manifest.js';
import { REFRESH_ANNOTATION, type Application } from '../../generators/syncer/application.js';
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

/** A refresh that is running removes the request when it ends, unless the timestamp has changed meanwhile. */
export async function refreshApplication(cluster: Cluster, name: ObjectName): Promise<void> {
  const annotations = { [REFRESH_ANNOTATION]: 'normal', [`${REFRESH_ANNOTATION}-timestamp`]: new Date().toISOString() };
  await cluster.patch(APPLICATIONS, name, { metadata: { annotations } });
}
