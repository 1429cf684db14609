import { needsOf } from '../graph/needs.js';
import { GRAPH_LABEL, STANDS_FOR_ANNOTATION, WORKER_HASH_LABEL } from '../kube/keys.js';
import { annotated, byIdentity, identityOf, kindAndName, type Manifest } from '../kube/manifest.js';
import { templateDigestOf } from '../project/adopted-objects.js';
import type { CompiledGraph } from '../project/compiled-graph.js';
import { findSyncOwner, haveOneSyncOwner } from '../syncer/owner.js';
import { isProgressConfigMap } from '../syncer/progress.js';
import { frozenForm } from './freeze-live.js';
import { isDcd, isOwnedBy, metadataOf, wasRenderedByWavegate, type LiveGraph } from './live-graph.js';
import { envOf } from './live-workload.js';

/** The operator's frontends, each marked with the rendering that its pod template stands in for. */
export function adoptedFrontends(live: LiveGraph, running: CompiledGraph | undefined): Manifest[] {
  const rendered = byIdentity(running?.shared());
  return live.frontends.flatMap((frontend) => {
    const counterpart = rendered.get(identityOf(frontend));
    if (!counterpart || isDcd(frontend) || wasRenderedByWavegate(frontend)) {
      return frontend.metadata.annotations?.[STANDS_FOR_ANNOTATION] ? [frozenForm(frontend)] : [];
    }
    // One from before prefix discovery would find no later generation, so it is kept only as long as these workers.
    const prefix = 'DYN_NAMESPACE_PREFIX';
    const findsLaterWorkers = envOf(frontend).get(prefix) === envOf(counterpart).get(prefix);
    const digest = templateDigestOf(counterpart, findsLaterWorkers ? undefined : running?.fingerprint);
    return [annotated(frozenForm(frontend), { [STANDS_FOR_ANNOTATION]: digest })];
  });
}

/** Whether the object came from the same Application or Kustomization as the graph, and would be pruned by it. */
export function isTrackedWith(object: Manifest, { sequenceConfigMap, dgd }: LiveGraph): boolean {
  return findSyncOwner(object) !== undefined && haveOneSyncOwner(object, sequenceConfigMap ?? dgd);
}

/** `Kind/name` of all that the graph's pods need. */
export function liveNeedsOf({ workers, frontends }: LiveGraph): Set<string> {
  return new Set([...workers, ...frontends].flatMap(needsOf));
}

/** What a ledger may have to keep beside the generations, if the source no longer has it. No Secret is ever read. */
export function sharedCandidatesOf(live: LiveGraph): Manifest[] {
  const needs = liveNeedsOf(live);
  const isOfGraph = (object: Manifest): boolean => {
    const { labels = {} } = object.metadata;
    const isOwn = wasRenderedByWavegate(object) && metadataOf(object).ownerReferences.length === 0;
    return isOwn && labels[GRAPH_LABEL] === live.name && !labels[WORKER_HASH_LABEL] && !live.workers.includes(object);
  };
  // Such as the script that a multinode worker waits for its leader with. A claim is never put in line for pruning.
  const isOperatorsScript = (object: Manifest): boolean =>
    object.kind === 'ConfigMap' &&
    (isOwnedBy(object, live.dgd ? [live.dgd] : []) || object.metadata.name === `${live.name}-wait-leader-script`);
  const isNeeded = (object: Manifest): boolean =>
    needs.has(kindAndName(object)) && (isTrackedWith(object, live) || isOperatorsScript(object));
  return live.objects
    .filter((object) => !isProgressConfigMap(object))
    .filter(
      (object) => object !== live.sequenceConfigMap && object !== live.dgd && (isOfGraph(object) || isNeeded(object)),
    )
    .map(frozenForm);
}
