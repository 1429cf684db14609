import type { Command } from 'commander';
import { Diagnostics, InputError } from '../../generators/base/diagnostics.js';
import { loadRecipe, type RecipeOptions } from '../folder/load-recipe.js';
import { readSource, type SourceOptions } from '../folder/read-source.js';
import { print, sayWarnings } from '../system/terminal.js';
import { printJson, printYaml } from '../yaml/print.js';
import { collect, outputOption, pathArgument, rootOption } from './options.js';

interface RecipeFlags extends RecipeOptions, SourceOptions {
  readonly output: 'yaml' | 'json';
}

function recipe(path: string, flags: RecipeFlags): void {
  const source = readSource(path, flags);
  const diagnostics = new Diagnostics(source.faults);
  const loaded = diagnostics.attempt(() => loadRecipe(source, flags));
  for (const deadlock of loaded?.stack.gate.deadlocks ?? []) diagnostics.error(deadlock);
  diagnostics.throwErrors();
  if (!loaded) {
    throw new InputError({
      origin: { file: path },
      message: 'holds no recipe: add a recipe section to wavegate.yaml, or a RecipeResult',
    });
  }
  sayWarnings([...source.warnings, ...loaded.warnings]);
  print((flags.output === 'json' ? printJson : printYaml)(loaded.result));
}

export function define(program: Command): void {
  program
    .command('recipe')
    .description('print the resolved AICR recipe, as a RecipeResult')
    .addArgument(pathArgument())
    .addOption(outputOption('yaml', 'json'))
    .option('--config <file>', "read settings from this file instead of the folder's wavegate.yaml")
    .option('--data <dir>', 'the AICR data directory, instead of recipe.data')
    .option('--set <component:path=value>', 'check a value as render would; it is no part of the recipe', collect)
    .option('--workload-gate <taint>', 'check a gate taint as render would; it is no part of the recipe')
    .addOption(rootOption())
    .action(recipe);
}
