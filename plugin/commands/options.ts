import { Argument, InvalidArgumentError, Option, type Command } from 'commander';
import { InputError } from '../../generators/base/diagnostics.js';
import { Backend } from '../../generators/config/config.js';
import type { PrometheusFlag } from '../cluster/prometheus.js';

export function pathArgument(): Argument {
  return new Argument('[path]', 'a folder, a file, or - for standard input').default('.');
}

export function rootOption(): Option {
  return new Option('--root <dir>', 'refuse any path or symlink that leads outside this folder');
}

export function contextOption(): Option {
  return new Option('--context <name>', 'the kubeconfig context to use');
}

/** The first format is the default. */
export function outputOption(...formats: [string, ...string[]]): Option {
  return new Option('-o, --output <format>', 'the output format').choices(formats).default(formats[0]);
}

export function syncerOption(): Option {
  return new Option('--for <syncer>', 'the syncer that applies the output')
    .choices(['argocd', 'flux'])
    .default('argocd');
}

/** For a flag that may be given many times. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export interface ClusterFlags {
  readonly argocdNamespace: string;
  readonly context?: string;
}

export function withClusterOptions(command: Command): Command {
  return command
    .option('--argocd-namespace <name>', "the namespace of Argo CD's Applications", 'argocd')
    .addOption(contextOption());
}

/** A command that reads a folder from a commit, and commits to its ledger. */
export function committingCommand(program: Command, name: string, description: string): Command {
  return program
    .command(name)
    .description(description)
    .argument('[path]', 'a folder in a Git work tree', '.')
    .option('--push', "work on the remote's branch, and push each commit")
    .option('--ref <branch>', 'the branch that holds the source (default: the one that is checked out)')
    .option(
      '--branch <name>',
      'commit the source, the ledger and the rendered output to this branch instead (default: `branch` in the fleet file)',
    )
    .option(
      '--out <dir>',
      'commit the rendered output too, in this folder of the repository (with --branch: rendered/<path>)',
    )
    .addOption(syncerOption().default(undefined, 'as the output was last rendered, or else argocd'))
    .addOption(fleetOption())
    .option('--dry-run', 'say what would be committed, and change nothing');
}

/** A command that commits what a person asks for. */
export function editingCommand(program: Command, name: string, description: string): Command {
  return committingCommand(program, name, description)
    .addOption(recursiveOption())
    .option('--reason <text>', 'why, for the commit message');
}

export function fleetOption(): Option {
  return new Option('--fleet <file>', 'the fleet file, if it is not wavegate.fleet.yaml at the top of the repository');
}

export function recursiveOption(): Option {
  return new Option('--recursive', 'work on every Wavegate folder under the path');
}

export function graphOption(): Option {
  return new Option('--graph <name>', 'only this graph, as name or namespace/name (default: all)').argParser(collect);
}

/** A command that reads a source from the file system. */
export function sourceCommand(program: Command, name: string, description: string): Command {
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

/** For a command that shows graphs, from the work tree unless told otherwise. */
export function withRemoteOptions(command: Command): Command {
  return command
    .option('--remote', "read the remote's branch instead of the work tree")
    .addOption(
      new Option('--branch <name>', 'read the ledger from this branch of the remote').implies({ remote: true }),
    );
}

export function secondsUpTo(most: number): (text: string) => number {
  return (text) => {
    if (Number(text) > 0 && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a number of seconds above 0 and at most ${most}.`);
  };
}

export function fetchIntervalOption(description: string): Option {
  return new Option('--fetch-interval <seconds>', description).argParser(secondsUpTo(24 * 3600)).default(15);
}

export function withRecipeOptions(command: Command): Command {
  return command
    .argument('[path]', 'the folder whose wavegate.yaml names the recipe (default: ".")')
    .option('--workload-gate <taint>', "the operator's taint, as key=value:effect, in place of the recipe's")
    .option('--set <component:path=value>', 'a value of the recipe, as given to render', collect)
    .option('--data <dir>', "the AICR data directory, in place of the recipe's")
    .addOption(rootOption())
    .addOption(contextOption());
}

function collectPrometheus(value: string, earlier: PrometheusFlag[] = []): PrometheusFlag[] {
  const [, context, url] = /^(?:(.+?)=)??(https?:\/\/[^\s?#]+)$/.exec(value) ?? [];
  if (url && URL.canParse(url)) return [...earlier, { context, url }];
  // Commander would quote the value, which may hold a password.
  throw new InputError('--prometheus: write it like http://prometheus.monitoring:9090, or CONTEXT=URL');
}

export function prometheusOption(): Option {
  return new Option(
    '--prometheus <[context=]url>',
    'the Prometheus that answers the queries of rollout.checks; with several clusters, one for each',
  ).argParser(collectPrometheus);
}
