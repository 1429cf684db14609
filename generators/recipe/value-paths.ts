import { isFields, type Fields } from '../base/records.js';

function ownValue(values: unknown, key: string): unknown {
  return isFields(values) && Object.hasOwn(values, key) ? values[key] : undefined;
}

export function valueAt(values: unknown, path: readonly string[]): unknown {
  return path.reduce(ownValue, values);
}

/** A copy with `value` at `path`. Whatever is on the way and is not a map becomes one. */
export function withValue(values: unknown, [key = '', ...rest]: readonly string[], value: unknown): Fields {
  const inner = rest.length === 0 ? value : withValue(ownValue(values, key), rest, value);
  return { ...(isFields(values) ? values : {}), [key]: inner };
}

/** Maps merge; anything else replaces, null included, which Helm takes as "unset the chart's default". */
export function mergeValues(lower: Fields, upper: Fields): Fields {
  const merged = Object.entries(upper).map(([key, value]): [string, unknown] => {
    const below = ownValue(lower, key);
    return [key, isFields(below) && isFields(value) ? mergeValues(below, value) : value];
  });
  return { ...lower, ...Object.fromEntries(merged) };
}
