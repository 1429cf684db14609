import * as z from 'zod';
import { Condition } from '../kube/conditions.js';
import { namespacedName, type ObjectName } from '../kube/manifest.js';
import type { SyncerReport } from './owner.js';

/** A Kustomization or a GitRepository. */
export const FluxObject = z.object({
  metadata: z.object({ name: z.string(), namespace: z.string() }),
  spec: z.object({
    suspend: z.boolean().default(false),
    wait: z.boolean().default(false),
    sourceRef: z.object({ kind: z.string(), name: z.string(), namespace: z.string().optional() }).optional(),
  }),
  status: z
    .object({ conditions: z.array(Condition).default([]), artifact: z.object({ revision: z.string() }).optional() })
    .prefault({}),
});
export type FluxObject = z.infer<typeof FluxObject>;

export function findGitRepositoryName({ metadata, spec: { sourceRef } }: FluxObject): ObjectName | undefined {
  if (sourceRef?.kind !== 'GitRepository') return undefined;
  return { name: sourceRef.name, namespace: sourceRef.namespace ?? metadata.namespace };
}

/** The commit of a GitRepository's artifact, whose revision reads `main@sha1:COMMIT`. */
export function fetchedRevisions({ status }: FluxObject): string[] {
  return status.artifact?.revision.split(':').slice(-1) ?? [];
}

function trouble({ spec, status }: FluxObject): string | undefined {
  if (spec.suspend) return 'it is suspended';
  const unready = status.conditions.find(({ type, status }) => type === 'Ready' && status === 'False');
  if (unready) return unready.message ?? unready.reason ?? 'it is not ready';
  const check = status.conditions.find(
    ({ type, message }) => type === 'Reconciling' && /health check/i.test(message ?? ''),
  );
  return (
    check &&
    `${check.message}. No later step is applied until that ends, unless the controller's CancelHealthCheckOnNewRevision gate is on`
  );
}

/** A Kustomization stays Ready at its last revision, whatever becomes of its source. */
export function fluxReport(kustomization: FluxObject, repository: FluxObject | undefined): SyncerReport {
  const parts = [
    { kind: 'GitRepository', noun: ['source', 'git'], object: repository },
    { kind: 'Kustomization', noun: ['kustomization'], object: kustomization },
  ].flatMap(({ object, ...part }) => (object && trouble(object) ? [{ ...part, object }] : []));
  const commands = parts.map(({ noun, object: { spec, metadata } }) => {
    return ['flux', spec.suspend ? 'resume' : 'get', ...noun, metadata.name, '-n', metadata.namespace];
  });
  return {
    details: parts.map(({ kind, object }) => `${kind} ${namespacedName(object.metadata)}: ${trouble(object)}`),
    command: commands[0],
  };
}
