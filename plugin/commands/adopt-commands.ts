import { Option, type Command } from 'commander';
import { Backend } from '../../generators/config/config.js';
import { argoNamespaceOption, committingCommand, contextOption, graphOption } from './options.js';

export function addAdoptCommands(program: Command): void {
  committingCommand(
    program,
    'adopt',
    "build the ledger from what runs: an operator's workers, or ours after a lost ledger",
  )
    .option('--detach', "take the graph from Dynamo's operator: delete its DGD and DCDs, and keep all that they own")
    .addOption(
      new Option('--hand-back', "give a graph that asks for the operator target to Dynamo's operator").conflicts(
        'detach',
      ),
    )
    .addOption(graphOption())
    .addOption(new Option('--target <target>', 'the target, for a new wavegate.yaml').choices(Backend.options))
    .option('--namespace <name>', 'the namespace of objects that name none, for a new wavegate.yaml')
    .addOption(argoNamespaceOption())
    .addOption(contextOption())
    .addHelpText(
      'after',
      '\nThe ledger is written in the work tree. With --push, --branch, --ref or --out it is committed instead.',
    )
    .action(async (path, options) => (await import('./adopt.js')).adopt(path, options));
}
