import { canonicalJson, sha256 } from '../base/digest.js';
import { unlessEmpty, withoutUndefined, type Fields } from '../base/records.js';
import type { ConfigMapContents } from './config-maps.js';
import { workersOf, type Component, type Graph } from './model.js';

function unlessSorted(names: readonly string[] = []): string[] | undefined {
  const distinct = [...new Set(names)];
  return distinct.toSorted().some((name, at) => name !== distinct[at]) ? distinct : undefined;
}

/** Dynamo's operator hashes these too, so under it they do restart workers. It sorts variables if the graph has any. */
function hashedByOperator({ budgetAnnotations, declared: { main, pod } }: Component, { declared }: Graph): Fields {
  const order = withoutUndefined({
    env: declared.env?.length ? undefined : unlessSorted(main.env?.map(({ name }) => name)),
    volumeMounts: unlessSorted(main.volumeMounts?.map(({ mountPath }) => mountPath)),
    volumes: unlessSorted(pod.volumes?.map(({ name }) => name)),
  });
  return { budgets: unlessEmpty(budgetAnnotations), order: unlessEmpty(order) };
}

/** Everything that a generation's pods are rendered from, but for its id. */
export function workerSourceOf(graph: Graph, configMaps: ConfigMapContents): Fields {
  const specOf = (worker: Component): object =>
    graph.settings.target === 'operator' ? { ...worker.spec, ...hashedByOperator(worker, graph) } : worker.spec;
  return withoutUndefined({
    ...graph.settings,
    workers: Object.fromEntries(workersOf(graph).map((worker) => [worker.name, specOf(worker)])),
    configMaps: unlessEmpty(Object.fromEntries(configMaps)),
  });
}

export function fingerprintOf(workerSource: Fields): string {
  return sha256(canonicalJson(workerSource));
}

/** The ids that a generation with this fingerprint may get, in order of preference. */
export function idsOf(fingerprint: string): string[] {
  return fingerprint.match(/.{8}/g) ?? [];
}
