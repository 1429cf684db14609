import type { Report } from '../base/diagnostics.js';
import { isWorker, type DeclaredGraph } from './model.js';
import { Framework } from './shared-schema.js';

function frameworksRunBy(commandLine: string): Framework[] {
  return commandLine.split(/[|&;]/).flatMap((command) => {
    const python = command.search(/python[\d.]*\s/);
    const module = python < 0 ? undefined : /\s-m[\s\\]+dynamo\.(\w+)/.exec(command.slice(python))?.[1];
    return Framework.options.filter((framework) => framework === module);
  });
}

/** The declared backend, else the one that the workers' commands run. */
export function detectFramework(graph: DeclaredGraph, report: Report): Framework | undefined {
  let framework = graph.backendFramework;
  let reason = 'spec.backendFramework is';
  for (const { name, main, mainPath } of graph.components
    .filter(isWorker)
    .flatMap((each) => [each, each.follower ?? []].flat())) {
    for (const found of new Set(frameworksRunBy([...(main.command ?? []), ...(main.args ?? [])].join(' ')))) {
      if (framework === undefined) [framework, reason] = [found, `${name} runs`];
      if (found !== framework)
        report.error(mainPath, `runs ${found}, but ${reason} ${framework}: a graph has one backend`);
    }
  }
  return framework;
}
