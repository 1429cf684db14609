import type { Fields } from '../base/records.js';
import { kindIn, SCALING_ADAPTER, type Kind } from '../kube/kinds.js';
import type { Manifest } from '../kube/manifest.js';

const WORKER_METADATA = kindIn('nvidia.com/v1alpha1', 'DynamoWorkerMetadata');
const COUNT = { type: 'integer', format: 'int32', minimum: 0 };
const NAME = { type: 'string', minLength: 1 };

function object(properties: Fields, required?: string[]): Fields {
  return { type: 'object', properties, ...(required && { required }) };
}

/**
 * The resource version is one that no live object has. `kubectl create` and `apply` drop it when they create, and over
 * a CRD that exists it makes every apply a conflict, so an operator's is never replaced.
 */
function crdOf({ apiVersion, kind, plural }: Kind, shortName: string, properties: Fields, rest?: Fields): Manifest {
  const [group, name] = apiVersion.split('/');
  const version = { name, served: true, storage: true, schema: { openAPIV3Schema: object(properties) }, ...rest };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}`, labels: { 'app.kubernetes.io/name': 'wavegate' }, resourceVersion: '1' },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind, plural, singular: kind.toLowerCase(), shortNames: [shortName] },
      versions: [version],
    },
  };
}

/** One version each, since conversion between two would need the operator's webhook. */
export function dynamoCrds(): Manifest[] {
  const dgdRef = object({ name: NAME, componentName: NAME }, ['name', 'componentName']);
  const adapter = {
    spec: object({ replicas: COUNT, dgdRef }, ['replicas', 'dgdRef']),
    status: object({ replicas: COUNT, selector: { type: 'string' } }),
  };
  const scale = {
    specReplicasPath: '.spec.replicas',
    statusReplicasPath: '.status.replicas',
    labelSelectorPath: '.status.selector',
  };
  const additionalPrinterColumns = [
    { name: 'Asked', type: 'integer', jsonPath: scale.specReplicasPath },
    { name: 'Committed', type: 'integer', jsonPath: scale.statusReplicasPath },
  ];
  const data = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  return [
    crdOf(SCALING_ADAPTER, 'dgdsa', adapter, { subresources: { status: {}, scale }, additionalPrinterColumns }),
    crdOf(WORKER_METADATA, 'dwm', { spec: object({ data }, ['data']) }),
  ];
}
