import { formatPath } from '../base/diagnostics.js';
import { canonicalJson, sha256 } from '../base/digest.js';
import { fieldsOf, unlessEmpty, withoutUndefined, type Fields } from '../base/records.js';
import type { ConfigMapContents } from './config-maps.js';
import { workersOf, type Component, type ComponentSpec, type DeclaredComponent, type Graph } from './model.js';

function unlessSorted(names: readonly string[] = []): string[] | undefined {
  const distinct = [...new Set(names)];
  return distinct.toSorted().some((name, at) => name !== distinct[at]) ? distinct : undefined;
}

/** The worker's fields that only the operator reads. Grove's budgets restart nothing. */
function passedOn({ path, groveFields }: DeclaredComponent, { unknown }: Graph): Fields {
  const ofGrove = groveFields.map((field) => ({
    ...field,
    value: field.value.forceScalingGroup ?? fieldsOf(field.value.value).topologyConstraint,
  }));
  const own = [...ofGrove, ...unknown].filter((field) => path.every((key, at) => field.path[at] === key));
  return withoutUndefined(
    Object.fromEntries(own.map((field) => [formatPath(field.path.slice(path.length)), field.value])),
  );
}

/** Dynamo's operator hashes these too, so under it they do restart workers. It sorts variables if the graph has any. */
function hashedByOperator({ budgetAnnotations, declared }: Component, graph: Graph): Fields {
  const orderOf = ({ main, pod, follower }: DeclaredComponent): Fields | undefined =>
    unlessEmpty(
      withoutUndefined({
        env: graph.declared.env?.length ? undefined : unlessSorted(main.env?.map(({ name }) => name)),
        volumeMounts: unlessSorted(main.volumeMounts?.map(({ mountPath }) => mountPath)),
        volumes: unlessSorted(pod.volumes?.map(({ name }) => name)),
        follower: follower && orderOf(follower),
      }),
    );
  return {
    budgets: unlessEmpty(budgetAnnotations),
    order: orderOf(declared),
    passedOn: unlessEmpty(passedOn(declared, graph)),
  };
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

/** The workers of such a source, which may have been read back from a ledger. */
export function workersIn(workerSource: unknown): ComponentSpec[] {
  return Object.values(fieldsOf(fieldsOf(workerSource).workers)) as ComponentSpec[];
}

export function fingerprintOf(workerSource: Fields): string {
  return sha256(canonicalJson(workerSource));
}

/** The ids that a generation with this fingerprint may get, in order of preference. */
export function idsOf(fingerprint: string): string[] {
  return fingerprint.match(/.{8}/g) ?? [];
}
