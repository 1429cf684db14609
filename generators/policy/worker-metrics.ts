import { sum } from '../base/arithmetic.js';

/** What a worker has served. Times are sums, in seconds. */
export interface Counters {
  readonly requests: number;
  readonly failed: number;
  readonly ttftSum: number;
  readonly ttftCount: number;
  readonly itlSum: number;
  readonly itlCount: number;
}

export const NO_COUNTS: Counters = { requests: 0, failed: 0, ttftSum: 0, ttftCount: 0, itlSum: 0, itlCount: 0 };

export interface WorkerReading {
  readonly counters: Counters;
  /** Without its engine's metrics, only the number of requests is known. */
  readonly hasEngine: boolean;
}

/** Each engine's prefix, and its histogram of the time between tokens. They agree on the other names. */
const ENGINES = [
  { prefix: 'vllm:', itl: 'inter_token_latency_seconds' },
  { prefix: 'sglang:', itl: 'inter_token_latency_seconds' },
  { prefix: 'trtllm_', itl: 'time_per_output_token_seconds' },
];

const ENDED = 'dynamo_component_request_duration_seconds_count';
const SAMPLE = /^([a-zA-Z_:][\w:]*)(\{.*\})?[ \t]+(\S+)(?:[ \t]+-?\d+)?\s*$/;
const MAX_LINE_LENGTH = 10_000;

interface Series {
  readonly name: string;
  readonly labels: string;
  readonly value: number;
}

function seriesIn(text: string): Series[] {
  return text.split('\n').flatMap((line) => {
    const [, name, labels = '', value] = (line.length <= MAX_LINE_LENGTH && SAMPLE.exec(line)) || [];
    return name ? { name, labels, value: Number(value) } : [];
  });
}

/** Undefined if the text is not the metrics of a Dynamo worker. */
export function readWorkerMetrics(text: string): WorkerReading | undefined {
  const series = seriesIn(text);
  const total = (name: string, keep = (_labels: string): boolean => true): number =>
    sum(series, (each) => (each.name === name && keep(each.labels) ? each.value : 0));
  const ofGenerate = (labels: string): boolean => labels.includes('dynamo_endpoint="generate"');
  if (!series.some(({ name, labels }) => name === ENDED && ofGenerate(labels))) return undefined;

  const engine = ENGINES.find(({ prefix }) => series.some(({ name }) => name.startsWith(prefix)));
  const ofEngine = (name = '', keep?: (labels: string) => boolean): number =>
    engine ? total(engine.prefix + name, keep) : 0;
  const requests = total(ENDED, ofGenerate);
  // A client that hangs up makes publishing fail, which is no fault of the worker's.
  const refused = total(
    'dynamo_component_errors_total',
    (labels) => ofGenerate(labels) && !labels.includes('error_type="publish_'),
  );
  // Dynamo does not count an error that the engine raises. It shows as a request that ended, and that the engine never finished.
  const finished =
    ofEngine('e2e_request_latency_seconds_count') -
    ofEngine('request_success_total', (labels) => labels.includes('finished_reason="error"'));
  const unfinished = engine ? requests - finished - total('dynamo_component_cancellation_total', ofGenerate) : 0;
  const counters = {
    requests,
    failed: Math.max(refused, unfinished),
    ttftSum: ofEngine('time_to_first_token_seconds_sum'),
    ttftCount: ofEngine('time_to_first_token_seconds_count'),
    itlSum: ofEngine(`${engine?.itl}_sum`),
    itlCount: ofEngine(`${engine?.itl}_count`),
  };
  const isSound = Object.values(counters).every((value) => Number.isFinite(value) && value >= 0);
  return isSound ? { counters, hasEngine: engine !== undefined } : undefined;
}
