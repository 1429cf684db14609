import * as z from 'zod';
import { namespacedName, type Manifest, type ObjectName } from '../kube/manifest.js';
import { findArgoOwner } from './owner.js';

const Revisions = z.object({ revision: z.string().optional(), revisions: z.array(z.string()).optional() });
const ResourceResult = z.object({
  kind: z.string(),
  namespace: z.string().optional(),
  name: z.string(),
  status: z.string().optional(),
  hookPhase: z.string().optional(),
  message: z.string().optional(),
});

export const Application = z.object({
  metadata: z.object({ name: z.string(), namespace: z.string() }),
  operation: z.unknown().optional(),
  status: z
    .object({
      sync: Revisions.optional(),
      conditions: z.array(z.object({ type: z.string(), message: z.string() })).default([]),
      operationState: z
        .object({
          phase: z.string(),
          message: z.string().optional(),
          startedAt: z.string().optional(),
          retryCount: z.number().default(0),
          syncResult: Revisions.extend({ resources: z.array(ResourceResult).default([]) }).optional(),
        })
        .optional(),
    })
    .prefault({}),
});
export type Application = z.infer<typeof Application>;

/** The Application that applied an object, from Argo CD's tracking marks. */
export function findApplicationName(object: Manifest, argoNamespace: string): ObjectName | undefined {
  const syncOwner = findArgoOwner(object);
  return syncOwner && { namespace: syncOwner.namespace ?? argoNamespace, name: syncOwner.name };
}

function revisionOf(revisions: z.infer<typeof Revisions> | undefined): string | undefined {
  return revisions?.revision || revisions?.revisions?.join();
}

function hasNewerRevision({ status }: Application): boolean {
  const [compared, synced] = [revisionOf(status.sync), revisionOf(status.operationState?.syncResult)];
  return compared !== undefined && synced !== undefined && compared !== synced;
}

/** Whether the running operation waits for this workload's health, or has failed on it and will retry. */
export function awaits({ status }: Application, workload: Manifest): boolean {
  if (status.operationState?.phase !== 'Running') return false;
  return (status.operationState.syncResult?.resources ?? []).some(
    ({ kind, namespace, name, hookPhase }) =>
      kind === workload.kind &&
      name === workload.metadata.name &&
      namespace === workload.metadata.namespace &&
      (hookPhase === 'Running' || hookPhase === 'Failed'),
  );
}

/** Argo CD retries a failed sync on the same revision, for minutes or for ever, while the fix waits in a newer one. */
export function retriesStaleRevision(application: Application): boolean {
  const operation = application.status.operationState;
  return operation?.phase === 'Running' && operation.retryCount > 0 && hasNewerRevision(application);
}

/** The last sync failed or was ended, and Argo CD will not try that revision again. */
export function hasGivenUp(application: Application): boolean {
  const phase = application.status.operationState?.phase;
  return (phase === 'Failed' || phase === 'Error') && !application.operation && !hasNewerRevision(application);
}

/** What Argo CD says is wrong. */
export function applicationErrors({ status }: Application): string[] {
  const operation = status.operationState;
  const errors = status.conditions.filter(({ type }) => type.endsWith('Error')).map(({ message }) => message);
  if (!operation || operation.phase === 'Succeeded') return errors;
  const refused = (operation.syncResult?.resources ?? []).filter((result) => result.status === 'SyncFailed');
  return [
    ...errors,
    `its sync is ${operation.phase}${operation.message ? `: ${operation.message}` : ''}`,
    ...refused.map(({ kind, name, message }) => `${kind} ${name}: ${message ?? 'not applied'}`),
  ];
}

/** Tells one sync of an Application from the next. */
export function operationId({ metadata, status }: Application): string {
  return `${namespacedName(metadata)}@${status.operationState?.startedAt}`;
}
