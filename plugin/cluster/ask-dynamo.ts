import * as z from 'zod';
import type { Answer, PodAddress, Route, RoutingAnswers, RoutingOrder } from '../../generators/policy/inquiry.js';
import { readWorkerMetrics, type WorkerReading } from '../../generators/policy/worker-metrics.js';
import { parsedAs, withinTime } from '../system/bounded-get.js';
import type { Cluster } from './client.js';

const MAX_BASE_MODELS = 100;
const MAX_NAME_LENGTH = 500;

const Name = z
  .string()
  .min(1)
  .max(MAX_NAME_LENGTH)
  .refine((name) => !/\p{Cs}/u.test(name));
const ModelList = z.object({ data: z.array(z.object({ id: Name })) });
const Adapters = z.object({ loras: z.record(z.string(), z.unknown()) });
const Readiness = z.object({
  namespaces: z.record(
    z.string(),
    z.object({
      ready: z.boolean(),
      worker_types: z.record(z.string(), z.object({ workers: z.int().min(0) })).default({}),
    }),
  ),
});

/** A proxy would resolve these, and so reach another path than the model's. */
function hasDotSegment(name: string): boolean {
  return name.split(/[/\\]/).some((segment) => segment === '.' || segment === '..');
}

/** Dynamo drops one slash from the start of a name, and a model that is given no name is known by its path. */
function readinessPath(model: string): string {
  return `/v1/models/${encodeURIComponent(model.startsWith('/') ? `/${model}` : model)}/ready`;
}

async function routesOf(
  cluster: Cluster,
  frontend: PodAddress,
  models: readonly string[],
  signal: AbortSignal,
): Promise<Answer<Route[]>> {
  if (models.length > MAX_BASE_MODELS) return { problem: `it lists more than ${MAX_BASE_MODELS} base models` };
  if (models.some(hasDotSegment))
    return { problem: 'it lists a model with "." or ".." as a part of its name, which cannot be asked about' };
  const routes: Route[] = [];
  for (const model of models) {
    const { value, problem } = parsedAs(Readiness, await cluster.askPod(frontend, readinessPath(model), signal));
    if (problem !== undefined) return { problem };
    for (const [dynamoNamespace, { ready, worker_types: types }] of Object.entries(value.namespaces)) {
      if (ready)
        routes.push({
          model,
          dynamoNamespace,
          workers: new Map(Object.entries(types).map(([type, { workers }]) => [type, workers])),
        });
    }
  }
  return { value: routes };
}

/** A worker that loads no adapters has no such route. */
async function adaptersOn(cluster: Cluster, workers: readonly PodAddress[], signal: AbortSignal): Promise<string[]> {
  const bodies = await Promise.all(workers.map((worker) => cluster.askPod(worker, '/v1/loras', signal)));
  return bodies.flatMap((body) => Object.keys(parsedAs(Adapters, body).value?.loras ?? {}));
}

export async function askRouting(
  cluster: Cluster,
  { frontends, adapterHosts }: RoutingOrder,
  stop: AbortSignal,
): Promise<RoutingAnswers> {
  const at = Date.now();
  const lists = await withinTime(stop, (signal) =>
    Promise.all(
      frontends.map(async (frontend) => ({
        frontend,
        list: parsedAs(ModelList, await cluster.askPod(frontend, '/v1/models', signal)),
      })),
    ),
  );
  const mayHaveAdapters = lists.some(({ list }) => (list.value?.data.length ?? 0) > 1);
  const adapters = mayHaveAdapters ? await withinTime(stop, (signal) => adaptersOn(cluster, adapterHosts, signal)) : [];
  const routes = await withinTime(stop, (signal) =>
    Promise.all(
      lists.map(async ({ frontend, list }): Promise<[string, Answer<Route[]>]> => {
        if (list.problem !== undefined) return [frontend.name, list];
        const models = [...new Set(list.value.data.map(({ id }) => id))].filter((model) => !adapters.includes(model));
        return [frontend.name, await routesOf(cluster, frontend, models, signal)];
      }),
    ),
  );
  return { at, routes: new Map(routes), adapters };
}

export async function askMetrics(
  cluster: Cluster,
  worker: PodAddress,
  signal: AbortSignal,
): Promise<Answer<WorkerReading>> {
  const { value: text, problem } = await cluster.askPod(worker, '/metrics', signal);
  if (problem !== undefined) return { problem };
  const value = readWorkerMetrics(text);
  return value ? { value } : { problem: 'its answer is not the metrics of a Dynamo worker' };
}
