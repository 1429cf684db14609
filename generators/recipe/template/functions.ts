import { compareText, isFields } from '../../base/records.js';
import { writeYaml } from '../../base/yaml-writer.js';
import { isZeroValue } from '../merge.js';

/** A fault in one action. Whoever catches it knows the line. */
export class ActionError extends Error {}

export function isTrue(value: unknown): boolean {
  return !isZeroValue(value);
}

function isMissing(value: unknown): value is null | undefined {
  return value === undefined || value === null;
}

/** Go's default formatting. */
function format(value: unknown): string {
  if (isMissing(value)) return '<nil>';
  if (Array.isArray(value)) return `[${value.map(format).join(' ')}]`;
  if (!isFields(value)) return String(value);
  const keys = Object.keys(value).sort(compareText);
  return `map[${keys.map((key) => `${key}:${format(value[key])}`).join(' ')}]`;
}

function present(value: unknown): unknown {
  if (isMissing(value)) throw new ActionError('the value is missing: set it, or guard it with if or default');
  return value;
}

export function printed(value: unknown): string {
  return format(present(value));
}

function text(value: unknown): string {
  if (typeof present(value) !== 'string') throw new ActionError(`expected text, not ${format(value)}: use toString`);
  return value as string;
}

function count(value: unknown): number {
  if (typeof value === 'number' && Number.isInteger(value) && Math.abs(value) <= 1000) return value;
  throw new ActionError(`expected a whole number up to 1000, not ${format(value)}`);
}

/** A key of a missing map is missing too, as in Go. */
export function lookUp(container: unknown, key: unknown): unknown {
  if (isMissing(container)) return undefined;
  if (Array.isArray(container) && typeof key === 'number') return container[key];
  if (!isFields(container))
    throw new ActionError(`cannot look up ${format(key)} in ${format(container)}: it is not a map`);
  return Object.hasOwn(container, text(key)) ? container[text(key)] : undefined;
}

function equals(left: unknown, right: unknown): boolean {
  if (isMissing(left) || isMissing(right)) return isMissing(left) && isMissing(right);
  if (typeof left === typeof right && typeof left !== 'object') return left === right;
  throw new ActionError(`cannot compare ${JSON.stringify(left)} with ${JSON.stringify(right)}: use toString on both`);
}

function printf(pattern: unknown, ...values: unknown[]): string {
  const result = text(pattern).replace(/%(.?)/gs, (verb) => {
    if (verb === '%%') return '%';
    if (verb === '%q') return JSON.stringify(text(values.shift()));
    if (/%[sdvt]/.test(verb)) return printed(values.shift());
    throw new ActionError(`printf has no verb ${verb} here: use %s, %d, %t, %v or %q`);
  });
  if (values.length > 0) throw new ActionError('printf was given more values than verbs');
  return result;
}

function nindent(width: unknown, value: unknown): string {
  return `\n${text(value).replace(/^(?=.)/gm, ' '.repeat(Math.max(0, count(width))))}`;
}

function trimSuffix(suffix: unknown, value: unknown): string {
  const whole = text(value);
  return whole.endsWith(text(suffix)) ? whole.slice(0, whole.length - text(suffix).length) : whole;
}

export interface TemplateFunction {
  /** The fewest and the most arguments. */
  readonly arity: readonly [number, number];
  readonly call: (...values: unknown[]) => unknown;
  /** Arguments after one for which this holds are not evaluated. */
  readonly stopsAt?: (value: unknown) => boolean;
}

function fixed(call: (...values: unknown[]) => unknown): TemplateFunction {
  return { arity: [call.length, call.length], call };
}

export const FUNCTIONS: ReadonlyMap<string, TemplateFunction> = new Map<string, TemplateFunction>([
  ['and', { arity: [1, Infinity], call: (...values) => values.at(-1), stopsAt: isZeroValue }],
  ['or', { arity: [1, Infinity], call: (...values) => values.at(-1), stopsAt: isTrue }],
  ['not', fixed(isZeroValue)],
  ['eq', { arity: [2, Infinity], call: (left, ...others) => others.some((right) => equals(left, right)) }],
  ['ne', fixed((left, right) => !equals(left, right))],
  ['index', { arity: [2, Infinity], call: (container, ...keys) => keys.reduce(lookUp, container) }],
  ['printf', { arity: [1, Infinity], call: printf }],
  // Helm's `default` also replaces false and 0, which would turn `autoTaintNewNodes=false` into true.
  ['default', fixed((fallback, value) => (isMissing(value) || value === '' ? fallback : value))],
  ['toString', fixed(format)],
  ['toYaml', fixed((value) => writeYaml(present(value), { step: '    ', sortKeys: true }).slice(0, -1))],
  ['nindent', fixed(nindent)],
  ['replace', fixed((old, fresh, value) => text(value).split(text(old)).join(text(fresh)))],
  [
    'trunc',
    fixed((length, value) =>
      count(length) < 0 ? text(value).slice(count(length)) : text(value).slice(0, count(length)),
    ),
  ],
  ['trimSuffix', fixed(trimSuffix)],
]);
