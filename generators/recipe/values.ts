import { InputError, within, type Diagnostics, type SourceLocation } from '../base/diagnostics.js';
import { isFields, type Fields } from '../base/records.js';
import type { ResolvedRecipe } from './resolve.js';
import type { Injection } from './scheduling.js';
import { readRequired, type ComponentRef, type DataFile, type RecipeData } from './schema.js';
import { settingFault, valueOf, type Setting } from './settings.js';
import { mergeValues, valueAt, withValue } from './value-paths.js';

export interface EffectiveValues {
  readonly values: Fields;
  /** Where the value at a path was last written, and by which setting if by one. */
  sourceOf(path: readonly string[]): { place: SourceLocation; setting?: Setting };
}

interface ValuesLayer {
  readonly values: Fields;
  readonly place: SourceLocation;
}

const SWITCH_WORDS = new Map([
  ...['1', 't', 'T', 'true', 'TRUE', 'True'].map((word) => [word, true] as const),
  ...['0', 'f', 'F', 'false', 'FALSE', 'False'].map((word) => [word, false] as const),
]);

function isSwitch({ path }: Setting): boolean {
  return path.length === 1 && path[0] === 'enabled';
}

/** `settings` are this component's. They beat the recipe. */
export function isEnabled(
  ref: ComponentRef,
  settings: readonly Setting[],
  recipe: ResolvedRecipe,
  diagnostics: Diagnostics,
): boolean {
  const declared = ref.overrides?.enabled;
  if (declared !== undefined && typeof declared !== 'boolean') {
    const message = `${ref.name} stays enabled, since this is not a boolean: write true or false, without quotes`;
    diagnostics.warn({ ...within(recipe.placeOf(ref.name, 'overrides'), 'enabled'), message });
  }
  let enabled = declared !== false;
  for (const setting of settings.filter(isSwitch)) {
    if (!SWITCH_WORDS.has(setting.written)) diagnostics.warn(settingFault(setting, 'ignored: write true or false'));
    enabled = SWITCH_WORDS.get(setting.written) ?? enabled;
  }
  return enabled;
}

function layersOfFile(file: DataFile, data: RecipeData): ValuesLayer[] {
  return data.parse(file).map(({ value, origin }, position) => {
    if (position > 0)
      throw new InputError({ origin, path: [], message: 'a values file holds one document: merge them' });
    if (!isFields(value)) throw new InputError({ origin, path: [], message: 'expected a map of values' });
    return { values: value, place: { origin } };
  });
}

/** A component's own values.yaml lies under its valuesFile, but only if it names one. */
function layersOf(ref: ComponentRef, recipe: ResolvedRecipe, data: RecipeData): ValuesLayer[] {
  // Only enabled components get here. A template must not take a re-enabled one for disabled.
  const overrides = { ...ref.overrides, ...(ref.overrides?.enabled === false && { enabled: true }) };
  const inline = { values: overrides, place: recipe.placeOf(ref.name, 'overrides') };
  if (!ref.valuesFile) return [inline];
  const place = recipe.placeOf(ref.name, 'valuesFile');
  const basePath = `components/${ref.name}/values.yaml`;
  const files = [readRequired(data, ref.valuesFile, place)];
  const base = ref.valuesFile === basePath ? undefined : data.read(basePath, place);
  if (base) files.unshift(base);
  return [...files.flatMap((file) => layersOfFile(file, data)), inline];
}

/** The leading part of the path that holds something other than a map, if any does. */
function obstacleOn(values: Fields, path: readonly string[]): string | undefined {
  const prefixes = path.slice(1).map((_, position) => path.slice(0, position + 1));
  return prefixes.find((prefix) => !isFields(valueAt(values, prefix) ?? {}))?.join('.');
}

export interface ValueInputs {
  readonly recipe: ResolvedRecipe;
  readonly data: RecipeData;
  /** This component's. */
  readonly settings: readonly Setting[];
  readonly injections: readonly Injection[];
}

/** From lowest to highest: values files, overrides, settings, scheduling. */
export function effectiveValues(ref: ComponentRef, inputs: ValueInputs, diagnostics: Diagnostics): EffectiveValues {
  const layers = layersOf(ref, inputs.recipe, inputs.data);
  let values = layers.map((layer) => layer.values).reduce(mergeValues, {});
  const applied: Setting[] = [];
  for (const setting of inputs.settings.filter((each) => !isSwitch(each))) {
    const obstacle = obstacleOn(values, setting.path);
    const injected = inputs.injections.find(({ path }) =>
      path.every((key, position) => key === setting.path[position]),
    );
    if (injected) {
      const message = `ignored, since ${injected.path.join('.')} comes from the selectors and tolerations under recipe in wavegate.yaml`;
      diagnostics.warn(settingFault(setting, message));
    } else if (obstacle) diagnostics.warn(settingFault(setting, `ignored, since ${obstacle} is not a map`));
    else {
      values = withValue(values, setting.path, valueOf(setting, diagnostics));
      applied.push(setting);
    }
  }
  for (const { path, value } of inputs.injections) values = withValue(values, path, value);
  return {
    values,
    sourceOf(path) {
      const setting = applied.findLast((each) => path.every((key, position) => key === each.path[position]));
      const layer = layers.findLast((each) => valueAt(each.values, path) !== undefined);
      return { place: setting?.place ?? within(layer?.place ?? {}, ...path), setting };
    },
  };
}
