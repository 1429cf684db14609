import { InputError } from '../../generators/base/diagnostics.js';
import { namespacedName } from '../../generators/kube/manifest.js';
import type { ProjectGraph } from '../../generators/project/project.js';

/** The graphs that `--graph` names, or all without it. */
export function selectGraphs(
  graphs: readonly ProjectGraph[],
  names: readonly string[] | undefined,
): readonly ProjectGraph[] {
  const isNamed = (graph: ProjectGraph, name: string): boolean => name === graph.name || name === namespacedName(graph);
  const unknown = names?.find((name) => !graphs.some((graph) => isNamed(graph, name)));
  if (unknown !== undefined) {
    throw new InputError(`--graph ${unknown}: no such graph; this folder has ${graphs.map(namespacedName).join(', ')}`);
  }
  return names ? graphs.filter((graph) => names.some((name) => isNamed(graph, name))) : graphs;
}
