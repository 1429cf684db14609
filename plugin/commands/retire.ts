import type { Command } from 'commander';
import { InputError } from '../../generators/base/diagnostics.js';
import { distinctBy } from '../../generators/base/records.js';
import { namespacedName } from '../../generators/kube/manifest.js';
import { holdMessage } from '../../generators/project/absence.js';
import type { Project, ProjectGraph } from '../../generators/project/project.js';
import type { LedgerChange } from '../../generators/rollout/next-change.js';
import { editLedgers, type EditOptions } from '../controller/edit-ledgers.js';
import { selectGraphs } from '../folder/select-graphs.js';
import { say } from '../system/terminal.js';
import { collect, committingCommand, reasonOption } from './options.js';

function retirementOf(graph: ProjectGraph): LedgerChange[] {
  const { ledger, absence } = graph;
  if (!ledger || !absence)
    throw new InputError(`graph ${namespacedName(graph)} is in the source: delete its DGD and commit first`);
  if (absence.kind === 'held' && absence.remedy)
    throw new InputError(`graph ${namespacedName(graph)}: ${holdMessage(graph, absence)}`);
  if (absence.kind === 'retired' || ledger.generations.length === 0) {
    say(`${namespacedName(graph)} is retired already`);
    return [];
  }
  const custody = { ...ledger.custody, removal: { kind: 'retired' } } as const;
  return [{ graph, action: 'retire', summary: 'it is to be drained', evidence: [], ledger: { ...ledger, custody } }];
}

/** After a change of namespace two graphs have one name, and only the one that the source lacks can be meant. */
function retirementsOf({ graphs }: Project, name: string): LedgerChange[] {
  const named = selectGraphs(graphs, [name]);
  const missing = named.filter(({ source }) => !source);
  if (missing.length > 1)
    throw new InputError(`--graph ${name}: say which of ${missing.map(namespacedName).join(' and ')}`);
  return (missing.length > 0 ? missing : named).flatMap(retirementOf);
}

async function retire(path: string, options: EditOptions & { readonly graph: string[] }): Promise<void> {
  await editLedgers(path, options, (project) =>
    distinctBy(
      options.graph.flatMap((name) => retirementsOf(project, name)),
      ({ graph }) => namespacedName(graph),
    ),
  );
}

export function define(program: Command): void {
  committingCommand(program, 'retire', 'confirm that a graph which is missing from the source is to be drained')
    .requiredOption('--graph <name>', 'the graph, as name or namespace/name', collect)
    .addOption(reasonOption())
    .action(retire);
}
