import { Option, type Command } from 'commander';
import { InputError, parseWith } from '../../generators/base/diagnostics.js';
import { NamespaceName } from '../../generators/config/config.js';
import type { GatePlan } from '../../generators/nodes/gate-plan.js';
import { connect } from '../cluster/client.js';
import { checkGate, waitForGate, type GateResult } from '../nodes/gate.js';
import { TERMINAL } from '../nodes/output.js';
import { readGatePlan, taintOfFlag, type GateRecipeFlags } from '../nodes/recipe-gate.js';
import { shutdownSignal } from '../system/delay.js';
import { say } from '../system/terminal.js';
import { collect, secondsUpTo, withRecipeOptions } from './options.js';

interface GateFlags extends GateRecipeFlags {
  readonly context?: string;
  readonly wait?: boolean;
  readonly interval: number;
  readonly timeout?: number;
  readonly operatorNamespace?: string;
  readonly operatorVersion?: string;
  readonly tuning?: string[];
  readonly statusOnly?: boolean;
}

function planOf(path: string | undefined, flags: GateFlags): GatePlan | undefined {
  const { operatorNamespace, operatorVersion, tuning, statusOnly } = flags;
  if ((operatorNamespace ?? operatorVersion ?? tuning ?? statusOnly) === undefined)
    return readGatePlan(path ?? '.', flags);
  if (path !== undefined || operatorNamespace === undefined || tuning === undefined) {
    throw new InputError('describe the gate either by a recipe folder alone, or by --operator-namespace and --tuning');
  }
  return {
    operatorNamespace: parseWith(NamespaceName, operatorNamespace, { file: '--operator-namespace' }),
    operatorVersion,
    configuredTaint: taintOfFlag(flags),
    tunings: tuning,
    runtimeRequired: !statusOnly,
  };
}

async function resultOf(
  plan: GatePlan | undefined,
  { context, wait, interval, timeout }: GateFlags,
): Promise<GateResult> {
  if (!plan) return { state: 'skipped', reasons: ['the recipe has no NodeWright or Skyhook operator'], warnings: [] };
  const cluster = await connect({ context });
  if (!wait) {
    const result = await checkGate(cluster, plan);
    for (const warning of result.warnings) say(`warning: ${warning}`);
    return result;
  }
  const end = new AbortController();
  shutdownSignal().addEventListener('abort', () => end.abort());
  if (timeout) setTimeout(() => end.abort(), timeout * 1000).unref();
  return waitForGate(cluster, plan, { intervalSeconds: interval, signal: end.signal, say });
}

async function gate(path: string | undefined, flags: GateFlags): Promise<void> {
  const { state, reasons } = await resultOf(planOf(path, flags), flags);
  for (const reason of reasons) TERMINAL.print(`${state}: ${reason}`);
  if (state === 'closed') process.exitCode = 1;
}

export function define(program: Command): void {
  const seconds = secondsUpTo(7 * 24 * 3600);
  const ofRecipe = ['set', 'data', 'root'];
  withRecipeOptions(program.command('gate'))
    .description('Check that node tuning is complete and its taint is gone. Exit 1 while the gate is closed')
    .option('--wait', 'keep checking until the gate opens')
    .addOption(new Option('--interval <seconds>', 'the time between checks').argParser(seconds).default(5))
    .addOption(
      new Option('--timeout <seconds>', 'wait, but no longer than this').argParser(seconds).implies({ wait: true }),
    )
    .optionsGroup('In place of a recipe, as the gate Job runs it:')
    .addOption(new Option('--operator-namespace <name>', "the NodeWright operator's namespace").conflicts(ofRecipe))
    .option('--operator-version <version>', "the operator's pinned version")
    .option('--tuning <name>', 'a NodeWright or Skyhook that must be complete; repeat for more', collect)
    .option('--status-only', 'ignore taints, as for tuning without runtimeRequired')
    .action(gate);
}
