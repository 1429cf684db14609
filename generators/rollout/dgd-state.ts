import * as z from 'zod';
import { GENERATION_ANNOTATION } from '../kube/keys.js';
import { GRAPH_KIND, namespacedName } from '../kube/manifest.js';
import { desiredGenerationId } from '../project/desired-generation.js';
import type { GraphAssessment } from './assess-graph.js';
import type { ClusterView } from './cluster-view.js';

export type DgdReason = 'DgdMissing' | 'DgdPending' | 'DgdFailed' | 'DgdUnreadable';

const MAX_MESSAGE_LENGTH = 300;

const LiveDgd = z.object({
  metadata: z.object({ generation: z.number().default(0), deletionTimestamp: z.string().optional() }),
  status: z
    .object({
      state: z.string().optional(),
      observedGeneration: z.number().optional(),
      rollingUpdate: z.object({ phase: z.string().optional() }).optional(),
      conditions: z
        .array(z.object({ type: z.string(), status: z.string(), message: z.string().optional() }))
        .default([]),
    })
    .prefault({}),
});

/** Why a graph on the `operator` target is not done, in the words of its DGD. */
export function dgdBlocker(
  { graph, objects }: GraphAssessment,
  view: ClusterView,
): { reason: DgdReason; message: string } | undefined {
  if (graph.source?.target !== 'operator') return undefined;
  const unreadable = view.unreadable?.get(namespacedName(graph));
  const dgd = objects.find(({ kind }) => kind === GRAPH_KIND);
  if (!dgd && !unreadable)
    return {
      reason: 'DgdMissing',
      message: "Its DGD is not in the cluster: look for a sync error, and for Dynamo's CRDs.",
    };
  const { data } = LiveDgd.safeParse(dgd);
  if (!data)
    return {
      reason: 'DgdUnreadable',
      message: `Its DGD cannot be read: ${unreadable ?? 'its status is of an unknown form'}.`,
    };
  const { state, observedGeneration = Infinity, rollingUpdate, conditions } = data.status;
  const pending = (why: string): { reason: DgdReason; message: string } => ({
    reason: 'DgdPending',
    message: `${why}.`,
  });
  const synced = dgd?.metadata.annotations?.[GENERATION_ANNOTATION];
  if (data.metadata.deletionTimestamp) return pending('Its DGD is being deleted');
  if (synced !== undefined && synced !== desiredGenerationId(graph))
    return pending('The syncer has yet to apply its DGD');
  if (state === undefined || observedGeneration < data.metadata.generation)
    return pending("Dynamo's operator has yet to act on its DGD");
  const unready = conditions.find(({ type, status }) => type === 'Ready' && status !== 'True');
  const says = unready?.message ? `: ${JSON.stringify(unready.message.slice(0, MAX_MESSAGE_LENGTH))}` : '';
  if (state === 'failed' || rollingUpdate?.phase === 'Failed')
    return { reason: 'DgdFailed', message: `Dynamo's operator reports that its DGD has failed${says}.` };
  if (['Pending', 'InProgress'].includes(rollingUpdate?.phase ?? ''))
    return pending(`Dynamo's operator is rolling it${says}`);
  return state === 'successful' && !unready ? undefined : pending(`Its DGD is not ready${says}`);
}
