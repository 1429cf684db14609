import type { Diagnostics } from '../../base/diagnostics.js';
import { sortedBy } from '../../base/records.js';
import { workersOf, type Component, type DynamoContainer, type Graph } from '../../graph/model.js';
import { dynamoNamespaceOf } from '../../graph/names.js';
import { matchesStrictly } from '../../graph/scopes.js';
import { usesKubernetesDiscovery } from '../context.js';

interface Registration {
  /** Where peers look, then the Dynamo namespace: sorted, all that a prefix matches lie together. */
  readonly key: string;
  readonly graph: Graph;
}

/** Kubernetes discovery stays within a namespace. etcd is shared by all of them. */
function registryOf({ settings }: Graph, { spec }: Component): string {
  return usesKubernetesDiscovery(spec) ? `${settings.namespace}/` : '/';
}

function scopeOf(graph: Graph, { spec }: Component, container: DynamoContainer, variable: string): string {
  const given = container.env?.[variable] ?? graph.settings.env?.[variable];
  return typeof given === 'string' ? given : dynamoNamespaceOf(graph.settings, spec);
}

function firstFrom(sorted: readonly Registration[], key: string): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((sorted[middle]?.key ?? key) < key) low = middle + 1;
    else high = middle;
  }
  return low;
}

function strangerUnder(prefix: string, graph: Graph, sorted: readonly Registration[]): Graph | undefined {
  for (let at = firstFrom(sorted, prefix); sorted[at]?.key.startsWith(prefix); at += 1) {
    if (sorted[at]?.graph !== graph) return sorted[at]?.graph;
  }
  return undefined;
}

export function warnOfSharedPrefixes(graphs: readonly Graph[], diagnostics: Diagnostics): void {
  const registrations = graphs.flatMap((graph) =>
    workersOf(graph).map((worker) => ({
      key: `${registryOf(graph, worker)}${scopeOf(graph, worker, worker.spec.main, 'DYN_NAMESPACE')}-`,
      graph,
    })),
  );
  const sorted = sortedBy(registrations, ({ key }) => key);
  for (const graph of graphs) {
    for (const component of graph.components) {
      const { type, main, frontendSidecar } = component.spec;
      const router = type === 'frontend' || type === 'epp' ? main : frontendSidecar;
      if (!router || matchesStrictly(component, router)) continue;
      const prefix = scopeOf(graph, component, router, 'DYN_NAMESPACE_PREFIX');
      const stranger = strangerUnder(registryOf(graph, component) + (prefix === 'dynamo' ? '' : prefix), graph, sorted);
      if (!stranger) continue;
      const reason =
        prefix === 'dynamo'
          ? 'the global Dynamo namespace matches every other'
          : `it matches every Dynamo namespace that starts with "${prefix}"`;
      diagnostics.warn({
        origin: graph.origin,
        path: ['metadata', 'name'],
        message: `${component.name} of ${graph.settings.name} would also discover the workers of ${stranger.settings.name}, since ${reason}: rename a graph, or move it to another namespace`,
      });
      break;
    }
  }
}
