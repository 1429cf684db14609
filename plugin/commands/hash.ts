import { namespacedName } from '../../generators/kube/object-name.js';
import { isRecorded, desiredGenerationId } from '../../generators/project/rollout.js';
import { loadProject, type LoadOptions } from '../folder/load-project.js';
import { print, sayWarnings } from '../system/terminal.js';
import { printJson } from '../yaml/print.js';

export function hash(path: string, options: LoadOptions & { readonly output: 'text' | 'json' }): void {
  const project = loadProject(path, options);
  const graphs = project.graphs.flatMap((graph) => {
    if (!graph.source) return [];
    const { name, namespace, target, fingerprint } = graph.source;
    return [
      { name, namespace, generation: desiredGenerationId(graph), fingerprint, target, recorded: isRecorded(graph) },
    ];
  });
  sayWarnings(project.warnings);
  if (options.output === 'json') print(printJson({ graphs }));
  else print(graphs.map((graph) => `${graph.generation}  ${namespacedName(graph)}\n`).join(''));
}
