import { unlessEmpty, type Fields, type StringMap } from '../base/records.js';
import { isDisaggregated, isWorker, type Component, type ComponentSpec, type GraphSettings } from '../graph/model.js';
import { dynamoNamespaceOf, fullNameOf, MAX_LABEL, modelHashOf } from '../graph/names.js';
import * as keys from '../kube/keys.js';
import { COMPONENT_LABEL, GRAPH_LABEL, WORKER_HASH_LABEL } from '../kube/keys.js';
import type { Kind } from '../kube/kinds.js';
import type { Manifest } from '../kube/manifest.js';

export interface PlacedComponent extends Component {
  readonly graph: GraphSettings;
}

/** A component in its graph and, if it is a worker, in its generation: all that its objects are rendered from. */
export interface ComponentContext extends PlacedComponent {
  readonly id?: string;
  readonly deadlineSeconds: number;
}

export function workloadName({ graph, name, id }: ComponentContext, limit = MAX_LABEL): string {
  return fullNameOf(graph.name, name, id, limit);
}

export function usesKubernetesDiscovery({ annotations }: ComponentSpec): boolean {
  return annotations?.[keys.DISCOVERY_BACKEND] !== 'etcd';
}

/** The worker's identity. Labels, selectors and DYN_COMPONENT all take it from here, so they cannot disagree. */
export function componentTypeOf({ graph, spec }: ComponentContext): string | undefined {
  return graph.identity === 'legacy' && isDisaggregated(spec) ? 'worker' : spec.type;
}

/** Matches the pods of this component in this generation, and no others. */
export function selectorOf(context: ComponentContext): StringMap {
  const { graph, name, spec, id } = context;
  const type = componentTypeOf(context);
  return {
    [GRAPH_LABEL]: graph.name,
    [COMPONENT_LABEL]: name,
    [keys.NAMESPACE_LABEL]: dynamoNamespaceOf(graph, spec),
    ...(type && { [keys.TYPE_LABEL]: type }),
    ...(id && { [WORKER_HASH_LABEL]: id }),
  };
}

export function workloadLabels(context: ComponentContext): StringMap {
  const { graph, spec } = context;
  return {
    ...spec.labels,
    ...selectorOf(context),
    ...(isDisaggregated(spec) && { [keys.SUB_TYPE_LABEL]: spec.type }),
    ...(graph.hasEpp && isWorker(spec) && { [keys.CLASS_LABEL]: 'worker' }),
  };
}

export function discoveryLabelsOf(spec: ComponentSpec): StringMap {
  if (!usesKubernetesDiscovery(spec)) return {};
  return { [keys.DISCOVERY_BACKEND]: 'kubernetes', 'nvidia.com/dynamo-discovery-enabled': 'true' };
}

export function podLabelsOf(context: ComponentContext): StringMap {
  const { spec } = context;
  return {
    ...workloadLabels(context),
    ...discoveryLabelsOf(spec),
    ...(spec.annotations?.[keys.METRICS_ANNOTATION] !== 'false' && { 'nvidia.com/metrics-enabled': 'true' }),
    ...(spec.modelRef && { [keys.MODEL_HASH_LABEL]: modelHashOf(spec.modelRef.name) }),
  };
}

export function annotationsOf({ spec }: ComponentContext): StringMap | undefined {
  const labelKey = spec.kvTransferPolicy?.labelKey;
  return unlessEmpty({
    ...(spec.type === 'epp' && { 'sidecar.istio.io/inject': 'false' }),
    ...spec.annotations,
    ...(spec.modelRef && { [keys.MODEL_ANNOTATION]: spec.modelRef.name }),
    ...(labelKey && { 'nvidia.com/topology-label-key': labelKey }),
  });
}

/** An object of one component. As under the operator, it carries the labels and annotations of the pods. */
export function componentObject(
  { apiVersion, kind }: Kind,
  name: string,
  context: ComponentContext,
  spec: Fields,
  labels?: StringMap,
): Manifest {
  const marks = { labels: { ...workloadLabels(context), ...labels }, annotations: annotationsOf(context) };
  return { apiVersion, kind, metadata: { name, namespace: context.graph.namespace, ...marks }, spec };
}

export function graphObject({ apiVersion, kind }: Kind, name: string, graph: GraphSettings, fields?: Fields): Manifest {
  const metadata = { name, namespace: graph.namespace, labels: { [GRAPH_LABEL]: graph.name } };
  return { apiVersion, kind, metadata, ...fields };
}
