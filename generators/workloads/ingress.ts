import { unlessEmpty } from '../base/records.js';
import type { Ingress } from '../graph/shared-schema.js';
import { INGRESS, VIRTUAL_SERVICE } from '../kube/kinds.js';
import type { Manifest } from '../kube/manifest.js';
import { graphObject, type ComponentContext } from './context.js';
import { HTTP_PORT } from './defaults.js';
import { serviceNameOf } from './services.js';

/** The operator's default suffix, `local`, is added only to a host that is not a domain name already. */
function hostOf({ hostPrefix = '', host = '', hostSuffix }: Ingress): string {
  return [hostPrefix + host, hostSuffix || (host.includes('.') ? '' : 'local')].filter(Boolean).join('.');
}

function routeOf(context: ComponentContext, ingress: Ingress): Manifest {
  const { graph } = context;
  const service = serviceNameOf(context);
  // The DCD controller manages the route that has the DCD's own name.
  const name = graph.target === 'dcd' ? `${service}-ingress` : service;
  const host = hostOf(ingress);
  const port = { number: HTTP_PORT.containerPort };
  if (ingress.useVirtualService) {
    const http = [{ match: [{ uri: { prefix: '/' } }], route: [{ destination: { host: service, port } }] }];
    const spec = { hosts: [host], gateways: [ingress.virtualServiceGateway], http };
    return graphObject(VIRTUAL_SERVICE, name, graph, { spec });
  }
  const spec = {
    ingressClassName: ingress.ingressControllerClassName || undefined,
    rules: [
      { host, http: { paths: [{ path: '/', pathType: 'Prefix', backend: { service: { name: service, port } } }] } },
    ],
    tls: ingress.tls && [{ hosts: [host], secretName: ingress.tls.secretName }],
  };
  return graphObject(INGRESS, name, graph, { spec });
}

export function ingressOf(context: ComponentContext): Manifest[] {
  const { ingress } = context.declared;
  if (!ingress?.enabled || context.spec.type !== 'frontend') return [];
  const route = routeOf(context, ingress);
  const labels = { ...ingress.labels, ...route.metadata.labels };
  return [{ ...route, metadata: { ...route.metadata, labels, annotations: unlessEmpty(ingress.annotations) } }];
}
