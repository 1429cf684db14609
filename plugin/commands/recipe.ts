import { Diagnostics, InputError } from '../../generators/base/diagnostics.js';
import { loadRecipe, type RecipeOptions } from '../folder/load-recipe.js';
import { readSource, type SourceOptions } from '../folder/read-source.js';
import { print, sayWarnings } from '../system/terminal.js';
import { printJson, printYaml } from '../yaml/print.js';

export interface RecipeFlags extends RecipeOptions, SourceOptions {
  readonly output: 'yaml' | 'json';
}

export function recipe(path: string, flags: RecipeFlags): void {
  const source = readSource(path, flags);
  const diagnostics = new Diagnostics();
  for (const diagnostic of source.faults) diagnostics.error(diagnostic);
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
