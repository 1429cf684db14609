import { fieldsOf, withoutUndefined } from '../base/records.js';
import { RENDERED_REPLICAS_ANNOTATION, SERVER_SIDE_APPLY, SYNC_OPTIONS_ANNOTATION } from '../kube/keys.js';
import { DEPLOYMENT } from '../kube/kinds.js';
import { annotated, listIn, type Manifest } from '../kube/manifest.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Autoscaler } from '../workloads/autoscalers.js';
import type { CompiledGraph } from './compiled-graph.js';

/** By Deployment: the count that is still rendered, or null once that is left to its autoscaler. */
export type FrontendCounts = Readonly<Record<string, number | null>>;

/** A client-side apply would reset the count that it once applied, whoever has set it since. */

function withCount(deployment: Manifest, replicas: number | null): Manifest {
  const options = [...new Set([...listIn(deployment, SYNC_OPTIONS_ANNOTATION), SERVER_SIDE_APPLY])].join(',');
  const marked = annotated(deployment, { [SYNC_OPTIONS_ANNOTATION]: options });
  const annotations = { ...marked.metadata.annotations, [RENDERED_REPLICAS_ANNOTATION]: replicas?.toString() };
  return withoutUndefined({
    ...marked,
    metadata: { ...marked.metadata, annotations },
    spec: { ...fieldsOf(deployment.spec), replicas: replicas ?? undefined },
  }) as Manifest;
}

export function withFrontendCounts(source: CompiledGraph, frontendCounts: FrontendCounts): CompiledGraph {
  const recount = (object: Manifest): Manifest => {
    const count = object.kind === DEPLOYMENT.kind ? frontendCounts[object.metadata.name] : undefined;
    return count === undefined ? object : withCount(object, count);
  };
  return { ...source, frontendCounts, shared: () => source.shared().map(recount) };
}

/** Dropping the field resets a running Deployment to 1, so a recorded count stays until `advance` sees that it may go. */
export function freeingFrontends(
  source: CompiledGraph,
  ledger: Ledger | undefined,
  autoscalers: readonly Autoscaler[],
): CompiledGraph {
  const aims = autoscalers.filter(
    ({ target }) => target.kind === DEPLOYMENT.kind && target.namespace === source.namespace,
  );
  if (aims.length === 0) return source;
  const isAimedAt = ({ kind, metadata }: Manifest): boolean =>
    kind === DEPLOYMENT.kind && aims.some(({ target }) => target.name === metadata.name);
  const counts = source
    .shared()
    .filter(isAimedAt)
    .map(({ metadata: { name } }): [string, number | null] => {
      const recorded = ledger?.shared.find((object) => isAimedAt(object) && object.metadata.name === name);
      const { replicas } = fieldsOf(recorded?.spec);
      return [name, typeof replicas === 'number' ? replicas : null];
    });
  return counts.length > 0 ? withFrontendCounts(source, Object.fromEntries(counts)) : source;
}
