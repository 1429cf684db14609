import type { Fields } from '../base/records.js';
import { modelHashOf, modelServiceName, undotted } from '../graph/names.js';
import { MODEL_ANNOTATION, MODEL_HASH_LABEL } from '../kube/keys.js';
import { SERVICE } from '../kube/kinds.js';
import type { Manifest } from '../kube/manifest.js';
import { componentObject, discoveryLabelsOf, selectorOf, workloadName, type ComponentContext } from './context.js';
import { declinesPorts, GRPC_PORT, servedPortOf, SYSTEM_PORT, type Port } from './defaults.js';

export function servicePortOf(port: Port, isNamed = true): Fields {
  const appProtocol = port === GRPC_PORT ? 'http2' : undefined;
  return {
    name: port.name,
    port: port.containerPort,
    targetPort: isNamed ? port.name : port.containerPort,
    protocol: port.protocol,
    appProtocol,
  };
}

export function serviceNameOf(context: ComponentContext): string {
  return undotted(workloadName(context));
}

/** Peers find a pod through the EndpointSlices of such a Service. */
export function serviceOf(context: ComponentContext, { leadersOnly }: { readonly leadersOnly: boolean }): Manifest {
  const spec = {
    selector: { ...selectorOf(context), ...(leadersOnly && { role: 'leader' }) },
    ports: [servicePortOf(servedPortOf(context.spec), !declinesPorts(context))],
  };
  return componentObject(SERVICE, serviceNameOf(context), context, spec, discoveryLabelsOf(context.spec));
}

/** Lists every pod of a base model. It names no graph, so graphs that share a model render the same object. */
export function modelServiceOf(namespace: string, model: string): Manifest {
  const labels = { [MODEL_HASH_LABEL]: modelHashOf(model) };
  return {
    apiVersion: SERVICE.apiVersion,
    kind: SERVICE.kind,
    metadata: { name: modelServiceName(model), namespace, labels, annotations: { [MODEL_ANNOTATION]: model } },
    spec: { clusterIP: 'None', selector: labels, ports: [servicePortOf(SYSTEM_PORT)] },
  };
}
