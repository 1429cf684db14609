import * as z from 'zod';
import type { Answer } from '../../generators/policy/inquiry.js';
import { boundedGet, parsedAs } from '../system/bounded-get.js';

const Point = z.tuple([z.number(), z.string()]).transform(([, text]) => Number(text));
const QueryResult = z.object({
  data: z.discriminatedUnion('resultType', [
    z.object({ resultType: z.literal('scalar'), result: Point.transform((value) => [value]) }),
    z.object({
      resultType: z.literal('vector'),
      result: z.array(z.object({ value: Point }).transform(({ value }) => value)),
    }),
  ]),
});

/** One --prometheus. */
export interface PrometheusFlag {
  readonly context?: string;
  readonly url: string;
}

/** A cluster's Prometheus, or else the flag that would name it. */
export type Prometheus = { readonly url: string } | { readonly url?: undefined; readonly flag: string };

/** Staging's series have the same labels as production's, so of several clusters none is judged by a plain URL. */
export function prometheusOf(
  flags: readonly PrometheusFlag[] = [],
  context = 'CONTEXT',
  isOfSeveral = false,
): Prometheus {
  const own = flags.findLast((flag) => flag.context === context);
  if (isOfSeveral) return own ?? { flag: `--prometheus ${context}=URL` };
  return own ?? flags.findLast((flag) => flag.context === undefined) ?? { flag: '--prometheus URL' };
}

/** Its problem says what the check lacks. A user and password in the URL are sent as basic authentication. */
export async function askPrometheus(
  prometheus: Prometheus,
  query: string,
  signal: AbortSignal,
): Promise<Answer<number>> {
  if (prometheus.url === undefined) return { problem: prometheus.flag };
  const url = new URL('api/v1/query', prometheus.url.replace(/\/?$/, '/'));
  url.searchParams.set('query', query);
  const { value, problem } = parsedAs(QueryResult, await boundedGet(url, {}, signal));
  if (problem !== undefined) return { problem: `an answer from Prometheus, but ${problem}` };
  const [only = NaN, ...others] = value.data.result;
  if (value.data.result.length === 0 || others.length > 0)
    return { problem: `one series, but the query gives ${value.data.result.length}` };
  return Number.isFinite(only) ? { value: only } : { problem: 'a finite number' };
}
