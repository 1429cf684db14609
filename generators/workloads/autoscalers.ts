import type { Diagnostics } from '../base/diagnostics.js';
import { fieldsOf } from '../base/records.js';
import { CONFIG_FILE } from '../config/config.js';
import { adapterFieldOf } from '../graph/adapters.js';
import { isWorker, type Component, type Graph } from '../graph/model.js';
import { fullNameOf } from '../graph/names.js';
import { DEPLOYMENT, SCALING_ADAPTER, WORKLOAD_KINDS } from '../kube/kinds.js';
import { GRAPH_KIND, type SourceDocument } from '../kube/manifest.js';

/** An HPA or a ScaledObject of the source, and what it aims at. */
export interface Autoscaler extends SourceDocument {
  readonly target: { readonly kind: string; readonly namespace?: string; readonly name: string };
}

const AUTOSCALER_KINDS = new Set(['HorizontalPodAutoscaler', 'ScaledObject']);
const TARGET_KINDS = new Set([...WORKLOAD_KINDS.map(({ kind }) => kind), 'PodClique', SCALING_ADAPTER.kind]);
const TARGET_PATH = ['spec', 'scaleTargetRef', 'name'];

export function autoscalersIn(documents: readonly SourceDocument[]): Autoscaler[] {
  return documents
    .filter(({ manifest }) => AUTOSCALER_KINDS.has(manifest.kind))
    .map((document) => {
      const { kind = DEPLOYMENT.kind, name } = fieldsOf(fieldsOf(document.manifest.spec).scaleTargetRef);
      const { namespace } = document.manifest.metadata;
      return { ...document, target: { kind: String(kind), namespace, name: String(name) } };
    });
}

function adviceOnAdapter({ settings }: Graph, { spec, declared }: Component): string | undefined {
  if (adapterFieldOf(declared)) return undefined;
  if (settings.target === 'operator') return 'which has no scalingAdapter: add one';
  return isWorker(spec)
    ? `which has no scalingAdapter: add one, and set autoscaling in ${CONFIG_FILE}`
    : 'which has no adapter: aim it at the Deployment of that name';
}

/** Why this autoscaler cannot work, and what to do. */
function adviceOn({ target }: Autoscaler, graph: Graph, component: Component, isOn: boolean): string | undefined {
  if (target.kind === SCALING_ADAPTER.kind) return adviceOnAdapter(graph, component);
  const { name, target: backend } = graph.settings;
  const toAdapter = `give it a scalingAdapter, and aim at the ${SCALING_ADAPTER.kind} ${fullNameOf(name, component.name)}`;
  if (backend === 'operator') return `whose replicas Dynamo's operator sets back: ${toAdapter}`;
  if (isWorker(component.spec)) {
    const toConfig = isOn ? '' : `set autoscaling in ${CONFIG_FILE}, `;
    return `whose replicas come from Git and whose name changes with each generation: ${toConfig}${toAdapter}`;
  }
  if (backend === 'dcd') return 'whose replicas its DynamoComponentDeployment sets back: use the native target';
  if (target.kind !== DEPLOYMENT.kind) return `which is not rendered as a ${target.kind}: aim it at the Deployment`;
  return isOn
    ? undefined
    : `whose replicas are still rendered, so each sync undoes it: set autoscaling in ${CONFIG_FILE}`;
}

export function warnOfAutoscalers(
  graphs: readonly Graph[],
  autoscalers: readonly Autoscaler[],
  isAutoscalingOn: boolean,
  diagnostics: Diagnostics,
): void {
  if (autoscalers.length === 0) return;
  const graphNames = new Set(graphs.map(({ settings }) => `${settings.namespace}/${settings.name}`));
  const components = new Map(
    graphs.flatMap((graph) =>
      graph.components.map((component) => {
        const key = `${graph.settings.namespace}/${fullNameOf(graph.settings.name, component.name)}`;
        return [key, { graph, component }] as const;
      }),
    ),
  );
  for (const autoscaler of autoscalers) {
    const { manifest, origin, target } = autoscaler;
    const warn = (aim: string): void =>
      diagnostics.warn({ origin, path: TARGET_PATH, message: `this ${manifest.kind} aims at ${aim}` });
    const key = `${target.namespace}/${target.name}`;
    const found = components.get(key) ?? components.get(key.replace(/-[0-9a-f]{8}(-0)?$/, ''));
    if (target.kind === GRAPH_KIND && graphNames.has(key)) {
      warn(`a whole graph, which has no count: aim it at the ${SCALING_ADAPTER.kind} of one worker`);
    } else if (found && TARGET_KINDS.has(target.kind)) {
      const { graph, component } = found;
      const advice = adviceOn(autoscaler, graph, component, isAutoscalingOn);
      const noun = isWorker(component.spec) ? 'worker' : 'component';
      if (advice) warn(`the ${noun} ${component.name} of ${graph.settings.name}, ${advice}`);
    }
  }
}
