import { randomBytes } from 'node:crypto';
import type { Manifest } from '../../generators/kube/manifest.js';
import type { Cluster } from './client.js';
import { EVENTS } from './resources.js';

const MAX_MESSAGE_LENGTH = 1000;

/** Records a Kubernetes Event, where `kubectl describe` and Argo CD's UI show it on the object. */
export async function recordEvent(
  cluster: Cluster,
  { apiVersion, kind, metadata }: Manifest,
  event: { type: 'Normal' | 'Warning'; reason: string; message: string },
): Promise<void> {
  const { name, namespace, uid } = metadata;
  const now = new Date().toISOString();
  await cluster.create(EVENTS, {
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { name: `${name}.${randomBytes(8).toString('hex')}`, namespace },
    involvedObject: { apiVersion, kind, name, namespace, uid },
    source: { component: 'wavegate' },
    ...event,
    message: event.message.slice(0, MAX_MESSAGE_LENGTH),
    firstTimestamp: now,
    lastTimestamp: now,
    count: 1,
  });
}
