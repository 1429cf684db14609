import { existsSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { parseDocument } from 'yaml';
import { Diagnostics, InputError } from '../../generators/base/diagnostics.js';
import { CONFIG_FILE, LEDGER_FOLDER, type Config } from '../../generators/config/config.js';
import type { HelmConfig } from '../../generators/config/helm-config.js';
import { isGraphDocument, namespacedName } from '../../generators/kube/manifest.js';
import { refuseImpossibleBudgets } from '../../generators/plan/plan-graph.js';
import { copyMessage, isUnusedCopy } from '../../generators/policy/custody.js';
import { desiredGenerationId } from '../../generators/project/desired-generation.js';
import { handoverFault, holdWarnings, type ProjectGraph } from '../../generators/project/project.js';
import { firstLedger } from '../../generators/project/rollout.js';
import { renderProject } from '../../generators/render/render-project.js';
import { findChart } from '../folder/find-chart.js';
import { ledgerPathOf, removeLedger, writeLedger } from '../folder/ledger-store.js';
import {
  checkFlagsAgainstFile,
  isFile,
  loadProject,
  withoutLedgers,
  type LoadedProject,
  type LoadOptions,
} from '../folder/load-project.js';
import { readSource } from '../folder/read-source.js';
import { lostLedgers } from '../git/lost-ledgers.js';
import { openRepository } from '../git/repository.js';
import { isCommitted, weighInWorkTree } from '../git/work-tree.js';
import { confine, displayPath, readText } from '../system/files.js';
import { say, sayWarnings } from '../system/terminal.js';
import { printYaml } from '../yaml/print.js';
import { sourceCommand } from './options.js';

function starterConfig({ version, target, namespace }: Config, helm?: HelmConfig): string {
  return `${printYaml({ version, target, namespace, ...(helm && { helm }) })}
# What Dynamo's operator would add to every pod. A change to either starts a rollout.
# env: {NATS_SERVER: "nats://nats.dynamo-system:4222"}
# imagePullSecrets: [registry-credentials]
`;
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

/** A copy that was committed beside its graph may describe workers that run by now. That one is left to `adopt`. */
async function copiesToRemove(project: LoadedProject): Promise<ProjectGraph[]> {
  const removable: ProjectGraph[] = [];
  for (const graph of project.graphs) {
    const copyOf = graph.provenance?.copyOf;
    if (copyOf === undefined) continue;
    if (isUnusedCopy(graph) || !(await isCommitted(ledgerPathOf(project.ledgerDir, graph)))) removable.push(graph);
    else if (graph.source) say(`warning: ${copyMessage(graph, displayPath(project.source.folder, {}), copyOf)}`);
  }
  return removable;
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

/** Only for a folder that has nothing else to render, and that has never been recorded. */
async function chartToName(path: string, options: LoadOptions): Promise<HelmConfig | undefined> {
  if (path === '-' || options.config !== undefined || !statSync(path, { throwIfNoEntry: false })?.isDirectory())
    return undefined;
  if (existsSync(join(path, LEDGER_FOLDER))) return undefined;
  const { documents, recipeResults, writtenKeys } = readSource(path, options);
  if (writtenKeys.includes('helm') || writtenKeys.includes('recipe') || recipeResults.length > 0) return undefined;
  if (documents.some(({ manifest }) => isGraphDocument(manifest))) return undefined;
  const folder = confine(path, options);
  const top = options.root ?? (await openRepository(folder).catch(() => undefined))?.top ?? folder;
  return findChart(folder, confine(top, {}), options);
}

function writeConfig({ source, config }: LoadedProject, helm: HelmConfig | undefined, options: LoadOptions): void {
  const file = join(source.folder, CONFIG_FILE);
  if (!source.configOrigin) writeFileSync(file, starterConfig(config, helm), { flag: 'wx' });
  else if (helm) {
    const settings = parseDocument(readText(file, options));
    settings.set('helm', helm);
    writeFileSync(file, settings.toString());
  } else return;
  say(`Wrote ${displayPath(file, options)}${helm ? `, with the chart ${helm.chart} as release ${helm.release}` : ''}`);
}

async function init(path: string, options: LoadOptions): Promise<void> {
  const helm = await chartToName(path, options);
  const found = loadProject(path, { ...options, helm });
  const weighed = found.graphs.some(({ ledger }) => ledger) ? await weighInWorkTree(found) : found;
  const copies = await copiesToRemove(weighed);
  const project = copies.length > 0 ? withoutLedgers(weighed, copies) : weighed;
  checkConfigIsNotLost(project, options);
  const unrecorded = project.graphs.filter(({ ledger }) => !ledger);
  if (isFile(path)) checkAgainstFolder(path, project, options);
  if (project.source.configOrigin) checkFlagsAgainstFile(project.config, project.source);
  refuseImpossibleBudgets(project, unrecorded);
  // Only rendering finds two objects of one name, and nothing should be recorded that cannot be rendered.
  renderProject(project, { stateOf: (graph) => (graph.ledger ? undefined : firstLedger(project, graph).state) });
  sayWarnings([...project.warnings, ...holdWarnings(project), ...(await lostLedgers(found))]);
  if (path === '-') warnOfPipe(project, options);

  for (const graph of copies) {
    removeLedger(project.ledgerDir, graph);
    say(
      `Removed ${displayPath(ledgerPathOf(project.ledgerDir, graph), options)}, a copy of the ledger in ${graph.provenance?.copyOf}`,
    );
  }
  writeConfig(project, helm, options);
  for (const graph of unrecorded) {
    writeLedger(project.ledgerDir, firstLedger(project, graph));
    say(`Recorded ${namespacedName(graph)} as generation ${desiredGenerationId(graph)}`);
    if (handoverFault(graph, project.config))
      say(
        "warning: if Dynamo's operator runs it, the next sync prunes its DGD and every worker: run `wavegate adopt --detach` before you commit",
      );
  }
  if (unrecorded.length === 0) return say('There is no new graph to record. `wavegate advance` records later changes.');
  say(
    `Commit ${displayPath(project.ledgerDir, options)} with the source. For a graph that is running already, run \`wavegate adopt\` first.`,
  );
}

export function define(program: Command): void {
  sourceCommand(program, 'init', "write wavegate.yaml and record each graph's first generation").action(init);
}
