import { isWorker, type DeclaredGraph } from './model.js';
import type { Report } from './report.js';
import { Backend } from './shared-schema.js';

function backendsRunBy(commandLine: string): Backend[] {
  return commandLine.split(/[|&;]/).flatMap((command) => {
    const python = command.search(/python[\d.]*\s/);
    const module = python < 0 ? undefined : /\s-m[\s\\]+dynamo\.(\w+)/.exec(command.slice(python))?.[1];
    return Backend.options.filter((backend) => backend === module);
  });
}

/** The declared backend, else the one that the workers' commands run. */
export function backendOf(graph: DeclaredGraph, report: Report): Backend | undefined {
  let backend = graph.backendFramework;
  let reason = 'spec.backendFramework is';
  for (const { name, main, mainPath } of graph.components.filter(isWorker)) {
    for (const found of new Set(backendsRunBy([...(main.command ?? []), ...(main.args ?? [])].join(' ')))) {
      if (backend === undefined) [backend, reason] = [found, `${name} runs`];
      if (found !== backend) report.error(mainPath, `runs ${found}, but ${reason} ${backend}: a graph has one backend`);
    }
  }
  return backend;
}
