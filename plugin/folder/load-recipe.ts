import { resolve } from 'node:path';
import {
  Diagnostics,
  InputError,
  parseWith,
  within,
  type SourceLocation,
  type RawDocument,
} from '../../generators/base/diagnostics.js';
import { RecipeConfig } from '../../generators/config/recipe-config.js';
import { buildRecipe, type LoadedRecipe } from '../../generators/recipe/loaded-recipe.js';
import { resolveCriteria, resolveResult, type ResolvedRecipe } from '../../generators/recipe/resolve.js';
import { RecipeResult, type Registry } from '../../generators/recipe/schema.js';
import type { Given } from '../../generators/recipe/settings.js';
import packageJson from '../../package.json' with { type: 'json' };
import { absolutePath, displayPath, readText, type FileScope } from '../system/files.js';
import { LOCAL_IMAGE } from '../system/image.js';
import { parseDocuments } from '../yaml/parse.js';
import type { SourceFiles } from './read-source.js';
import { DataDirectory } from './recipe-data.js';

export interface RecipeOptions extends FileScope {
  /** Beats `recipe.data`. */
  readonly data?: string;
  /** Applied after `recipe.set`. */
  readonly set?: readonly string[];
  /** Beats `recipe.workloadGate`. */
  readonly workloadGate?: string;
}

/** A source with its `recipe` section, and where that stands. */
interface Request {
  readonly source: SourceFiles;
  readonly config: RecipeConfig;
  readonly place: SourceLocation;
  readonly options: RecipeOptions;
}

/** A flag stands where a fault would name a file. */
function flagPlace(flag: string): SourceLocation {
  return { origin: { file: flag } };
}

function dataPlaceOf({ place, options }: Request): SourceLocation {
  return options.data === undefined ? within(place, 'data') : flagPlace('--data');
}

function openData(request: Request): DataDirectory {
  const { source, config, place, options } = request;
  const base =
    options.data === undefined
      ? config.data && resolve(source.folder, config.data)
      : absolutePath(options.data, options);
  const layers = config.layers.map((layer, position) => ({
    folder: resolve(source.folder, layer),
    place: within(place, 'layers', position),
  }));
  const dataPlace = dataPlaceOf(request);
  if (base) return new DataDirectory([{ folder: base, place: dataPlace }, ...layers], options);
  const message =
    'a recipe needs a data directory, for its registry, values and manifests: set recipe.data in wavegate.yaml, or give --data';
  throw new InputError(place.origin ? { ...dataPlace, message } : message);
}

function recipeResultsOf({ source, config, options }: Request): readonly RawDocument[] {
  if (config.file === undefined) return source.recipeResults;
  const path = resolve(source.folder, config.file);
  const file = displayPath(path, options);
  // The named file is among the source's own when it is the path on the command line.
  const isAmongThem = source.recipeResults.some(({ origin }) => origin.file === file);
  return [...parseDocuments(readText(path, options), file), ...(isAmongThem ? [] : source.recipeResults)];
}

function resolveRecipe(
  request: Request,
  data: DataDirectory,
  registry: Registry,
  diagnostics: Diagnostics,
): ResolvedRecipe {
  const { config, place } = request;
  const [result, second] = recipeResultsOf(request);
  if (config.criteria && result) {
    const message = `${result.origin.file} is a recipe too: keep either the criteria or that RecipeResult`;
    throw new InputError({ ...within(place, 'criteria'), message });
  }
  if (result && second) {
    throw new InputError({
      origin: second.origin,
      message: `a second recipe, after ${result.origin.file}: keep one in a folder`,
    });
  }
  if (result) return resolveResult(parseWith(RecipeResult, result.value, result.origin), result.origin, registry);
  if (!config.criteria)
    throw new InputError({ ...place, message: 'names no recipe: add criteria, or a file that holds a RecipeResult' });
  const catalog = data.catalog(diagnostics);
  diagnostics.throwErrors();
  const query = { criteria: config.criteria, place: within(place, 'criteria'), version: packageJson.version };
  return resolveCriteria(query, catalog, registry, diagnostics);
}

function workloadGateOf({ config, place, options }: Request): Given | undefined {
  if (options.workloadGate !== undefined) return { text: options.workloadGate, place: flagPlace('--workload-gate') };
  return config.workloadGate === undefined
    ? undefined
    : { text: config.workloadGate, place: within(place, 'workloadGate') };
}

function settingsOf({ config, place, options }: Request): Given[] {
  return [
    ...config.set.map((text, position) => ({ text, place: within(place, 'set', position) })),
    ...(options.set ?? []).map((text) => ({ text, place: flagPlace('--set') })),
  ];
}

/** The source's recipe, or undefined if it has neither a `recipe` section nor a RecipeResult. */
export function loadRecipe(source: SourceFiles, options: RecipeOptions = {}): LoadedRecipe | undefined {
  if (!source.config.recipe && source.recipeResults.length === 0) {
    const stray = options.set?.length ? '--set' : options.workloadGate !== undefined && '--workload-gate';
    // A broken wavegate.yaml may well name a recipe.
    if (!stray || source.faults.length > 0) return undefined;
    throw new InputError({
      ...flagPlace(stray),
      message: 'applies to a recipe, and this source has none: leave it out',
    });
  }
  const config = source.config.recipe ?? parseWith(RecipeConfig, {}, { file: 'recipe' });
  const place = source.config.recipe ? { origin: source.configOrigin, path: ['recipe'] } : {};
  const request = { source, config, place, options };
  const diagnostics = new Diagnostics();
  const data = openData(request);
  const registry = data.registry(dataPlaceOf(request));
  const inputs = {
    config: { ...source.config, recipe: config },
    place,
    recipe: resolveRecipe(request, data, registry, diagnostics),
    registry,
    data,
    settings: settingsOf(request),
    workloadGate: workloadGateOf(request),
  };
  return buildRecipe(inputs, LOCAL_IMAGE, diagnostics);
}
