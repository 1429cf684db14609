import { InputError } from '../../generators/base/diagnostics.js';
import { distinctBy } from '../../generators/base/records.js';
import { namespacedName } from '../../generators/kube/object-name.js';
import { copyMessage } from '../../generators/policy/custody.js';
import type { ProjectGraph } from '../../generators/project/project.js';
import type { LedgerChange } from '../../generators/rollout/next-change.js';
import { editLedgers, type EditOptions } from '../controller/edit-ledgers.js';
import type { Folder } from '../controller/folders.js';
import { selectGraphs } from '../folder/select-graphs.js';
import { say } from '../system/terminal.js';

function retirementOf(graph: ProjectGraph, folder: string): LedgerChange[] {
  const { ledger, absence, provenance: { copyOf } = {} } = graph;
  if (!ledger || !absence)
    throw new InputError(`graph ${namespacedName(graph)} is in the source: delete its DGD and commit first`);
  if (copyOf !== undefined)
    throw new InputError(`graph ${namespacedName(graph)}: ${copyMessage(graph, folder, copyOf)}`);
  if (absence.kind === 'retired' || ledger.generations.length === 0) {
    say(`${namespacedName(graph)} is retired already`);
    return [];
  }
  const custody = { ...ledger.custody, removal: { kind: 'retired' } } as const;
  return [{ graph, action: 'retire', summary: 'it is to be drained', evidence: [], ledger: { ...ledger, custody } }];
}

/** After a change of namespace two graphs have one name, and only the one that the source lacks can be meant. */
function retirementsOf({ path, project }: Folder, name: string): LedgerChange[] {
  const named = selectGraphs(project.graphs, [name]);
  const missing = named.filter(({ source }) => !source);
  if (missing.length > 1)
    throw new InputError(`--graph ${name}: say which of ${missing.map(namespacedName).join(' and ')}`);
  return (missing.length > 0 ? missing : named).flatMap((graph) => retirementOf(graph, path));
}

export async function retire(path: string, options: EditOptions & { readonly graph: string[] }): Promise<void> {
  await editLedgers(path, options, (folder) =>
    distinctBy(
      options.graph.flatMap((name) => retirementsOf(folder, name)),
      ({ graph }) => namespacedName(graph),
    ),
  );
}
