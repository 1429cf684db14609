import type { Command } from 'commander';
import { InputError } from '../../generators/base/diagnostics.js';
import { planGraph, refusalFaults } from '../../generators/plan/plan-graph.js';
import { withSecretsHidden } from '../../generators/preview/secrets.js';
import { renderProject } from '../../generators/render/render-project.js';
import { loadProject, type LoadOptions } from '../folder/load-project.js';
import { lostLedgers } from '../git/lost-ledgers.js';
import { weighAbsences } from '../git/work-tree.js';
import { planJson } from '../reports/plan-json.js';
import { planText } from '../reports/plan-text.js';
import { print, say, sayWarnings, withoutControls } from '../system/terminal.js';
import { printJson } from '../yaml/print.js';
import { outputOption, sourceCommand } from './options.js';

async function plan(path: string, options: LoadOptions & { readonly output: 'text' | 'json' }): Promise<void> {
  const project = await weighAbsences(loadProject(path, options));
  // A plan for a folder that the syncer cannot render would never start.
  const rendered = renderProject(project);
  const plans = project.graphs.map((graph) => planGraph(project, graph));
  const graphs = withSecretsHidden(plans, project, rendered);
  const refusals = project.graphs.flatMap((graph, at) => refusalFaults(graph, graphs[at]?.refusal));
  refusals.push(...(await lostLedgers(project)));
  if (refusals.length > 0) throw new InputError(refusals);
  sayWarnings(project.warnings);
  if (options.output === 'json') return print(printJson({ graphs: graphs.map(planJson) }));
  if (graphs.length === 0) return say('There is no graph here, and so no rollout to plan.');
  print(withoutControls(graphs.map((graph) => `${planText(graph)}\n`).join('\n')));
  if (graphs.some(({ verdict }) => verdict === 'install')) {
    say('To plan a rollout, record the graph with `wavegate init`, change a worker, and plan again.');
  }
}

export function define(program: Command): void {
  sourceCommand(program, 'plan', 'show why workers restart, and every step of the rollout')
    .addOption(outputOption('text', 'json'))
    .action(plan);
}
