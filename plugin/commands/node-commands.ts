import { InvalidArgumentError, Option, type Command } from 'commander';
import type { GateFlags } from './gate.js';
import type { LabelFlags } from './nodes-label.js';
import type { UntaintFlags } from './nodes-untaint.js';
import { collect, contextOption, rootOption } from './options.js';

const MAX_SECONDS = 7 * 24 * 3600;

function seconds(text: string): number {
  const value = Number(text);
  if (value > 0 && value <= MAX_SECONDS) return value;
  throw new InvalidArgumentError(`Give a number of seconds above 0 and at most ${MAX_SECONDS}.`);
}

function withRecipeOptions(command: Command): Command {
  return command
    .argument('[path]', 'the folder whose wavegate.yaml names the recipe (default: ".")')
    .option('--workload-gate <taint>', "the operator's taint, as key=value:effect, in place of the recipe's")
    .option('--set <component:path=value>', 'a value of the recipe, as given to render', collect)
    .option('--data <dir>', "the AICR data directory, in place of the recipe's")
    .addOption(rootOption())
    .addOption(contextOption());
}

export function addNodeCommands(program: Command): void {
  withRecipeOptions(program.command('gate'))
    .description('Check that node tuning is complete and its taint is gone. Exit 1 while the gate is closed')
    .option('--wait', 'keep checking until the gate opens')
    .addOption(new Option('--interval <seconds>', 'the time between checks').argParser(seconds).default(5))
    .addOption(
      new Option('--timeout <seconds>', 'wait, but no longer than this').argParser(seconds).implies({ wait: true }),
    )
    .optionsGroup('In place of a recipe, as the gate Job runs it:')
    .addOption(
      new Option('--operator-namespace <name>', "the NodeWright operator's namespace").conflicts([
        'set',
        'data',
        'root',
      ]),
    )
    .option('--operator-version <version>', "the operator's pinned version")
    .option('--tuning <name>', 'a NodeWright or Skyhook that must be complete; repeat for more', collect)
    .option('--status-only', 'ignore taints, as for tuning without runtimeRequired')
    .action(async (path: string | undefined, flags: GateFlags) => (await import('./gate.js')).gate(path, flags));

  const nodes = program.command('nodes').description('Look after the labels and taints of GPU nodes');

  nodes
    .command('label')
    .description("Report the label changes that the GPU Operator's rules ask for. Exit 1 if any is left")
    .option('--write', 'make the changes')
    .option('--watch', 'keep running, and look again when a label that matters changes')
    .addOption(contextOption())
    .action(async (flags: LabelFlags) => (await import('./nodes-label.js')).label(flags));

  withRecipeOptions(nodes.command('untaint'))
    .description('Report the nodes that have a gate taint, or remove it if it is stale. Exit 1 if any is left')
    .option('--assume-stale', 'state that no node is waiting to be tuned; refused while the operator runs')
    .option('--write', 'remove the taints; needs --assume-stale')
    .action(async (path: string | undefined, flags: UntaintFlags) =>
      (await import('./nodes-untaint.js')).untaint(path, flags),
    );
}
