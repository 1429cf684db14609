import { mapValues } from '../base/records.js';
import type { Answer, Cohort, MeasuringOrder, RoutingAnswers, Sample } from './inquiry.js';
import { NO_COUNTS, type Counters, type WorkerReading } from './worker-metrics.js';

/** A check fails only if this many readings in a row say so. */
export const READINGS_TO_FAIL = 3;

export type CohortTotal = Cohort & WorkerReading;

/** All that has been served since the warm-up ended. */
export interface Reading {
  readonly at: number;
  readonly totals: readonly CohortTotal[];
  readonly queries: readonly (Answer<number> | undefined)[];
  readonly problems: readonly string[];
}

export interface Measurement {
  readonly key: string;
  readonly startedAt: number;
  /** Each pod's counters, as it last gave them. */
  readonly latest: ReadonlyMap<string, Counters>;
  /** The last few, newest last. None during the warm-up. */
  readonly readings: readonly Reading[];
}

/** What has been heard about one graph. */
export interface Answers {
  readonly routing?: RoutingAnswers;
  readonly measurement?: Measurement;
  /** In place of a measurement, for a command that asks once: all that each pod has served since it started. */
  readonly glance?: Reading;
}

function combine(left: Counters, right: Counters, sign: 1 | -1): Counters {
  return mapValues({ ...left }, (value, key) => value + sign * right[key as keyof Counters]) as Record<
    keyof Counters,
    number
  >;
}

/** A pod that is new to the window only sets its mark. One that has restarted counts from zero. */
function growthOf(now: Counters, before: Counters | undefined): Counters {
  if (!before) return NO_COUNTS;
  const hasRestarted = (['requests', 'ttftSum', 'itlSum'] as const).some((key) => now[key] < before[key]);
  return hasRestarted ? now : combine(now, before, -1);
}

function readingOf(
  { at, workers, queries }: Sample,
  earlier: readonly CohortTotal[],
  growth: (pod: string, now: Counters) => Counters,
): Reading {
  const totals = new Map(earlier.map((total) => [`${total.side} ${total.role}`, total]));
  const problems: string[] = [];
  for (const { name, answer, side, role, isPrefill } of workers) {
    if (answer.problem) problems.push(`pod ${name}: ${answer.problem}`);
    const { counters = NO_COUNTS, hasEngine = false } = totals.get(`${side} ${role}`) ?? {};
    totals.set(`${side} ${role}`, {
      side,
      role,
      isPrefill,
      counters: answer.value ? combine(counters, growth(name, answer.value.counters), 1) : counters,
      hasEngine: hasEngine || answer.value?.hasEngine === true,
    });
  }
  return { at, totals: [...totals.values()], queries, problems };
}

export function glanceAt(sample: Sample): Reading {
  return readingOf(sample, [], (_pod, now) => now);
}

export function withSample(
  earlier: Measurement | undefined,
  { key, warmUpMs }: MeasuringOrder,
  sample: Sample,
): Measurement {
  const { startedAt, latest, readings }: Omit<Measurement, 'key'> =
    earlier?.key === key ? earlier : { startedAt: sample.at, latest: new Map(), readings: [] };
  if (sample.at < startedAt + warmUpMs) return { key, startedAt, latest, readings };
  const reading = readingOf(sample, readings.at(-1)?.totals ?? [], (pod, now) => growthOf(now, latest.get(pod)));
  const marks = sample.workers.flatMap(({ name, answer }): [string, Counters][] => {
    const counters = answer.value?.counters ?? latest.get(name);
    return counters ? [[name, counters]] : [];
  });
  return { key, startedAt, latest: new Map(marks), readings: [...readings, reading].slice(-READINGS_TO_FAIL) };
}
