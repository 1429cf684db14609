import { relative } from 'node:path';
import { InvalidArgumentError, type Command } from 'commander';
import type { Syncer } from '../../generators/config/config.js';
import { refuseImpossibleBudgets, statesAtStep } from '../../generators/plan/plan-graph.js';
import { holdWarnings, ledgerWarnings } from '../../generators/project/project.js';
import { renderFolder } from '../../generators/render/output.js';
import { checkDestination, checkoutTop, parameterWarnings } from '../folder/argocd-plugin.js';
import { loadProject, type LoadOptions } from '../folder/load-project.js';
import { writeOutFolder } from '../folder/out-folder.js';
import { confine } from '../system/files.js';
import { printChunks, say, sayWarnings } from '../system/terminal.js';
import { manifestChunks } from '../yaml/print.js';
import { collect, outputOption, sourceCommand, syncerOption } from './options.js';

interface RenderOptions extends LoadOptions {
  readonly output: 'yaml' | 'json';
  readonly for: Syncer;
  readonly out?: string;
  readonly step?: number;
  readonly argocdPlugin?: boolean;
}

async function render(path: string, options: RenderOptions): Promise<void> {
  const root = options.argocdPlugin ? checkoutTop() : options.root;
  const project = loadProject(path, { ...options, root });
  if (options.argocdPlugin) checkDestination(project);
  // A first install starts at full replicas with no step, so this is its only check.
  const unrecorded = project.graphs.filter(({ ledger }) => !ledger);
  if (project.config.gpuBudget !== undefined) refuseImpossibleBudgets(project, unrecorded);
  const states = options.step === undefined ? undefined : statesAtStep(project, options.step);
  const outPath = options.out && relative(root ?? '.', options.out);
  const { manifests, subfolders = {} } = renderFolder(project, {
    syncer: options.for,
    stateOf: (graph) => states?.get(graph),
    outPath,
  });
  sayWarnings([...project.warnings, ...holdWarnings(project), ...(options.step ? [] : ledgerWarnings(project))]);
  if (options.argocdPlugin) sayWarnings(parameterWarnings());
  const all = [...manifests, ...Object.values(subfolders).flat()];
  if (options.out === undefined) {
    if (all.length > manifests.length) say('warning: the stages keep their order only as folders: use --out');
    return printChunks(manifestChunks(all, options.output));
  }
  writeOutFolder(confine(options.out, { root }), manifests, subfolders);
  say(`Wrote ${all.length} objects to ${options.out}`);
  if (all.length > manifests.length && project.config.recipe?.path === undefined) {
    say(
      `The syncer will look for the stages in ./${outPath} from the top of the repository: set recipe.path if they lie elsewhere.`,
    );
  }
}

function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('Use a whole number.');
  return Number(text);
}

export function define(program: Command): void {
  sourceCommand(program, 'render', 'print the manifests in wave order')
    .addOption(outputOption('yaml', 'json'))
    .addOption(syncerOption())
    .option('--out <dir>', 'write the manifests and a kustomization.yaml to this folder')
    .option('--step <n>', 'render the state after this step of the plan', wholeNumber)
    .option('--data <dir>', 'the AICR data directory of a recipe')
    .option('--set <component:path=value>', "set one of a recipe's values", collect)
    .option('--workload-gate <taint>', "the taint that keeps workloads off a recipe's untuned nodes")
    .option('--argocd-plugin', "take the root from Argo CD's environment, and check its destination namespace")
    .action(render);
}
