import type { Fields } from '../base/records.js';
import { modelHashOf, modelServiceName, undotted } from '../graph/names.js';
import { MODEL_ANNOTATION, MODEL_HASH_LABEL } from '../kube/dynamo-keys.js';
import type { Manifest } from '../kube/manifest.js';
import { GRPC_PORT, servedPortOf, SYSTEM_PORT, type Port } from './defaults.js';
import { componentObject, discoveryLabelsOf, workloadName, selectorOf, type ComponentContext } from './placement.js';

const SERVICE = { apiVersion: 'v1', kind: 'Service' };

function servicePortOf(port: Port): Fields {
  const appProtocol = port === GRPC_PORT ? 'http2' : undefined;
  return { name: port.name, port: port.containerPort, targetPort: port.name, protocol: port.protocol, appProtocol };
}

export function serviceNameOf(placement: ComponentContext): string {
  return undotted(workloadName(placement));
}

/** Peers find a pod through the EndpointSlices of such a Service. Of a LeaderWorkerSet, only leaders serve. */
export function serviceOf(placement: ComponentContext, { leadersOnly }: { readonly leadersOnly: boolean }): Manifest {
  const spec = {
    selector: { ...selectorOf(placement), ...(leadersOnly && { role: 'leader' }) },
    ports: [servicePortOf(servedPortOf(placement.spec))],
  };
  return componentObject(SERVICE, serviceNameOf(placement), placement, spec, discoveryLabelsOf(placement.spec));
}

/** Lists every pod of a base model. It names no graph, so graphs that share a model render the same object. */
export function modelServiceOf(namespace: string, model: string): Manifest {
  const labels = { [MODEL_HASH_LABEL]: modelHashOf(model) };
  return {
    ...SERVICE,
    metadata: { name: modelServiceName(model), namespace, labels, annotations: { [MODEL_ANNOTATION]: model } },
    spec: { clusterIP: 'None', selector: labels, ports: [servicePortOf(SYSTEM_PORT)] },
  };
}
