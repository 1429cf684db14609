import { statSync } from 'node:fs';
import { Option, type Command } from 'commander';
import { objectsToLetGo } from '../../generators/adopt/hand-back.js';
import { formatDiagnostic, InputError } from '../../generators/base/diagnostics.js';
import { Backend } from '../../generators/config/config.js';
import { kindAndName, namespacedName } from '../../generators/kube/manifest.js';
import { planAdoption, type AdoptionPlan } from '../adopt/adoption-plan.js';
import { openDestination, type Destination } from '../adopt/destination.js';
import { detach } from '../adopt/detach.js';
import { checkHandBack, finishHandingBack } from '../adopt/giving-back.js';
import { letGo } from '../adopt/hand-back.js';
import { LedgerHistory } from '../adopt/history.js';
import { detachLines, isChanged, reportOf, warningsOf } from '../adopt/report.js';
import { finishDetaching, isAttached, pruneHazard, staysWithOperator } from '../adopt/taking-over.js';
import { Cluster, connect, type ClusterAccess } from '../cluster/client.js';
import type { WorkspaceOptions } from '../git/workspace.js';
import { messageOf, print, say, sayWarnings, withoutControls, withoutCredentials } from '../system/terminal.js';
import { committingCommand, graphOption, withClusterOptions, type ClusterFlags } from './options.js';

interface AdoptOptions extends WorkspaceOptions, ClusterFlags {
  readonly detach?: boolean;
  readonly handBack?: boolean;
  readonly graph?: string[];
  readonly target?: Backend;
  readonly namespace?: string;
}

function show({ adoptions, absent, ledgerFaults, project }: AdoptionPlan): void {
  sayWarnings(project.warnings);
  for (const diagnostic of ledgerFaults)
    say(`warning: replacing a ledger that cannot be read: ${formatDiagnostic(diagnostic)}`);
  for (const graph of absent)
    say(`warning: this cluster runs nothing of ${namespacedName(graph)}, so it is left as it is`);
  const reports = adoptions.map((adoption) => {
    const leaving = staysWithOperator(adoption) ? objectsToLetGo(adoption) : [];
    const handBack = leaving.map((object) => `  Handing back takes ${kindAndName(object)} from the syncer`);
    return [reportOf(adoption), ...(isAttached(adoption) ? detachLines(adoption) : handBack)].join('\n');
  });
  print(`${withoutControls(withoutCredentials(reports.join('\n\n')))}\n`);
  for (const warning of adoptions.flatMap(warningsOf)) say(`warning: ${warning}`);
}

/** Whether all that was asked for is done. */
async function adoptOnce(
  path: string,
  destination: Destination,
  access: ClusterAccess,
  options: AdoptOptions,
): Promise<boolean> {
  const { cluster } = access;
  const { path: folder, scope } = await destination.locate();
  const history = await LedgerHistory.open(path, options);
  if (!destination.workspace) await history.checkNotOnBotBranch();
  const plan = await planAdoption(folder, cluster, history, {
    ...options,
    ...scope,
    writesConfig: !destination.workspace,
  });
  const changed = plan.adoptions.filter(isChanged);
  const attached = plan.adoptions.filter(isAttached);
  const returning = plan.adoptions.filter(staysWithOperator);
  if (!options.push && changed.length > 0) await history.checkUpToDate();
  await checkHandBack(access, returning, options);
  show(plan);
  async function changeCluster(target: Cluster): Promise<void> {
    if (options.detach) for (const adoption of attached) await detach(target, adoption);
    for (const adoption of returning) await letGo(target, adoption, objectsToLetGo(adoption));
  }
  if (options.dryRun) return true;

  await changeCluster(cluster.dryRun()).catch((error: unknown) => {
    throw new InputError(`nothing was changed, since a dry run failed: ${messageOf(error)}`);
  });
  // The cluster comes first: a ledger that reached the syncer before this would have it prune what still runs.
  await changeCluster(cluster);
  const hazards = options.detach ? [] : changed.flatMap((adoption) => pruneHazard(adoption) ?? []);
  for (const hazard of hazards) say(hazard);
  if (hazards.length > 0) return false;
  if (changed.length > 0) await destination.save(plan.project, changed);

  const outcomes: boolean[] = [];
  for (const adoption of attached) {
    if (options.detach) outcomes.push(await finishDetaching(access, adoption));
    else
      say(
        `The operator still has ${namespacedName(adoption.graph)}, and would undo any step. Run \`wavegate adopt --detach\` before you push.`,
      );
  }
  if (options.handBack) for (const adoption of returning) outcomes.push(await finishHandingBack(access, adoption));
  return outcomes.every(Boolean);
}

async function adopt(path: string, options: AdoptOptions): Promise<void> {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    throw new InputError(`${path}: no such folder; give the folder that the syncer renders`);
  }
  const access = { cluster: await connect(options), argocdNamespace: options.argocdNamespace };
  const destination = await openDestination(path, options);
  const { workspace } = destination;
  const attempt = (): Promise<boolean> => adoptOnce(path, destination, access, options);
  try {
    if (!(await (workspace?.transact(attempt) ?? attempt()))) process.exitCode = 1;
  } finally {
    workspace?.close();
  }
}

export function define(program: Command): void {
  const description = "build the ledger from what runs: an operator's workers, or ours after a lost ledger";
  const handBack = new Option('--hand-back', "give a graph that asks for the operator target to Dynamo's operator");
  const command = committingCommand(program, 'adopt', description)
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
