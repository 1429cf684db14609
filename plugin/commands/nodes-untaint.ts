import { connect } from '../cluster/client.js';
import { TERMINAL } from '../nodes/output.js';
import { currentFolderNamesRecipe, readGatePlan, taintOfFlag, type GateRecipeFlags } from '../nodes/recipe-gate.js';
import { untaintNodes } from '../nodes/untaint.js';

export interface UntaintFlags extends GateRecipeFlags {
  readonly context?: string;
  readonly assumeStale?: boolean;
  readonly write?: boolean;
}

export async function untaint(path: string | undefined, flags: UntaintFlags): Promise<void> {
  const { context, assumeStale = false, write = false } = flags;
  // Taints often go stale because the recipe is gone, so the command also works without one.
  const hasRecipe = (path ?? flags.set ?? flags.data) !== undefined || currentFolderNamesRecipe(flags);
  const plan = hasRecipe ? readGatePlan(path ?? '.', flags) : undefined;
  const configuredTaint = plan?.configuredTaint ?? taintOfFlag(flags);
  const cluster = await connect({ context });
  if (!(await untaintNodes(cluster, { configuredTaint, assumeStale, write }, TERMINAL))) process.exitCode = 1;
}
