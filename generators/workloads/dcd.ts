import { filterKeys, unlessEmpty } from '../base/records.js';
import { isWorker, type DynamoContainer } from '../graph/model.js';
import { undotted } from '../graph/names.js';
import type { Container } from '../graph/pod-schema.js';
import { CLASS_LABEL, EXECUTOR_ANNOTATION } from '../kube/dynamo-keys.js';
import { WORKER_HASH_LABEL } from '../kube/keys.js';
import type { Manifest } from '../kube/manifest.js';
import { COMPONENT_DEPLOYMENT } from '../kube/workload-kinds.js';
import { FRONTEND_DEFAULTS, mainDefaultsOf, withWholeProbes } from './defaults.js';
import { eppConfigRefOf } from './epp.js';
import { MAX_LWS_STEM } from './native.js';
import { annotationsOf, componentObject, workloadLabels, workloadName, type ComponentContext } from './placement.js';
import { containerOf, graphEnvOf, graphPodFieldsOf } from './pod.js';

export function dcdNameOf(placement: ComponentContext): string {
  return placement.spec.nodeCount ? undotted(workloadName(placement, MAX_LWS_STEM)) : workloadName(placement);
}

/** With no DGD as its owner, the controller takes the DCD's own name for the graph's. Our variables win over that. */
function inGraph(
  placement: ComponentContext,
  name: string,
  type: string | undefined,
  container: DynamoContainer,
): Container {
  return containerOf(name, { ...container, env: { ...graphEnvOf(placement, type), ...container.env } });
}

export function componentDeploymentOf(placement: ComponentContext): Manifest {
  const { spec, declared } = placement;
  const { type, main, frontendSidecar: sidecar } = spec;
  // Without the annotation, a DCD that the operator did not create is started with Ray.
  const executor = spec.nodeCount && spec.backend === 'vllm' ? { [EXECUTOR_ANNOTATION]: 'mp' } : undefined;
  const generationLabels = filterKeys(
    workloadLabels(placement),
    (key) => key === WORKER_HASH_LABEL || key === CLASS_LABEL,
  );
  return componentObject(COMPONENT_DEPLOYMENT, dcdNameOf(placement), placement, {
    name: placement.name,
    type: isWorker(spec) || type === 'frontend' || type === 'epp' ? type : undefined,
    backendFramework: spec.backend,
    replicas: placement.replicas,
    runtimeVersionOverride: declared.runtimeVersionOverride || undefined,
    globalDynamoNamespace: spec.globalDynamoNamespace,
    multinode: spec.nodeCount && { nodeCount: spec.nodeCount },
    sharedMemorySize: spec.sharedMemorySize,
    modelRef: spec.modelRef,
    eppConfig: declared.eppConfig && { configMapRef: eppConfigRefOf(placement.graph, declared.eppConfig) },
    frontendSidecar: sidecar?.name,
    podTemplate: {
      metadata: unlessEmpty({
        labels: unlessEmpty({ ...spec.labels, ...generationLabels }),
        annotations: unlessEmpty({ ...executor, ...annotationsOf(placement), ...placement.budgetAnnotations }),
      }),
      spec: {
        ...spec.pod,
        ...graphPodFieldsOf(placement),
        containers: [
          inGraph(placement, 'main', type, withWholeProbes(main, mainDefaultsOf(spec))),
          ...(spec.pod?.containers ?? []),
          ...(sidecar?.name
            ? [inGraph(placement, sidecar.name, 'frontend', withWholeProbes(sidecar, FRONTEND_DEFAULTS))]
            : []),
        ],
      },
    },
  });
}
