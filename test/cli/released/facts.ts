import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT } from '../../support/cli.js';

// An interface is boiled down to a list of facts. A later release may add facts, but must keep each released one.

export const RELEASED = join(PROJECT, 'fixtures/released');
export const golden = (path) => readFileSync(join(RELEASED, path), 'utf8');

export function assertKept(released: string[], current: string[]) {
  assert.ok(released.length > 0, 'the golden is empty');
  const lost = released.filter((fact) => !current.includes(fact));
  assert.ok(lost.length === 0, `released, and now gone or changed:\n  ${lost.join('\n  ')}`);
}

function entryFacts(term, description) {
  const [, value = ''] = /( [<[].*)$/.exec(term) ?? [];
  const flags = term.startsWith('-') ? term.replace(value, '').split(', ') : [];
  const name = flags.at(-1) ?? term.split(/[ |]/)[0];
  const [, choices = ''] = /\(choices: ("[^"]*"(?:, "[^"]*")*)/.exec(description) ?? [];
  // A default in prose is part of the description, and may be reworded.
  const [, literal] = /default: ("[^"]*"|[\d.]+|true|false)\)/.exec(description) ?? [];
  return [
    ...(flags.length > 0 ? flags.map((flag) => `${flag}${value} is ${name}`) : [name]),
    ...(choices.match(/"[^"]*"/g) ?? []).map((choice) => `${name} takes ${choice}`),
    ...(literal ? [`${name} defaults to ${literal}`] : []),
  ];
}

/** The commands, arguments and flags of a `--help`, with their value names, choices and defaults. */
export function helpFacts(help: string) {
  const usage = help.split('\n')[0].replace(' [options]', '');
  const positions = (usage.match(/[<[]\S+/g) ?? []).map((name, at) => `argument ${at + 1} is ${name}`);
  const entries = [...help.replace(/\n {3,}/g, '  ').matchAll(/^ {2}(\S.*?)(?: {2,}(.*))?$/gm)];
  return [...positions, ...entries.flatMap(([, term, text = '']) => entryFacts(term, text.replace(/\s+/g, ' ')))];
}

/** Scripts branch on these, so their values are pinned too. */
const NAMED_VALUES = new Set(['apiVersion', 'kind', 'verdict', 'state', 'reason', 'phase', 'change', 'target']);

/** Each path of a JSON value, with its type. The items of a list share one path. */
export function shapeFacts(json) {
  const types = new Map<string, Set<string>>();
  const values = new Set<string>();
  function visit(value, path, key = '') {
    const type = value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
    types.set(path, (types.get(path) ?? new Set()).add(type));
    if (type === 'string' && NAMED_VALUES.has(key)) values.add(`${path} = ${value}`);
    if (type === 'array') for (const item of value) visit(item, `${path}[]`);
    if (type === 'object') for (const [name, field] of Object.entries(value)) visit(field, `${path}.${name}`, name);
  }
  visit(JSON.parse(JSON.stringify(json)), '$');
  return [...[...types].map(([path, names]) => `${path}: ${[...names].sort().join(' | ')}`), ...values].sort();
}

/** A list of manifests is pinned down to each object's identity. What is inside them is Kubernetes' format. */
export function listFacts(json, key = 'items') {
  const identities = json[key].map(({ apiVersion, kind, metadata: { name, namespace } }) => ({
    apiVersion,
    kind,
    metadata: { name, namespace },
  }));
  const names = identities.map(({ kind, metadata }) => `holds ${kind} ${metadata.name}`);
  return [...shapeFacts({ ...json, [key]: identities }), ...names];
}

/** Each key that a JSON Schema takes, with its type, choices and default. */
export function schemaFacts(schema, path = '$') {
  return [
    ...[schema.type ?? []].flat().map((type) => `${path}: ${type}`),
    ...(schema.enum ?? []).map((choice) => `${path} takes ${choice}`),
    ...('default' in schema ? [`${path} defaults to ${JSON.stringify(schema.default)}`] : []),
    ...(schema.anyOf ?? []).flatMap((choice) => schemaFacts(choice, path)),
    ...(schema.items ? schemaFacts(schema.items, `${path}[]`) : []),
    ...Object.entries(schema.properties ?? {}).flatMap(([key, field]) => schemaFacts(field, `${path}.${key}`)),
  ];
}
