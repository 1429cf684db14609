export type Fields = Record<string, unknown>;
export type StringMap = Record<string, string>;

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Orders by code unit, so that output never depends on the locale. */
export function compareText(left: string, right: string): number {
  return left < right ? -1 : left > right ? 1 : 0;
}

type Entries<Value> = Readonly<Record<string, Value>>;

export function words(text: string): Set<string> {
  return new Set(text.trim().split(/\s+/));
}

export function sortedEntries<Value>(record: Entries<Value>): [string, Value][] {
  return Object.entries(record).sort(([left], [right]) => compareText(left, right));
}

export function sortedBy<Item>(items: readonly Item[], keyOf: (item: Item) => string): Item[] {
  return items.toSorted((left, right) => compareText(keyOf(left), keyOf(right)));
}

export function filterKeys<Value>(record: Entries<Value>, keep: (key: string) => boolean): Record<string, Value> {
  return Object.fromEntries(Object.entries(record).filter(([key]) => keep(key)));
}

export function mapValues<Value, Result>(
  record: Entries<Value>,
  change: (value: Value, key: string) => Result,
): Record<string, Result> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));
}

export function isEmpty(value: object): boolean {
  return Object.keys(value).length === 0;
}

export function unlessEmpty<Value extends object>(value: Value | undefined): Value | undefined {
  return value && !isEmpty(value) ? value : undefined;
}

/** A deep copy with sorted keys, less null and undefined fields. `revise` sees each field after its children. */
export function tidy<Value>(value: Value, revise?: Revise, parentKey = ''): Value {
  if (typeof value !== 'object') return value;
  if (Array.isArray(value)) return value.map((item: unknown) => tidy(item, revise, parentKey)) as Value;
  if (!isFields(value)) return value;
  const copy: Fields = {};
  for (const key of Object.keys(value).sort()) {
    const child = tidy(value[key], revise, key);
    const field = revise && child !== null && child !== undefined ? revise(child, key, parentKey) : child;
    if (field === null || field === undefined || key === '__proto__') continue;
    copy[key] = field;
  }
  return copy as Value;
}

/** Gives a field's new value, or undefined to drop it. The parent of a list's items is the list. */
export type Revise = (value: unknown, key: string, parentKey: string) => unknown;

/** The value less its undefined fields. Only what holds one is copied. */
export function withoutUndefined<Value>(value: Value): Value {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) {
    const items = value.map(withoutUndefined);
    return items.some((item, at) => item !== value[at]) ? (items as Value) : value;
  }
  const fields = value as Fields;
  const keys = Object.keys(fields);
  const children = keys.map((key) => withoutUndefined(fields[key]));
  if (keys.every((key, at) => children[at] !== undefined && children[at] === fields[key])) return value;
  const copy: Fields = {};
  keys.forEach((key, at) => {
    if (children[at] !== undefined) copy[key] = children[at];
  });
  return copy as Value;
}

/** Calls `visit` with every field, at any depth. */
export function visitFields(value: unknown, visit: (field: unknown, key: string) => void): void {
  if (Array.isArray(value)) {
    for (const item of value) visitFields(item, visit);
  } else if (isFields(value)) {
    for (const key of Object.keys(value)) {
      const field = value[key];
      visit(field, key);
      if (typeof field === 'object') visitFields(field, visit);
    }
  }
}

export function withSortedKeys<Value>(value: Value): Value {
  if (Array.isArray(value)) return value.map(withSortedKeys) as Value;
  if (!isFields(value)) return value;
  const keys = Object.keys(value).sort(compareText);
  return Object.fromEntries(keys.map((key) => [key, withSortedKeys(value[key])])) as Value;
}

export function fieldsOf(value: unknown): Fields {
  return isFields(value) ? value : {};
}

/** The value as a ledger's file would give it back. */
export function asStored<Value>(value: Value): Value {
  return JSON.parse(JSON.stringify(value)) as Value;
}

/** One item for each key: the last, in the place of the first. */
export function distinctBy<Item>(items: readonly Item[], keyOf: (item: Item) => string): Item[] {
  return [...new Map(items.map((item) => [keyOf(item), item])).values()];
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
