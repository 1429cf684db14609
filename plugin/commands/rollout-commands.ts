import { InvalidArgumentError, Option, type Command } from 'commander';
import { Backend } from '../../generators/config/config.js';
import {
  argoNamespaceOption,
  collect,
  committingCommand,
  contextOption,
  graphOption,
  outputOption,
  pathArgument,
  rootOption,
  syncerOption,
} from './options.js';

function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('Use a whole number.');
  return Number(text);
}

function seconds(text: string): number {
  if (!(Number(text) > 0 && Number(text) <= 86_400))
    throw new InvalidArgumentError('Use seconds, above 0 and up to a day.');
  return Number(text);
}

function reasonOption(): Option {
  return new Option('--reason <text>', 'why, for the commit message');
}

/** A command that reads a source from the file system. */
function sourceCommand(program: Command, name: string, description: string): Command {
  return program
    .command(name)
    .description(description)
    .addArgument(pathArgument())
    .addOption(rootOption())
    .addOption(new Option('--target <target>', 'what graphs are rendered as').choices(Backend.options))
    .option('--namespace <name>', 'the namespace of objects that name none')
    .option('--config <file>', 'the configuration, if it is not the wavegate.yaml beside the source')
    .option('--ledger <dir>', 'the ledger, if it is not the .wavegate folder beside the source');
}

function addOfflineCommands(program: Command): void {
  sourceCommand(program, 'init', "write wavegate.yaml and record each graph's first generation").action(
    async (path, options) => (await import('./init.js')).init(path, options),
  );
  sourceCommand(program, 'render', 'print the manifests in wave order')
    .addOption(outputOption('yaml', 'json'))
    .addOption(syncerOption())
    .option('--out <dir>', 'write the manifests and a kustomization.yaml to this folder')
    .option('--step <n>', 'render the state after this step of the plan', wholeNumber)
    .option('--data <dir>', 'the AICR data directory of a recipe')
    .option('--set <component:path=value>', "set one of a recipe's values", collect)
    .option('--workload-gate <taint>', "the taint that keeps workloads off a recipe's untuned nodes")
    .option('--argocd-plugin', "take the root from Argo CD's environment, and check its destination namespace")
    .action(async (path, options) => (await import('./render.js')).render(path, options));
  sourceCommand(program, 'hash', "print each graph's generation id")
    .addOption(outputOption('text', 'json'))
    .action(async (path, options) => (await import('./hash.js')).hash(path, options));
  sourceCommand(program, 'plan', 'show why workers restart, and every step of the rollout')
    .addOption(outputOption('text', 'json'))
    .action(async (path, options) => (await import('./plan.js')).plan(path, options));
}

export function addRolloutCommands(program: Command): void {
  addOfflineCommands(program);
  committingCommand(program, 'advance', 'observe the cluster and commit the next step, if there is one')
    .option('--watch', 'keep going, and commit each step as it is earned')
    .addOption(new Option('--until-done', 'watch until every rollout has ended').implies({ watch: true }))
    .option('--recursive', 'work on every Wavegate folder under the path')
    .addOption(new Option('--repo <url>', 'clone this repository, and take the path inside it').implies({ push: true }))
    .option('--fetch-interval <seconds>', 'how often --watch looks for new commits', seconds, 15)
    .option('--metrics-address <host:port>', 'serve /healthz and /metrics here while watching')
    .addOption(argoNamespaceOption())
    .addOption(contextOption())
    .action(async (path, options) => (await import('./advance.js')).advance(path, options));
  sourceCommand(program, 'status', 'show progress, what blocks it and what to run next; exit 1 while rolling')
    .addOption(outputOption('text', 'json'))
    .option('--watch', 'follow the rollout until it ends')
    .option('--remote', "read the remote's branch instead of the work tree")
    .addOption(
      new Option('--branch <name>', 'read the ledger from this branch of the remote').implies({ remote: true }),
    )
    .option('--fetch-interval <seconds>', 'how often --watch looks for a new ledger', seconds, 15)
    .addOption(argoNamespaceOption())
    .addOption(contextOption())
    .action(async (path, options) => (await import('./status.js')).status(path, options));
  for (const [name, paused, description] of [
    ['pause', true, 'hold a rollout where it is, as a commit'],
    ['resume', false, 'release a paused rollout, as a commit'],
  ] as const) {
    committingCommand(program, name, description)
      .addOption(graphOption())
      .addOption(reasonOption())
      .action(async (path, options) => (await import('./pause.js')).setPaused(path, paused, options));
  }
  committingCommand(program, 'retire', 'confirm that a graph which is missing from the source is to be drained')
    .requiredOption('--graph <name>', 'the graph, as name or namespace/name', collect)
    .addOption(reasonOption())
    .action(async (path, options) => (await import('./retire.js')).retire(path, options));
}
