import * as z from 'zod';
import { namespacedName, type Manifest, type ObjectName } from '../kube/manifest.js';
import { findArgoOwner, type SyncerReport } from './owner.js';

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
  metadata: z.object({
    name: z.string(),
    namespace: z.string(),
    annotations: z.record(z.string(), z.string()).optional(),
  }),
  spec: z
    .object({
      project: z.string().default('default'),
      syncPolicy: z.object({ automated: z.object({ enabled: z.boolean().nullish() }).nullish() }).nullish(),
    })
    .prefault({}),
  operation: z.unknown().optional(),
  status: z
    .object({
      sync: Revisions.extend({ status: z.string().optional() }).optional(),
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
  const refused = (operation?.syncResult?.resources ?? []).filter((result) => result.status === 'SyncFailed');
  const isFirstTry = operation?.phase === 'Running' && operation.retryCount === 0 && refused.length === 0;
  if (!operation || operation.phase === 'Succeeded' || isFirstTry) return errors;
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

export const REFRESH_ANNOTATION = 'argocd.argoproj.io/refresh';

/** The commits that Argo CD last compared with the cluster. */
export function comparedRevisions({ status: { sync } }: Application): string[] {
  return sync?.revision ? [sync.revision] : (sync?.revisions ?? []);
}

/** Why Argo CD does not apply what it has found, if it does not. */
export function applicationReport(application: Application): SyncerReport {
  const { metadata, spec, status, operation } = application;
  const name = `Application ${namespacedName(metadata)}`;
  const lines = applicationErrors(application);
  const automated = spec.syncPolicy?.automated;
  const isIdle = lines.length === 0 && !operation && status.sync?.status === 'OutOfSync';
  const isManual = !automated || automated.enabled === false;
  if (isIdle && isManual)
    lines.push('it is on manual sync, and each step needs a sync of its own: turn on automated sync');
  // A window is the project's, and leaves no mark on the Application.
  const isShut = isIdle && !isManual && hasNewerRevision(application);
  if (isShut)
    lines.push(`it has the commit and has started no sync, as when a sync window of project ${spec.project} is closed`);
  const sync = isIdle && isManual ? ['argocd', 'app', 'sync', namespacedName(metadata)] : undefined;
  return {
    details: lines.map((line) => `${name}: ${line}`),
    command: isShut ? ['argocd', 'proj', 'windows', 'list', spec.project] : sync,
  };
}
