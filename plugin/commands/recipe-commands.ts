import type { Command } from 'commander';
import { collect, outputOption, pathArgument, rootOption } from './options.js';
import type { RecipeFlags } from './recipe.js';

export function addRecipeCommands(program: Command): void {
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
    .action(async (path: string, flags: RecipeFlags) => (await import('./recipe.js')).recipe(path, flags));
}
