import type { Diagnostics, SourceLocation } from '../base/diagnostics.js';
import type { Config } from '../config/config.js';
import type { RecipeConfig } from '../config/recipe-config.js';
import { buildComponent, type RecipeComponent } from './components.js';
import { planGate, type Gate } from './gate.js';
import { parseWorkloadGate } from './operator-taint.js';
import type { ResolvedRecipe } from './resolve.js';
import { checkSelectors, schedulingOf, type Scheduling } from './scheduling.js';
import { OPERATOR_NAMES, type RecipeData, type Registry } from './schema.js';
import { parseRecipeSettings, type Given, type Setting } from './settings.js';
import { isEnabled } from './values.js';

/** The user's configuration, with a `recipe` section even if wavegate.yaml has none. */
export type StackConfig = Config & { readonly recipe: RecipeConfig };

/** What a recipe installs, for any syncer. */
export interface Stack {
  readonly config: StackConfig;
  /** Of the `recipe` section. */
  readonly place: SourceLocation;
  /** The enabled ones, in deployment order. */
  readonly components: readonly RecipeComponent[];
  readonly scheduling: Scheduling;
  readonly gate: Gate;
}

export interface StackInputs extends Pick<Stack, 'config' | 'place'> {
  readonly recipe: ResolvedRecipe;
  readonly registry: Registry;
  readonly data: RecipeData;
  readonly settings: readonly Given[];
  readonly workloadGate?: Given;
}

/** Throws an InputError with every fault, including those that `diagnostics` already holds. */
export function buildStack(inputs: StackInputs, diagnostics: Diagnostics): Stack {
  const { config, place, recipe, registry, data, workloadGate: given } = inputs;
  const scheduling = schedulingOf(config.recipe, place, diagnostics);
  const workloadGate = given && diagnostics.attempt(() => parseWorkloadGate(given.text, given.place, diagnostics));
  const settings = parseRecipeSettings(inputs.settings, recipe.components, registry, diagnostics);
  const settingsOf = (name: string): Setting[] => settings.filter(({ component }) => component === name);

  const enabled = recipe.components.filter((ref) => isEnabled(ref, settingsOf(ref.name), recipe, diagnostics));
  if (enabled.length === 0)
    diagnostics.error({ ...place, message: 'the recipe has no enabled component: enable at least one' });
  const [operatorRef, rival] = enabled.filter(({ name }) => OPERATOR_NAMES.includes(name));
  if (rival) {
    const message = `${OPERATOR_NAMES.join(' and ')} are one operator under two names: disable one of them`;
    diagnostics.error({ ...recipe.placeOf(rival.name), message });
  }
  // A disabled operator is one that is installed some other way, and its pin is still the best guide.
  const operatorVersion =
    (operatorRef ?? recipe.components.find(({ name }) => OPERATOR_NAMES.includes(name)))?.version ?? undefined;

  const defaultNamespace = config.namespace;
  const shared = { recipe, registry, data, scheduling, workloadGate, operatorVersion, defaultNamespace };
  const components = enabled.flatMap(
    (ref) => diagnostics.attempt(() => buildComponent(ref, settingsOf(ref.name), shared, diagnostics)) ?? [],
  );
  for (const { name, tunings } of components) {
    const entry = registry.get(name);
    if (entry && tunings.length > 0) checkSelectors(entry, recipe.criteria, config.recipe, place, diagnostics);
  }
  diagnostics.throwErrors();

  const dependencies = new Map(recipe.components.map((ref) => [ref.name, ref.dependencyRefs ?? []]));
  const operator = components.find(({ name }) => name === operatorRef?.name);
  const gate = planGate({ components, dependencies, operator, operatorVersion, workloadGate }, diagnostics);
  return { config, place, components, scheduling, gate };
}
