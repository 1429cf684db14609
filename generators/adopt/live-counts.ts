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

/** The first step would otherwise take replicas away that the autoscaler has asked for. */
export function whyOutOfRange({ project, graph: { source } }: AdoptionInput): string | undefined {
  const { roles = {}, max = Infinity } = autoscaledOf(source, project.config) ?? {};
  const role = Object.keys(roles).find((name) => (source?.roles[name]?.replicas ?? 0) > max);
  return role && `${role} runs ${source?.roles[role]?.replicas} replicas, but autoscaling.max is ${max}: raise it`;
}
