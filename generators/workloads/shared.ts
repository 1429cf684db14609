import { distinctBy, sortedBy, withoutUndefined } from '../base/records.js';
import { isWorker, type Component, type Graph } from '../graph/model.js';
import { discoveryAccountOf } from '../graph/names.js';
import type { Pvc } from '../graph/shared-schema.js';
import type { Manifest } from '../kube/manifest.js';
import { renderComponent } from './component.js';
import { usesKubernetesDiscovery, type ComponentContext } from './context.js';
import { eppObjectsOf, eppSpecOf } from './epp.js';
import { ingressOf } from './ingress.js';
import { accountWith, DISCOVERY_RULES } from './rbac.js';
import { modelServiceOf } from './services.js';

/** It names no graph, so graphs that share a claim render the same object. */
function claimOf({ name, size, storageClass, volumeAccessMode }: Pvc, namespace: string): Manifest {
  return {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name, namespace },
    spec: {
      accessModes: [volumeAccessMode],
      resources: { requests: { storage: size } },
      storageClassName: storageClass,
    },
  };
}

function objectsOfNonWorker(context: ComponentContext): Manifest[] {
  const isEpp = context.spec.type === 'epp';
  const { workload, objects } = renderComponent(isEpp ? { ...context, spec: eppSpecOf(context) } : context);
  return [...(isEpp ? eppObjectsOf(context) : []), ...objects, workload, ...ingressOf(context)];
}

function modelsOf(components: readonly Component[]): string[] {
  return [...new Set(components.flatMap(({ spec }) => spec.modelRef?.name ?? []))];
}

/** All that follows the source at once. */
export function renderShared(graph: Graph, deadlineSeconds: number): Manifest[] {
  const { settings, components, declared } = graph;
  const { name, namespace, target } = settings;
  const discovers = components.some(({ spec }) => usesKubernetesDiscovery(spec));
  const created = (declared.pvcs ?? []).filter(({ create }) => create);
  const claims = sortedBy(
    distinctBy(created, (pvc) => pvc.name),
    (pvc) => pvc.name,
  );
  return [
    ...(discovers ? accountWith(DISCOVERY_RULES, discoveryAccountOf(name), settings) : []),
    ...claims.map((pvc) => claimOf(pvc, namespace)),
    // The DCD controller makes these itself.
    ...(target === 'dcd' ? [] : modelsOf(components).map((model) => modelServiceOf(namespace, model))),
    ...components
      .filter(({ spec }) => !isWorker(spec))
      .flatMap((component) => objectsOfNonWorker({ ...component, graph: settings, deadlineSeconds })),
  ].map(withoutUndefined);
}
