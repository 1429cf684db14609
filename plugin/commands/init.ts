import type { Command } from 'commander';
import { Diagnostics, InputError, type Diagnostic } from '../../generators/base/diagnostics.js';
import { CONFIG_FILE, LEDGER_FOLDER } from '../../generators/config/config.js';
import type { HelmConfig } from '../../generators/config/helm-config.js';
import { namespacedName } from '../../generators/kube/manifest.js';
import { refuseImpossibleBudgets } from '../../generators/plan/plan-graph.js';
import { copyMessage, isAsInitWroteIt, isUnusedCopy, staleTwinOf } from '../../generators/policy/custody.js';
import { desiredGenerationId } from '../../generators/project/desired-generation.js';
import { handoverFault, holdWarnings, type ProjectGraph } from '../../generators/project/project.js';
import { firstLedger } from '../../generators/project/rollout.js';
import { renderProject } from '../../generators/render/render-project.js';
import { FolderFaults } from '../controller/folder-faults.js';
import { findSourceFolders } from '../folder/find-sources.js';
import { ledgerPathOf, removeLedger, writeLedger } from '../folder/ledger-store.js';
import {
  checkFlagsAgainstFile,
  isFile,
  loadProject,
  withoutLedgers,
  type LoadedProject,
  type LoadOptions,
} from '../folder/load-project.js';
import { lostLedgers } from '../git/lost-ledgers.js';
import { isCommitted, weighInWorkTree } from '../git/work-tree.js';
import { displayPath } from '../system/files.js';
import { say, sayWarnings } from '../system/terminal.js';
import { chartToName, ownNamespace, writeConfig } from './init-settings.js';
import { recursiveOption, sourceCommand } from './options.js';

interface InitOptions extends LoadOptions {
  readonly recursive?: boolean;
}

/** The syncer and `advance` read the whole folder, where another file may hold a ConfigMap that is part of the hash. */
function checkAgainstFolder(path: string, project: LoadedProject, options: LoadOptions): void {
  const folder = new Diagnostics().attempt(() => loadProject(project.source.folder, options));
  for (const graph of project.graphs) {
    const inFolder = folder?.graphs.find((other) => namespacedName(other) === namespacedName(graph))?.source;
    if (!inFolder || inFolder.fingerprint === graph.source?.fingerprint) continue;
    throw new InputError(
      `${path}: graph ${namespacedName(graph)} also depends on other files in its folder: give the folder`,
    );
  }
}

/** A ledger that came from another folder. */
interface Copy {
  readonly graph: ProjectGraph;
  readonly original: string;
}

/** A copy that was committed beside its graph may describe workers that run by now. That one is left to `adopt`. */
async function knownCopy(project: LoadedProject, graph: ProjectGraph, original: string): Promise<Copy[]> {
  if (isUnusedCopy(graph) || !(await isCommitted(ledgerPathOf(project.ledgerDir, graph)))) return [{ graph, original }];
  if (graph.source) say(`warning: ${copyMessage(graph, displayPath(project.source.folder, {}), original)}`);
  return [];
}

async function suspectedCopy(project: LoadedProject, graph: ProjectGraph): Promise<Copy[]> {
  const [original, path] = [staleTwinOf(graph), ledgerPathOf(project.ledgerDir, graph)];
  if (original === undefined || (await isCommitted(path))) return [];
  if (isAsInitWroteIt(graph)) return [{ graph, original }];
  say(
    `warning: ${displayPath(path, {})} has the same workers as the ledger in ${original}, and not its source's: if it is a copy, delete it and run this again`,
  );
  return [];
}

async function copiesToRemove(project: LoadedProject): Promise<Copy[]> {
  const copies: Copy[] = [];
  for (const graph of project.graphs) {
    const copyOf = graph.provenance?.copyOf;
    copies.push(...(await (copyOf === undefined ? suspectedCopy(project, graph) : knownCopy(project, graph, copyOf))));
  }
  return copies;
}

/** The starter file would name the default namespace, and so pass for a deliberate move to it. */
function checkConfigIsNotLost(project: LoadedProject, { namespace }: LoadOptions): void {
  const [held] = holdWarnings(project);
  if (!held || project.source.configOrigin || namespace !== undefined) return;
  throw new InputError(`${CONFIG_FILE} is gone: restore it from Git, or give --namespace. ${held.message}`);
}

function warnOfPipe({ graphs, source }: LoadedProject, options: LoadOptions): void {
  const inFolder = new Diagnostics().attempt(() => loadProject(source.folder, options))?.graphs ?? [];
  const piped = graphs.filter(
    (graph) =>
      graph.source && !inFolder.some((other) => other.source && namespacedName(other) === namespacedName(graph)),
  );
  for (const graph of piped) {
    say(
      `warning: graph ${namespacedName(graph)} came from standard input, but \`advance\` and the syncer read the folder, and will hold it as SourceMissing: commit its manifests there, or name its chart under helm in ${CONFIG_FILE}`,
    );
  }
}

/** A folder that has passed every check. */
interface Prepared {
  readonly project: LoadedProject;
  readonly helm: HelmConfig | undefined;
  readonly copies: readonly Copy[];
  readonly unrecorded: readonly ProjectGraph[];
  readonly warnings: readonly Diagnostic[];
}

async function prepare(path: string, options: LoadOptions): Promise<Prepared> {
  const helm = await chartToName(path, options);
  const namespace = options.namespace ?? ownNamespace(path, { ...options, helm });
  const found = loadProject(path, { ...options, helm, namespace });
  const weighed = found.graphs.some(({ ledger }) => ledger) ? await weighInWorkTree(found) : found;
  const copies = await copiesToRemove(weighed);
  const copied = copies.map(({ graph }) => graph);
  const project = copied.length > 0 ? withoutLedgers(weighed, copied) : weighed;
  checkConfigIsNotLost(project, options);
  const unrecorded = project.graphs.filter(({ ledger }) => !ledger);
  if (isFile(path)) checkAgainstFolder(path, project, options);
  if (project.source.configOrigin) checkFlagsAgainstFile(project.config, project.source);
  refuseImpossibleBudgets(project, unrecorded);
  // Only rendering finds two objects of one name, and nothing should be recorded that cannot be rendered.
  renderProject(project, { stateOf: (graph) => (graph.ledger ? undefined : firstLedger(project, graph).state) });
  const warnings = [...project.warnings, ...holdWarnings(project), ...(await lostLedgers(found))];
  return { project, helm, copies, unrecorded, warnings };
}

function record({ project, helm, copies, unrecorded, warnings }: Prepared, options: InitOptions): void {
  sayWarnings(warnings);
  if (project.path === '-') warnOfPipe(project, options);
  for (const { graph, original } of copies) {
    removeLedger(project.ledgerDir, graph);
    say(`Removed ${displayPath(ledgerPathOf(project.ledgerDir, graph), options)}, a copy of the ledger in ${original}`);
  }
  writeConfig(project, helm, options);
  for (const graph of unrecorded) {
    writeLedger(project.ledgerDir, firstLedger(project, graph));
    say(
      `Recorded ${namespacedName(graph)} as generation ${desiredGenerationId(graph)}${options.recursive ? ` in ${project.path}` : ''}`,
    );
    if (handoverFault(graph, project.config))
      say(
        "warning: if Dynamo's operator runs it, the next sync prunes its DGD and every worker: run `wavegate adopt --detach` before you commit",
      );
  }
}

/** Nothing is written unless every folder is sound. */
async function prepareAll(path: string, options: InitOptions): Promise<Prepared[]> {
  const { folders, helmFolders } = findSourceFolders(path, options);
  const faults = new FolderFaults(true);
  const prepared = await faults.each(folders, String, (folder) => prepare(folder, options));
  faults.throwErrors();
  const left: string[] = [];
  for (const folder of helmFolders) if (await chartToName(folder, options).catch(() => true)) left.push(folder);
  if (left.length > 0)
    say(`note: run \`wavegate init\` alone on any of these that deploys a graph with Helm: ${left.join(', ')}`);
  return prepared;
}

async function init(path: string, options: InitOptions): Promise<void> {
  const prepared = options.recursive ? await prepareAll(path, options) : [await prepare(path, options)];
  for (const folder of prepared) record(folder, options);
  const [first, second] = prepared.filter(({ unrecorded }) => unrecorded.length > 0);
  if (!first) return say('There is no new graph to record. `wavegate advance` records later changes.');
  const ledgers = second ? `each ${LEDGER_FOLDER}` : displayPath(first.project.ledgerDir, options);
  say(`Commit ${ledgers} with the source. For a graph that is running already, run \`wavegate adopt\` first.`);
}

export function define(program: Command): void {
  sourceCommand(program, 'init', "write wavegate.yaml and record each graph's first generation")
    .addOption(recursiveOption().conflicts(['config', 'ledger']))
    .action(init);
}
