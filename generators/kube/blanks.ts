// To Kubernetes a field with no value is absent. But it is more often a half-made edit, or a template's unset variable,
// and its default may then move, rescale or restart a graph.
import type * as z from 'zod';
import {
  InputError,
  parseWith,
  type Diagnostic,
  type Diagnostics,
  type FieldPath,
  type Origin,
} from '../base/diagnostics.js';
import { fieldsOf, isFields, words, type Fields } from '../base/records.js';
import { cleanObject, withoutNulls } from './clean.js';
import { withHookNamed } from './hooks.js';
import { STRATEGY_ANNOTATION, SURGE_ANNOTATION, TARGET_ANNOTATION, UNAVAILABLE_ANNOTATION } from './keys.js';
import { GRAPH_KIND, Manifest } from './manifest.js';
import { AMOUNT_MAPS } from './quantity.js';

const NAME_THE_NAMESPACE = 'has no value: name the namespace, or remove the line to use';
const LEFT_OUT = 'it is left out';

/** The settings whose absence is not a value. */
const SETTING_OUTCOMES = new Map([
  ['gpuBudget', 'GPUs have no limit'],
  ['recipe.workloadGate', "the recipe's own taint or the operator's default taint is used"],
]);

/** Where a slip in braces is an error. The other sections have always let an unknown blank field pass. */
const STRICT_SECTIONS = words('rollout autoscaling helm');

const GRAPH_OUTCOMES = new Map([
  ['nodeCount', '2 is used'],
  [SURGE_ANNOTATION, `the graph's own or "25%" is used`],
  [UNAVAILABLE_ANNOTATION, `the graph's own or "25%" is used`],
  [STRATEGY_ANNOTATION, "the graph's own or RollingUpdate is used"],
  [TARGET_ANNOTATION, 'the target of wavegate.yaml is used'],
]);

/** A pod's schema is open, so a graph's scalars are known by name, or by the mapping that they stand in. */
const TEXT_MAPS = words('annotations labels nodeSelector');
const GRAPH_SCALARS = words(`
  backendFramework type componentType image value envFromSecret gpuType workingDir size disabled enabled
  sharedMemorySize runtimeVersionOverride globalDynamoNamespace minAvailable packDomain priorityClassName schedulerName
  serviceAccountName runtimeClassName terminationGracePeriodSeconds`);

/** A blank item of a list is not among them: the schema refuses it. */
function blankPathsIn(value: unknown): FieldPath[] {
  if (typeof value !== 'object' || value === null) return [];
  const isList = Array.isArray(value);
  return Object.entries(value).flatMap(([key, child]) => {
    if (child === null) return isList ? [] : [[key]];
    return blankPathsIn(child).map((path) => [isList ? Number(key) : key, ...path]);
  });
}

function warningOf(outcome: string): string {
  return `has no value, so ${outcome}: give one, or remove the line`;
}

function withoutBlankNamespace(fields: Fields, refuse: () => void): Fields {
  const { namespace, ...rest } = fields;
  if (namespace !== null && namespace !== '') return fields;
  refuse();
  return rest;
}

function expectsCollection(issue: z.core.$ZodIssue): boolean {
  return (
    issue.code === 'invalid_union' || (issue.code === 'invalid_type' && /^(object|record|array)$/.test(issue.expected))
  );
}

/** In braces, YAML makes a blank field of the 5 in `{maxRatio: 1,5}`, and of all of `{holdSeconds:600}`. */
function slipsInBraces(path: FieldPath, origin: Origin): Diagnostic[] {
  const key = String(path.at(-1));
  if (!STRICT_SECTIONS.has(String(path[0]))) return [];
  const place = { origin, path: path.slice(0, -1) };
  if (/^\d+$/.test(key))
    return [{ ...place, message: 'a comma cuts a number in two: write it without, as in 1.5 or 1000' }];
  return key.includes(':') ? [{ ...place, message: `"${key}" is read as one word: put a space after the colon` }] : [];
}

/** Parses what wavegate.yaml holds. A blank mapping or list is empty, and a blank scalar is reported. */
export function parseSettings<Schema extends z.ZodType>(
  schema: Schema,
  written: unknown,
  origin: Origin,
  diagnostics: Diagnostics,
): z.output<Schema> {
  const refuse = (): void =>
    diagnostics.error({ origin, path: ['namespace'], message: `${NAME_THE_NAMESPACE} "default"` });
  const value = isFields(written) ? withoutBlankNamespace(written, refuse) : written;
  const blanks = blankPathsIn(value);
  const slips = blanks.flatMap((path) => slipsInBraces(path, origin));
  if (slips.length > 0) throw new InputError(slips);
  const settings = parseWith(schema, withoutNulls(value), origin);
  // What the schema says of a null tells which type the field has.
  const issues = blanks.length > 0 ? (schema.safeParse(value).error?.issues ?? []) : [];
  for (const path of blanks) {
    const name = path.join('.');
    if (issues.some((issue) => issue.path.join('.') === name && expectsCollection(issue))) continue;
    const used = path.reduce<unknown>((parent, key) => fieldsOf(parent)[String(key)], settings);
    const outcome = SETTING_OUTCOMES.get(name) ?? (used === undefined ? LEFT_OUT : `${JSON.stringify(used)} is used`);
    diagnostics.warn({ origin, path, message: warningOf(outcome) });
  }
  return settings;
}

function outcomeInGraph(path: FieldPath): string | undefined {
  const [parent = '', key = ''] = path.slice(-2).map(String);
  if (AMOUNT_MAPS.has(parent) && key !== 'custom') return 'none is asked for';
  return GRAPH_OUTCOMES.get(key) ?? (TEXT_MAPS.has(parent) || GRAPH_SCALARS.has(key) ? LEFT_OUT : undefined);
}

function checkedGraph({ status, ...graph }: Fields, origin: Origin, diagnostics: Diagnostics): Fields {
  for (const path of blankPathsIn(graph)) {
    const outcome = outcomeInGraph(path);
    if (outcome) diagnostics.warn({ origin, path, message: warningOf(outcome) });
    if (path.length === 4 && /^(services|components)$/.test(String(path[1])) && path[3] === 'replicas') {
      diagnostics.error({ origin, path, message: 'has no value: give the count, or remove the line to run 1' });
    }
  }
  if (!isFields(graph.metadata)) return graph;
  const message = `${NAME_THE_NAMESPACE} that of wavegate.yaml`;
  const refuse = (): void => diagnostics.error({ origin, path: ['metadata', 'namespace'], message });
  return { ...graph, metadata: withoutBlankNamespace(graph.metadata, refuse) };
}

/** Parses an object of the source, less its blank fields and all that a cluster adds. */
export function parseObject(value: unknown, origin: Origin, diagnostics: Diagnostics): Manifest {
  if (!isFields(value)) return parseWith(Manifest, value, origin);
  if (value.kind === GRAPH_KIND)
    return parseWith(Manifest, cleanObject(checkedGraph(value, origin, diagnostics)), origin);
  if (fieldsOf(value.metadata).namespace === null) {
    diagnostics.warn({ origin, path: ['metadata', 'namespace'], message: warningOf('that of wavegate.yaml is used') });
  }
  return parseWith(Manifest, withHookNamed(cleanObject(value)), origin);
}
