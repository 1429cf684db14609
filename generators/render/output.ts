import type { Syncer } from '../config/config.js';
import type { Project } from '../project/project.js';
import type { LoadedRecipe, RecipeOutput } from '../recipe/loaded-recipe.js';
import { renderProject, type RenderOptions } from './render-project.js';

export type ProjectWithRecipe = Project & { readonly recipe?: LoadedRecipe };

/** A folder with graphs only names its recipe. One without renders it. */
export function renderedRecipeOf(folder: ProjectWithRecipe | undefined): LoadedRecipe | undefined {
  return folder?.graphs.length === 0 ? folder.recipe : undefined;
}

/** A folder's whole output. */
export function renderFolder(
  project: ProjectWithRecipe,
  options: RenderOptions & {
    readonly syncer: Syncer;
    /** Where the output will lie, from the top of the repository. A recipe's Flux Kustomizations point into it. */
    readonly outPath?: string;
  },
): RecipeOutput {
  const manifests = renderProject(project, options);
  const stack = renderedRecipeOf(project)?.render(options.syncer, options.outPath);
  if (!stack) return { manifests };
  return { ...stack, manifests: [...stack.manifests, ...manifests] };
}
