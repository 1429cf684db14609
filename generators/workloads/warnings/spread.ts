import * as z from 'zod';
import type { Report } from '../../base/diagnostics.js';
import { isFields } from '../../base/records.js';
import type { Component, GraphSettings } from '../../graph/model.js';
import { SAMPLE_ID } from '../../graph/names.js';
import { TextList } from '../../graph/pod-schema.js';
import { SELECTOR_LABEL, WORKER_HASH_LABEL } from '../../kube/keys.js';
import { LabelSelector, selects } from '../../kube/label-selector.js';
import { podLabelsOf } from '../context.js';

const Term = z.object({ matchLabelKeys: TextList, labelSelector: LabelSelector });

/** The labels whose value differs between two generations of a component's pods. */
function generationLabelsOf({ spec }: Component, { target }: GraphSettings): string[] {
  if (target === 'grove')
    return [WORKER_HASH_LABEL, SELECTOR_LABEL, 'app.kubernetes.io/part-of', 'grove.io/podgang', 'grove.io/podclique'];
  if (!spec.nodeCount) return [WORKER_HASH_LABEL, SELECTOR_LABEL, 'pod-template-hash'];
  return [
    WORKER_HASH_LABEL,
    ...['name', 'group-key', 'template-revision-hash'].map((key) => `leaderworkerset.sigs.k8s.io/${key}`),
  ];
}

/** A rule that sees old pods leaves new ones skewed once those are gone, or Pending while they are there. */
export function warnOfSpread(worker: Component, graph: GraphSettings, report: Report): void {
  const { topologySpreadConstraints = [], affinity } = worker.spec.pod ?? {};
  const required = 'requiredDuringSchedulingIgnoredDuringExecution';
  const antiAffinity = isFields(affinity?.podAntiAffinity) ? [affinity.podAntiAffinity[required] ?? []].flat() : [];
  const terms = [
    ...topologySpreadConstraints.map((term, at) => ({ term, path: ['topologySpreadConstraints', at] })),
    ...antiAffinity.map((term, at) => ({ term, path: ['affinity', 'podAntiAffinity', required, at] })),
  ];
  for (const { term, path } of terms) {
    const { data } = Term.safeParse(term);
    if (!data || generationLabelsOf(worker, graph).some((key) => data.matchLabelKeys?.includes(key))) continue;
    if (!selects(data.labelSelector, podLabelsOf({ ...worker, graph, id: SAMPLE_ID, deadlineSeconds: 0 }))) continue;
    report.warn(
      [...worker.declared.podPath, ...path],
      `counts the pods of both generations during a rollout: add matchLabelKeys: [${WORKER_HASH_LABEL}]`,
    );
  }
}
