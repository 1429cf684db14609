import { statSync } from 'node:fs';
import { Option, type Command } from 'commander';
import { objectsToLetGo } from '../../generators/adopt/hand-back.js';
import { formatDiagnostic, InputError } from '../../generators/base/diagnostics.js';
import { Backend } from '../../generators/config/config.js';
import { kindAndName, namespacedName } from '../../generators/kube/manifest.js';
import { clustersOfFolders } from '../adopt/clusters.js';
import { openDestination, type Destination } from '../adopt/destination.js';
import { detach } from '../adopt/detach.js';
import { finishHandingBack } from '../adopt/giving-back.js';
import { letGo } from '../adopt/hand-back.js';
import { eachFolder, planFolders, type FolderAdoption } from '../adopt/plan-folders.js';
import { detachLines, isChanged, reportOf, warningsOf } from '../adopt/report.js';
import { finishDetaching, isAttached, pruneHazard, staysWithOperator } from '../adopt/taking-over.js';
import type { Cluster } from '../cluster/client.js';
import type { EditOptions } from '../controller/edit-ledgers.js';
import { FolderFaults } from '../controller/folder-faults.js';
import { messageOf, print, say, sayWarnings, withoutControls, withoutCredentials } from '../system/terminal.js';
import { editingCommand, graphOption, withClusterOptions, type ClusterFlags } from './options.js';

interface AdoptOptions extends EditOptions, ClusterFlags {
  readonly detach?: boolean;
  readonly handBack?: boolean;
  readonly target?: Backend;
  readonly namespace?: string;
}

function show({ adoptions, absent, ledgerFaults, project, place }: FolderAdoption, faults: FolderFaults): void {
  sayWarnings(project.warnings);
  for (const diagnostic of ledgerFaults)
    say(`warning: replacing a ledger that cannot be read: ${formatDiagnostic(diagnostic)}`);
  for (const graph of absent)
    say(
      `warning: ${faults.about(place.path, `this cluster runs nothing of ${namespacedName(graph)}, so it is left as it is`)}`,
    );
  if (adoptions.length === 0) return;
  const reports = adoptions.map((adoption) => {
    const leaving = staysWithOperator(adoption) ? objectsToLetGo(adoption) : [];
    const handBack = leaving.map((object) => `  Handing back takes ${kindAndName(object)} from the syncer`);
    return [
      faults.about(place.path, reportOf(adoption)),
      ...(isAttached(adoption) ? detachLines(adoption) : handBack),
    ].join('\n');
  });
  print(`${withoutControls(withoutCredentials(reports.join('\n\n')))}\n`);
  for (const warning of adoptions.flatMap(warningsOf)) say(`warning: ${warning}`);
}

/** Whether its ledgers may be saved. */
async function changeCluster({ access, adoptions }: FolderAdoption, options: AdoptOptions): Promise<boolean> {
  async function change(target: Cluster): Promise<void> {
    if (options.detach) for (const adoption of adoptions.filter(isAttached)) await detach(target, adoption);
    for (const adoption of adoptions.filter(staysWithOperator)) await letGo(target, adoption, objectsToLetGo(adoption));
  }
  await change(access.cluster.dryRun()).catch((error: unknown) => {
    throw new InputError(`nothing was changed, since a dry run failed: ${messageOf(error)}`);
  });
  await change(access.cluster);
  const hazards = options.detach ? [] : adoptions.filter(isChanged).flatMap((adoption) => pruneHazard(adoption) ?? []);
  for (const hazard of hazards) say(hazard);
  return hazards.length === 0;
}

/** Whether nothing is left to do. */
async function finish({ access, adoptions }: FolderAdoption, options: AdoptOptions): Promise<boolean> {
  const outcomes: boolean[] = [];
  for (const adoption of adoptions.filter(isAttached)) {
    if (options.detach) outcomes.push(await finishDetaching(access, adoption));
    else
      say(
        `The operator still has ${namespacedName(adoption.graph)}, and would undo any step. Run \`wavegate adopt --detach\` before you push.`,
      );
  }
  const returning = options.handBack ? adoptions.filter(staysWithOperator) : [];
  for (const adoption of returning) outcomes.push(await finishHandingBack(access, adoption));
  return outcomes.every(Boolean);
}

/** Whether all that was asked for is done. */
async function carryOut(
  folders: readonly FolderAdoption[],
  destination: Destination,
  faults: FolderFaults,
  options: AdoptOptions,
): Promise<boolean> {
  // The cluster comes first: a ledger that reached the syncer before this would have it prune what still runs.
  const safe = (
    await eachFolder(faults, folders, async (folder) => ((await changeCluster(folder, options)) ? [folder] : []))
  ).flat();
  const changed = safe
    .map(({ project, adoptions }) => ({ project, adoptions: adoptions.filter(isChanged) }))
    .filter(({ adoptions }) => adoptions.length > 0);
  if (changed.length > 0) await destination.save(changed, faults);
  const outcomes = await eachFolder(faults, safe, (folder) => finish(folder, options));
  return safe.length === folders.length && outcomes.every(Boolean);
}

async function adopt(path: string, options: AdoptOptions): Promise<void> {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    throw new InputError(`${path}: no such folder; give the folder that the syncer renders`);
  }
  const accessTo = clustersOfFolders(options);
  const destination = await openDestination(path, options);
  const { workspace } = destination;
  async function attempt(): Promise<boolean> {
    const faults = new FolderFaults(options.recursive);
    const folders = await planFolders(path, destination, accessTo, faults, options);
    for (const folder of folders) show(folder, faults);
    const isDone = options.dryRun || (await carryOut(folders, destination, faults, options));
    faults.throwErrors();
    return isDone;
  }
  try {
    if (!(await (workspace?.transact(attempt) ?? attempt()))) process.exitCode = 1;
  } finally {
    workspace?.close();
  }
}

export function define(program: Command): void {
  const description = "build the ledger from what runs: an operator's workers, or ours after a lost ledger";
  const handBack = new Option('--hand-back', "give a graph that asks for the operator target to Dynamo's operator");
  const command = editingCommand(program, 'adopt', description)
    .option('--detach', "take the graph from Dynamo's operator: delete its DGD and DCDs, and keep all that they own")
    .addOption(handBack.conflicts('detach'))
    .addOption(graphOption())
    .addOption(new Option('--target <target>', 'the target, for a new wavegate.yaml').choices(Backend.options))
    .option('--namespace <name>', 'the namespace of objects that name none, for a new wavegate.yaml');
  withClusterOptions(command)
    .addHelpText(
      'after',
      '\nThe ledger is written in the work tree. With --push, --branch, --ref or --out it is committed instead.',
    )
    .action(adopt);
}
