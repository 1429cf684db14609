import { sum } from '../base/arithmetic.js';
import { fieldsOf, mapValues } from '../base/records.js';
import { SCALING_ADAPTER } from '../kube/kinds.js';
import { autoscaledOf, withCounts } from '../project/autoscaling.js';
import type { AdoptionInput } from './adoption.js';
import { hasBeenSynced } from './live-graph.js';
import { liveReplicas, roleOf } from './live-workload.js';

/** The source's count says nothing of a role that has an adapter, on the way in or on the way back. */
export function atLiveCounts(input: AdoptionInput): AdoptionInput {
  const { graph, live } = input;
  if (!graph.source?.scalable) return input;
  const isReturning = graph.source.target === 'operator';
  const counts = mapValues(graph.source.scalable, ({ adapter }, role) => {
    const workloads = live.workers.filter((workload) => roleOf(workload) === role);
    const found = live.objects.find(({ kind, metadata }) => kind === SCALING_ADAPTER.kind && metadata.name === adapter);
    const { spec, status } = found ?? { spec: {}, status: {} };
    // In Wavegate's hands the workloads may hold a surge, which an adapter's status never does.
    const noted = isReturning ? fieldsOf(spec).replicas : workloads.some(hasBeenSynced) && fieldsOf(status).replicas;
    if (typeof noted === 'number') return noted;
    return workloads.length > 0 ? sum(workloads, liveReplicas) : undefined;
  });
  return { ...input, graph: { ...graph, source: withCounts(graph.source, counts) } };
}

/** Whoever takes the graph would start by taking replicas away. `counted` is `found` at its live counts. */
export function whyReplicasWouldGo(found: AdoptionInput, { project, graph, live }: AdoptionInput): string | undefined {
  const { source } = graph;
  const isLeaving = source?.target === 'operator' && live.workers.some(hasBeenSynced);
  const max = autoscaledOf(source, project.config)?.max ?? Infinity;
  for (const role of Object.keys(source?.scalable ?? {})) {
    const [count = 0, written = 0] = [source, found.graph.source].map((each) => each?.roles[role]?.replicas);
    if (count > max) return `${role} runs ${count} replicas, but autoscaling.max is ${max}: raise it`;
    if (isLeaving && count > written)
      return `${role} runs ${count} replicas, but the operator would start it at the source's ${written}: set its replicas to ${count} until the operator has it`;
  }
  return undefined;
}
