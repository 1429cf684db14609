import { InputError, type Diagnostic, type Diagnostics, type SourceLocation } from '../base/diagnostics.js';
import { namesOf, type ComponentRef, type Registry } from './schema.js';

/** Text from a flag or from wavegate.yaml. */
export interface Given {
  readonly text: string;
  readonly place: SourceLocation;
}

/** One `component:path.to.key=value`. */
export interface Setting extends Given {
  readonly component: string;
  readonly path: readonly string[];
  readonly written: string;
}

export function settingFault({ text, place }: Given, message: string): Diagnostic {
  return { ...place, message: `${text}: ${message}` };
}

/** AICR's typing: a boolean, else a number, else text. */
export function valueOf(setting: Setting, diagnostics: Diagnostics): unknown {
  const { written } = setting;
  if (written === 'true' || written === 'false') return written === 'true';
  if (!/^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(written)) return written;
  const value = Number(written);
  const advice = 'to keep it as text, set it in a values file or under overrides';
  if (Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    diagnostics.error(settingFault(setting, `the number is too large to keep exactly: ${advice}`));
  } else if (String(value) !== written) {
    diagnostics.warn(settingFault(setting, `this is read as the number ${value}: ${advice}`));
  }
  return value;
}

function componentFor(key: string, refs: readonly ComponentRef[], registry: Registry): string | undefined {
  const names = refs.map(({ name }) => name);
  if (names.includes(key)) return key;
  return names.find((name) => registry.get(name)?.valueOverrideKeys?.includes(key) || namesOf(name).includes(key));
}

function parseSetting(given: Given, refs: readonly ComponentRef[], registry: Registry): Setting {
  const [, key, dotted = '', written = ''] = /^([^:]+):([^=]+)=(.+)$/s.exec(given.text) ?? [];
  const path = dotted.split('.');
  if (key === undefined || path.includes('')) {
    throw new InputError(settingFault(given, 'write component:path.to.key=value'));
  }
  if (/[[\]\\\s]/.test(dotted)) {
    const message = 'a path has no list indexes, escapes or spaces: set this in a values file or under overrides';
    throw new InputError(settingFault(given, message));
  }
  const component = componentFor(key, refs, registry);
  if (component) return { ...given, component, path, written };
  const known = refs.map(({ name }) => name).toSorted();
  throw new InputError(
    settingFault(given, `unknown component ${JSON.stringify(key)}: this recipe has ${known.join(', ')}`),
  );
}

/** A comma separates settings only if another follows, so that a value may hold one. */
export function parseRecipeSettings(
  givens: readonly Given[],
  refs: readonly ComponentRef[],
  registry: Registry,
  diagnostics: Diagnostics,
): Setting[] {
  return givens
    .flatMap(({ text, place }) => text.split(/,\s*(?=[\w-]+:[^,:=]+=)/).map((part) => ({ text: part, place })))
    .flatMap((given) => diagnostics.attempt(() => parseSetting(given, refs, registry)) ?? []);
}
