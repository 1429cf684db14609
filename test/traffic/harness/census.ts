import { COMPONENT } from '../../e2e/harness/kinds.js';
import { imageTagOf, isTerminating } from '../../e2e/harness/pods.js';
import type { Stage } from '../../e2e/harness/stage.js';

const roleOf = (pod) => pod.metadata.labels[COMPONENT];

/** How many pods of each role have this image now, leaving out those that are stopping. */
export function countsOf(stage: Stage, image) {
  const counts = {};
  for (const pod of stage.pods({ image }))
    if (!isTerminating(pod)) counts[roleOf(pod)] = (counts[roleOf(pod)] ?? 0) + 1;
  return counts;
}

/** The most pods of each role that have had this image at once. */
export function peaksOf(stage: Stage, image) {
  const [counts, peaks] = [{}, {}];
  for (const { object, previous } of stage.events) {
    const pod = object ?? previous;
    if (pod.kind !== 'Pod' || imageTagOf(pod) !== image) continue;
    counts[roleOf(pod)] = (counts[roleOf(pod)] ?? 0) + Number(Boolean(object)) - Number(Boolean(previous));
    peaks[roleOf(pod)] = Math.max(peaks[roleOf(pod)] ?? 0, counts[roleOf(pod)]);
  }
  return peaks;
}
