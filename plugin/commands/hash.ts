import type { Command } from 'commander';
import { namespacedName } from '../../generators/kube/manifest.js';
import { desiredGenerationId, isRecorded } from '../../generators/project/desired-generation.js';
import { loadProject, type LoadOptions } from '../folder/load-project.js';
import { print, sayWarnings } from '../system/terminal.js';
import { printJson } from '../yaml/print.js';
import { outputOption, sourceCommand } from './options.js';

function hash(path: string, options: LoadOptions & { readonly output: 'text' | 'json' }): void {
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

export function define(program: Command): void {
  sourceCommand(program, 'hash', "print each graph's generation id")
    .addOption(outputOption('text', 'json'))
    .action(hash);
}
