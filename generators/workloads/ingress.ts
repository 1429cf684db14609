import { unlessEmpty } from '../base/records.js';
import type { Ingress } from '../graph/shared-schema.js';
import type { Manifest } from '../kube/manifest.js';
import { HTTP_PORT } from './defaults.js';
import { graphObject, type ComponentContext } from './placement.js';
import { serviceNameOf } from './services.js';

/** The operator's default suffix, `local`, is added only to a host that is not a domain name already. */
function hostOf({ hostPrefix = '', host = '', hostSuffix }: Ingress): string {
  return [hostPrefix + host, hostSuffix || (host.includes('.') ? '' : 'local')].filter(Boolean).join('.');
}

function routeOf(placement: ComponentContext, ingress: Ingress): Manifest {
  const { graph } = placement;
  const service = serviceNameOf(placement);
  // The DCD controller manages the route that has the DCD's own name.
  const name = graph.target === 'dcd' ? `${service}-ingress` : service;
  const host = hostOf(ingress);
  const port = { number: HTTP_PORT.containerPort };
  if (ingress.useVirtualService) {
    const http = [{ match: [{ uri: { prefix: '/' } }], route: [{ destination: { host: service, port } }] }];
    const spec = { hosts: [host], gateways: [ingress.virtualServiceGateway], http };
    return graphObject({ apiVersion: 'networking.istio.io/v1beta1', kind: 'VirtualService' }, name, graph, { spec });
  }
  const spec = {
    ingressClassName: ingress.ingressControllerClassName || undefined,
    rules: [
      { host, http: { paths: [{ path: '/', pathType: 'Prefix', backend: { service: { name: service, port } } }] } },
    ],
    tls: ingress.tls && [{ hosts: [host], secretName: ingress.tls.secretName }],
  };
  return graphObject({ apiVersion: 'networking.k8s.io/v1', kind: 'Ingress' }, name, graph, { spec });
}

export function ingressOf(placement: ComponentContext): Manifest[] {
  const { ingress } = placement.declared;
  if (!ingress?.enabled || placement.spec.type !== 'frontend') return [];
  const route = routeOf(placement, ingress);
  const labels = { ...ingress.labels, ...route.metadata.labels };
  return [{ ...route, metadata: { ...route.metadata, labels, annotations: unlessEmpty(ingress.annotations) } }];
}
