import type { Command } from 'commander';
import { InputError } from '../../generators/base/diagnostics.js';
import { namespacedName } from '../../generators/kube/manifest.js';
import { holdMessage } from '../../generators/project/absence.js';
import type { LedgerChange } from '../../generators/rollout/next-change.js';
import { editLedgers, type Declined } from '../controller/edit-ledgers.js';
import type { FolderGraph } from '../folder/select-graphs.js';
import { collect, editingCommand } from './options.js';

function retirementOf({ graph }: FolderGraph): LedgerChange | Declined {
  const { ledger, absence } = graph;
  if (!ledger || !absence)
    throw new InputError(`graph ${namespacedName(graph)} is in the source: delete its DGD and commit first`);
  if (absence.kind === 'held' && absence.remedy)
    throw new InputError(`graph ${namespacedName(graph)}: ${holdMessage(graph, absence)}`);
  if (absence.kind === 'retired' || ledger.generations.length === 0)
    return { message: `${namespacedName(graph)} is retired already`, isDone: true };
  const custody = { ...ledger.custody, removal: { kind: 'retired' } } as const;
  return { graph, action: 'retire', summary: 'it is to be drained', evidence: [], ledger: { ...ledger, custody } };
}

/** Other folders, or this one after a change of namespace, have graphs of that name. Only those that a source lacks can be meant. */
function missingAmong(named: FolderGraph[], name: string): FolderGraph[] {
  const missing = named.filter(({ graph }) => !graph.source);
  for (const { project } of missing) {
    const rivals = missing.filter((other) => other.project === project).map(({ graph }) => namespacedName(graph));
    if (rivals.length > 1) throw new InputError(`--graph ${name}: say which of ${rivals.join(' and ')}`);
  }
  return missing.length > 0 ? missing : named;
}

export function define(program: Command): void {
  editingCommand(program, 'retire', 'confirm that a graph which is missing from the source is to be drained')
    .requiredOption('--graph <name>', 'the graph, as name or namespace/name', collect)
    .action((path, options) => editLedgers(path, options, retirementOf, missingAmong));
}
