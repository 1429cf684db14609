import type { Command } from 'commander';
import { connect } from '../cluster/client.js';
import { watchLabels } from '../nodes/label-watch.js';
import { labelNodes } from '../nodes/label.js';
import { TERMINAL } from '../nodes/output.js';
import { currentFolderNamesRecipe, readGatePlan, taintOfFlag, type GateRecipeFlags } from '../nodes/recipe-gate.js';
import { untaintNodes } from '../nodes/untaint.js';
import { shutdownSignal } from '../system/delay.js';
import { contextOption, withRecipeOptions } from './options.js';

interface LabelFlags {
  readonly context?: string;
  readonly write?: boolean;
  readonly watch?: boolean;
}

async function label({ context, write = false, watch }: LabelFlags): Promise<void> {
  const cluster = await connect({ context });
  if (watch) await watchLabels(cluster, { write, signal: shutdownSignal() }, TERMINAL);
  else if (!(await labelNodes(cluster, { write }, TERMINAL))) process.exitCode = 1;
}

interface UntaintFlags extends GateRecipeFlags {
  readonly context?: string;
  readonly assumeStale?: boolean;
  readonly write?: boolean;
}

async function untaint(path: string | undefined, flags: UntaintFlags): Promise<void> {
  const { context, assumeStale = false, write = false } = flags;
  // Taints often go stale because the recipe is gone, so the command also works without one.
  const hasRecipe = (path ?? flags.set ?? flags.data) !== undefined || currentFolderNamesRecipe(flags);
  const plan = hasRecipe ? readGatePlan(path ?? '.', flags) : undefined;
  const configuredTaint = plan?.configuredTaint ?? taintOfFlag(flags);
  const cluster = await connect({ context });
  if (!(await untaintNodes(cluster, { configuredTaint, assumeStale, write }, TERMINAL))) process.exitCode = 1;
}

export function define(program: Command): void {
  const nodes = program.command('nodes').description('Look after the labels and taints of GPU nodes');

  nodes
    .command('label')
    .description("Report the label changes that the GPU Operator's rules ask for. Exit 1 if any is left")
    .option('--write', 'make the changes')
    .option('--watch', 'keep running, and look again when a label that matters changes')
    .addOption(contextOption())
    .action(label);

  withRecipeOptions(nodes.command('untaint'))
    .description('Report the nodes that have a gate taint, or remove it if it is stale. Exit 1 if any is left')
    .option('--assume-stale', 'state that no node is waiting to be tuned; refused while the operator runs')
    .option('--write', 'remove the taints; needs --assume-stale')
    .action(untaint);
}
