import { setMaxListeners } from 'node:events';
import { namespacedName } from '../../generators/kube/manifest.js';
import type { Inquiry, MeasuringOrder, Sample } from '../../generators/policy/inquiry.js';
import { glanceAt, withSample, type Answers } from '../../generators/policy/measurement.js';
import type { GraphAssessment } from '../../generators/rollout/assess-graph.js';
import { askMetrics, askRouting } from '../cluster/ask-dynamo.js';
import type { Cluster } from '../cluster/client.js';
import { askPrometheus, type Prometheus } from '../cluster/prometheus.js';
import { withinTime } from '../system/bounded-get.js';
import { delay } from '../system/delay.js';

const ROUTING_INTERVAL_MS = 2000;
const MAX_ADAPTERS_KEPT = 10_000;

/** Asks pods and Prometheus beside the loop that commits, so that one which hangs delays no other graph. */
export class Inquirer {
  /** By `namespace/name`. */
  readonly answers = new Map<string, Answers>();
  #inquiries = new Map<string, Inquiry>();
  readonly #running = new Set<string>();
  readonly #closing = new AbortController();

  constructor(
    private readonly cluster: Cluster,
    private readonly prometheus: () => Prometheus,
  ) {
    setMaxListeners(0, this.#closing.signal);
  }

  /** For a command that does not watch. It gives no measurement, and so no verdict. */
  async askOnce(graphs: readonly GraphAssessment[]): Promise<void> {
    const asks = [...inquiriesOf(graphs)].map(async ([key, { routing, measuring }]) => {
      const answers = await Promise.all([
        routing && askRouting(this.cluster, routing, this.#closing.signal),
        measuring && this.#sample(measuring),
      ]);
      this.answers.set(key, { routing: answers[0], glance: answers[1] && glanceAt(answers[1]) });
    });
    await Promise.all(asks);
  }

  /** Keeps asking what these graphs want to know, and no more. */
  follow(graphs: readonly GraphAssessment[], onAnswer: () => void): void {
    this.#inquiries = inquiriesOf(graphs);
    for (const [key, { routing, measurement }] of this.answers) {
      const inquiry = this.#inquiries.get(key);
      if (inquiry)
        this.answers.set(key, { routing: inquiry.routing && routing, measurement: inquiry.measuring && measurement });
      else this.answers.delete(key);
    }
    for (const key of this.#inquiries.keys()) {
      void this.#repeat(key, 'routing', async (order) => {
        const routing = await askRouting(this.cluster, order, this.#closing.signal);
        const earlier = this.answers.get(key);
        // A worker that misses an answer must not turn its adapters into base models.
        const adapters = [...new Set([...routing.adapters, ...(earlier?.routing?.adapters ?? [])])].slice(
          0,
          MAX_ADAPTERS_KEPT,
        );
        this.answers.set(key, { ...earlier, routing: { ...routing, adapters } });
        onAnswer();
        return ROUTING_INTERVAL_MS;
      });
      void this.#repeat(key, 'measuring', async (order) => {
        const sample = await this.#sample(order);
        const earlier = this.answers.get(key);
        if (this.#inquiries.get(key)?.measuring)
          this.answers.set(key, { ...earlier, measurement: withSample(earlier?.measurement, order, sample) });
        onAnswer();
        return order.intervalMs;
      });
    }
  }

  close(): void {
    this.#closing.abort();
  }

  /** `ask` gives how long to wait before the next time. */
  async #repeat<Part extends keyof Inquiry>(
    key: string,
    part: Part,
    ask: (order: NonNullable<Inquiry[Part]>) => Promise<number>,
  ): Promise<void> {
    const { signal } = this.#closing;
    if (this.#running.has(`${part} ${key}`)) return;
    this.#running.add(`${part} ${key}`);
    for (let order: Inquiry[Part] | undefined; !signal.aborted && (order = this.#inquiries.get(key)?.[part]);)
      await delay(await ask(order), signal);
    this.#running.delete(`${part} ${key}`);
  }

  #sample({ workers, queries }: MeasuringOrder): Promise<Sample> {
    const at = Date.now();
    return withinTime(this.#closing.signal, async (signal) => {
      const [ofWorkers, ofQueries] = await Promise.all([
        Promise.all(
          workers.map(async (worker) => ({ ...worker, answer: await askMetrics(this.cluster, worker, signal) })),
        ),
        Promise.all(
          queries.map(async (query) =>
            query === undefined ? undefined : askPrometheus(this.prometheus(), query, signal),
          ),
        ),
      ]);
      return { at, workers: ofWorkers, queries: ofQueries };
    });
  }
}

function inquiriesOf(graphs: readonly GraphAssessment[]): Map<string, Inquiry> {
  return new Map(graphs.flatMap(({ graph, inquiry }) => (inquiry ? [[namespacedName(graph), inquiry]] : [])));
}
