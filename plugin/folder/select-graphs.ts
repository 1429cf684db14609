import { InputError } from '../../generators/base/diagnostics.js';
import { namespacedName, type ObjectName } from '../../generators/kube/manifest.js';
import type { ProjectGraph } from '../../generators/project/project.js';
import type { LoadedProject } from './load-project.js';

export interface FolderGraph {
  readonly project: LoadedProject;
  readonly graph: ProjectGraph;
}

export function isNamed(graph: ObjectName, name: string): boolean {
  return name === graph.name || name === namespacedName(graph);
}

export function noSuchGraph(name: string, graphs: readonly ObjectName[], isRecursive = false): InputError {
  const names = [...new Set(graphs.map(namespacedName))].join(', ');
  return new InputError(
    `--graph ${name}: no such graph; ${isRecursive ? 'these folders have' : 'this folder has'} ${names}`,
  );
}

/** The graphs that `--graph` names, or all without it. */
export function selectGraphs(
  graphs: readonly ProjectGraph[],
  names: readonly string[] | undefined,
): readonly ProjectGraph[] {
  const unknown = names?.find((name) => !graphs.some((graph) => isNamed(graph, name)));
  if (unknown !== undefined) throw noSuchGraph(unknown, graphs);
  return names ? graphs.filter((graph) => names.some((name) => isNamed(graph, name))) : graphs;
}
