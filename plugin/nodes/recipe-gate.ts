import { existsSync } from 'node:fs';
import { InputError } from '../../generators/base/diagnostics.js';
import { CONFIG_FILE } from '../../generators/config/config.js';
import { parseTaint, type Taint } from '../../generators/kube/taint.js';
import type { GatePlan } from '../../generators/nodes/gate-plan.js';
import { loadRecipe } from '../folder/load-recipe.js';
import { readSource, type SourceFiles } from '../folder/read-source.js';
import { sayWarnings } from '../system/terminal.js';

export interface GateRecipeFlags {
  readonly workloadGate?: string;
  readonly set?: string[];
  readonly data?: string;
  readonly root?: string;
}

export function taintOfFlag({ workloadGate }: GateRecipeFlags): Taint | undefined {
  return workloadGate === undefined ? undefined : parseTaint(workloadGate, { origin: { file: '--workload-gate' } });
}

function readWholeSource(path: string, root: string | undefined): SourceFiles {
  const source = readSource(path, { root });
  if (source.faults.length > 0) throw new InputError(source.faults);
  return source;
}

export function currentFolderNamesRecipe({ root }: GateRecipeFlags): boolean {
  if (!existsSync(CONFIG_FILE)) return false;
  const { config, recipeResults } = readWholeSource('.', root);
  return config.recipe !== undefined || recipeResults.length > 0;
}

/** The gate of the recipe that a folder names, or undefined if that recipe has neither tuning nor its operator. */
export function readGatePlan(path: string, { workloadGate, set, data, root }: GateRecipeFlags): GatePlan | undefined {
  const source = readWholeSource(path, root);
  const recipe = loadRecipe(source, { workloadGate, set, data, root });
  if (!recipe) throw new InputError(`${path} names no recipe: give a folder whose ${CONFIG_FILE} has a recipe section`);
  sayWarnings(source.warnings);
  return recipe.gatePlan;
}
