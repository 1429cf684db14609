import type { Check, Comparison, RolloutConfig } from '../config/rollout-config.js';
import type { Answer } from './inquiry.js';
import { READINGS_TO_FAIL, type CohortTotal, type Measurement, type Reading } from './measurement.js';
import { NO_COUNTS, type Counters } from './worker-metrics.js';

/** This is also the format of a check in `status -o json`. */
export interface CheckResult {
  readonly name: string;
  readonly role?: string;
  /** A share of the requests, mean seconds, or the query's value. */
  readonly old?: number;
  readonly new?: number;
  readonly requests?: { readonly old: number; readonly new: number };
  readonly limit: string;
  readonly verdict: 'pass' | 'fail' | 'none';
  /** Why there is no verdict. */
  readonly lacks?: string;
}

/** A rise in errors must be this many standard errors, or chance would fail equal canaries wherever some requests fail. */
const STANDARD_ERRORS = 3;

export function limitText({ compare, maxIncrease = 0, maxRatio, min, max }: Check): string {
  if (compare)
    return compare === 'errors'
      ? `at most ${Number((maxIncrease * 100).toPrecision(6))} ${maxIncrease === 0.01 ? 'point' : 'points'} more`
      : `at most ${maxRatio} times`;
  return [min !== undefined && `at least ${min}`, max !== undefined && `at most ${max}`].filter(Boolean).join(' and ');
}

export function nameOfCheck({ compare, name = '' }: Check): string {
  return compare ?? name;
}

function figureOf(compare: Comparison, counters: Counters): number | undefined {
  const [part, whole] =
    compare === 'errors'
      ? [Math.max(0, counters.failed), counters.requests]
      : [counters[`${compare}Sum`], counters[`${compare}Count`]];
  return whole > 0 ? part / whole : undefined;
}

function isBeyondChance(old: number, fresh: number, requests: { old: number; new: number }): boolean {
  const pooled = (old * requests.old + fresh * requests.new) / (requests.old + requests.new);
  return fresh - old >= STANDARD_ERRORS * Math.sqrt(pooled * (1 - pooled) * (1 / requests.old + 1 / requests.new));
}

function comparisonOf(
  check: Check,
  compare: Comparison,
  fresh: CohortTotal,
  old: CohortTotal | undefined,
  minRequests: number,
): CheckResult {
  const [before, after] = [old?.counters ?? NO_COUNTS, fresh.counters];
  const requests = { old: before.requests, new: after.requests };
  const figures = { old: figureOf(compare, before), new: figureOf(compare, after) };
  const result = { name: compare, role: fresh.role, ...figures, requests, limit: limitText(check) };
  const lacking = (lacks: string): CheckResult => ({ ...result, verdict: 'none', lacks });
  if (Math.min(requests.old, requests.new) < minRequests) return lacking(`${minRequests} requests on each side`);
  const unmeasured = lacking("the engine's metrics");
  if (fresh.hasEngine !== old?.hasEngine || figures.old === undefined || figures.new === undefined) return unmeasured;
  // Dynamo's own counter misses some errors, so by itself it can fail a canary but not pass one.
  const passed: CheckResult = fresh.hasEngine ? { ...result, verdict: 'pass' } : unmeasured;
  if (compare !== 'errors')
    return figures.new > figures.old * (check.maxRatio ?? 0) ? { ...result, verdict: 'fail' } : passed;
  if (figures.new - figures.old <= (check.maxIncrease ?? 0)) return passed;
  return isBeyondChance(figures.old, figures.new, requests)
    ? { ...result, verdict: 'fail' }
    : lacking('enough requests to rule chance out');
}

/** Each new role is set against the old one of its name or, after a rename, of its part in a request. */
function comparisonsOf(check: Check, compare: Comparison, { totals }: Reading, minRequests: number): CheckResult[] {
  const old = totals.filter(({ side }) => side === 'old');
  const pairs = totals
    .filter(({ side, isPrefill }) => side === 'new' && !(isPrefill && compare === 'itl'))
    .map((fresh) => ({
      fresh,
      old: old.find(({ role }) => role === fresh.role) ?? old.find(({ isPrefill }) => isPrefill === fresh.isPrefill),
    }));
  const all = pairs.map((pair) => ({
    result: comparisonOf(check, compare, pair.fresh, pair.old, minRequests),
    isComparable: pair.old !== undefined && (pair.old.hasEngine || pair.fresh.hasEngine),
  }));
  // A role that is new, or runs no engine, need not pass. But some role must, and none may fail.
  const someIsComparable = all.some(({ isComparable }) => isComparable);
  const results = all
    .filter(({ result, isComparable }) => isComparable || !someIsComparable || result.verdict === 'fail')
    .map(({ result }) => result);
  return results.length > 0
    ? results
    : [{ name: compare, limit: limitText(check), verdict: 'none', lacks: 'a worker to ask' }];
}

function queryResultOf(check: Check, answer: Answer<number> = { problem: 'an answer' }): CheckResult {
  const { min = -Infinity, max = Infinity } = check;
  const result = { name: nameOfCheck(check), limit: limitText(check) };
  if (answer.problem !== undefined) return { ...result, verdict: 'none', lacks: answer.problem };
  return { ...result, new: answer.value, verdict: answer.value >= min && answer.value <= max ? 'pass' : 'fail' };
}

export function resultsOf({ checks, minRequests }: RolloutConfig, reading: Reading): CheckResult[] {
  return checks.flatMap((check, at) =>
    check.compare
      ? comparisonsOf(check, check.compare, reading, minRequests)
      : queryResultOf(check, reading.queries[at]),
  );
}

/** The newest results of the checks that have failed in several readings in a row. */
export function failedChecks(settings: RolloutConfig, { readings }: Measurement): CheckResult[] {
  if (readings.length < READINGS_TO_FAIL) return [];
  const failures = readings.map((reading) => resultsOf(settings, reading).filter(({ verdict }) => verdict === 'fail'));
  const isIn = (failure: CheckResult, others: CheckResult[]): boolean =>
    others.some(({ name, role }) => name === failure.name && role === failure.role);
  return failures.at(-1)?.filter((failure) => failures.every((others) => isIn(failure, others))) ?? [];
}

export function figureText({ name, role }: CheckResult, value: number | undefined): string {
  if (value === undefined) return '-';
  if (role === undefined) return String(Number(value.toPrecision(4)));
  return name === 'errors' ? `${(value * 100).toFixed(1)}%` : `${Number((value * 1000).toPrecision(3))} ms`;
}

/** Such as `itl of decode: 176 ms against 36 ms, at most 1.5 times; 212 and 640 requests`. */
export function resultText(result: CheckResult): string {
  const { name, role, requests, limit } = result;
  const fresh = figureText(result, result.new);
  if (!requests) return `${name}: ${fresh}; the limit is ${limit}`;
  return `${name} of ${role}: ${fresh} over ${requests.new} requests, against ${figureText(result, result.old)} over ${requests.old}; the limit is ${limit}`;
}
