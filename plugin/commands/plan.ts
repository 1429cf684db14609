import type { Command } from 'commander';
import { Diagnostics } from '../../generators/base/diagnostics.js';
import { unlessEmpty } from '../../generators/base/records.js';
import { planGraph, refusalFaults, type RolloutPlan } from '../../generators/plan/plan-graph.js';
import { gateNotes } from '../../generators/policy/gates.js';
import { planPools } from '../../generators/policy/pool-plan.js';
import { withSecretsHidden } from '../../generators/preview/secrets.js';
import { renderProject } from '../../generators/render/render-project.js';
import { steppedProjects, warningsOf } from '../controller/holdings.js';
import { readWorkTree, type WorkTreeOptions } from '../controller/work-tree-projects.js';
import type { LoadedProject } from '../folder/load-project.js';
import { lostLedgers } from '../git/lost-ledgers.js';
import { planJson } from '../reports/plan-json.js';
import { planText } from '../reports/plan-text.js';
import { poolText } from '../reports/pool-text.js';
import { print, say, sayWarnings, withoutControls } from '../system/terminal.js';
import { printJson } from '../yaml/print.js';
import { fleetOption, outputOption, recursiveOption, sourceCommand } from './options.js';

interface PlanOptions extends WorkTreeOptions {
  readonly output: 'text' | 'json';
}

async function planProject(project: LoadedProject, diagnostics: Diagnostics): Promise<RolloutPlan[]> {
  // A plan for a folder that the syncer cannot render would never start.
  const rendered = diagnostics.attempt(() => renderProject(project));
  if (!rendered) return [];
  const plans = project.graphs.map((graph) => {
    const plan = planGraph(project, graph);
    return { ...plan, notes: [...plan.notes, ...gateNotes(graph, project.group)] };
  });
  const graphs = withSecretsHidden(plans, project, rendered);
  const refusals = project.graphs.flatMap((graph, at) => refusalFaults(graph, graphs[at]?.refusal));
  for (const fault of [...refusals, ...(await lostLedgers(project))]) diagnostics.error(fault);
  return graphs;
}

async function plan(path: string, options: PlanOptions): Promise<void> {
  const holdings = await readWorkTree(path, options, true);
  const { fleet, projects, errors } = holdings;
  const diagnostics = new Diagnostics([...(fleet?.faults ?? []), ...errors.flatMap(({ faults }) => faults)]);
  const folders: { path: string; plans: RolloutPlan[] }[] = [];
  for (const project of steppedProjects(holdings))
    folders.push({ path: project.path, plans: await planProject(project, diagnostics) });
  diagnostics.throwErrors();
  const own = new Set(steppedProjects(holdings).map(({ group }) => group));
  const { pools = [], faults = [] } = fleet
    ? planPools(
        fleet,
        projects.filter(({ group }) => own.has(group)),
      )
    : {};
  new Diagnostics(faults).throwErrors();
  sayWarnings(warningsOf(holdings));
  if (fleet?.branch)
    say(
      `warning: the ledger moves on the branch ${fleet.branch}, and this plan starts from the work tree's: use \`wavegate preview\``,
    );

  const all = folders.flatMap(({ plans }) => plans);
  const graphs = folders.flatMap(({ path: folder, plans }) =>
    plans.map((each) => ({ ...(options.recursive && { path: folder }), ...planJson(each) })),
  );
  if (options.output === 'json') return print(printJson({ graphs, pools: unlessEmpty(pools) }));
  if (all.length === 0) return say('There is no graph here, and so no rollout to plan.');
  const isShown = ({ verdict }: RolloutPlan): boolean => !options.recursive || verdict !== 'unchanged';
  const texts = folders.flatMap(({ path: folder, plans }) =>
    plans.filter(isShown).map((each) => (options.recursive ? `${folder}: ` : '') + planText(each)),
  );
  const rest =
    all.length > texts.length ? [`Nothing restarts in ${all.length - texts.length} of ${all.length} graphs.`] : [];
  print(withoutControls([...texts, ...pools.map(poolText), ...rest].map((text) => `${text}\n`).join('\n')));
  if (all.some(({ verdict }) => verdict === 'install')) {
    say('To plan a rollout, record the graph with `wavegate init`, change a worker, and plan again.');
  }
}

export function define(program: Command): void {
  sourceCommand(program, 'plan', 'show why workers restart, and every step of the rollout')
    .addOption(outputOption('text', 'json'))
    .addOption(recursiveOption())
    .addOption(fleetOption())
    .action(plan);
}
