import { filterKeys, unlessEmpty, withoutUndefined } from '../base/records.js';
import { isWorker, type DynamoContainer } from '../graph/model.js';
import { undotted } from '../graph/names.js';
import type { Container } from '../graph/pod-schema.js';
import { CLASS_LABEL, EXECUTOR_ANNOTATION, WORKER_HASH_LABEL } from '../kube/keys.js';
import { COMPONENT_DEPLOYMENT } from '../kube/kinds.js';
import type { Manifest } from '../kube/manifest.js';
import { annotationsOf, componentObject, workloadLabels, workloadName, type ComponentContext } from './context.js';
import { FRONTEND_DEFAULTS, mainDefaultsOf, withWholeProbes } from './defaults.js';
import { eppConfigRefOf } from './epp.js';
import { MAX_LWS_STEM } from './native.js';
import { containerOf, graphEnvOf, graphPodFieldsOf } from './pod.js';

export function dcdNameOf(context: ComponentContext): string {
  return context.spec.nodeCount ? undotted(workloadName(context, MAX_LWS_STEM)) : workloadName(context);
}

/** With no DGD as its owner, the controller takes the DCD's own name for the graph's. Our variables win over that. */
function inGraph(
  context: ComponentContext,
  name: string,
  type: string | undefined,
  container: DynamoContainer,
): Container {
  return containerOf(name, { ...container, env: { ...graphEnvOf(context, type), ...container.env } });
}

export function componentDeploymentOf(context: ComponentContext): Manifest {
  const { spec, declared } = context;
  const { type, main, frontendSidecar: sidecar } = spec;
  // Without the annotation, a DCD that the operator did not create is started with Ray.
  const executor = spec.nodeCount && spec.backend === 'vllm' ? { [EXECUTOR_ANNOTATION]: 'mp' } : undefined;
  const generationLabels = filterKeys(
    workloadLabels(context),
    (key) => key === WORKER_HASH_LABEL || key === CLASS_LABEL,
  );
  return componentObject(COMPONENT_DEPLOYMENT, dcdNameOf(context), context, {
    name: context.name,
    type: isWorker(spec) || type === 'frontend' || type === 'epp' ? type : undefined,
    backendFramework: spec.backend,
    replicas: context.replicas,
    runtimeVersionOverride: declared.runtimeVersionOverride || undefined,
    globalDynamoNamespace: spec.globalDynamoNamespace,
    multinode: spec.nodeCount && { nodeCount: spec.nodeCount },
    sharedMemorySize: spec.sharedMemorySize,
    modelRef: spec.modelRef,
    eppConfig: declared.eppConfig && { configMapRef: eppConfigRefOf(context.graph, declared.eppConfig) },
    frontendSidecar: sidecar?.name,
    podTemplate: {
      // The API drops an empty mapping, and a syncer would see drift for ever.
      metadata: unlessEmpty(
        withoutUndefined({
          labels: unlessEmpty({ ...spec.labels, ...generationLabels }),
          annotations: unlessEmpty({ ...executor, ...annotationsOf(context), ...context.budgetAnnotations }),
        }),
      ),
      spec: {
        ...spec.pod,
        ...graphPodFieldsOf(context),
        containers: [
          inGraph(context, 'main', type, withWholeProbes(main, mainDefaultsOf(spec))),
          ...(spec.pod?.containers ?? []),
          ...(sidecar?.name
            ? [inGraph(context, sidecar.name, 'frontend', withWholeProbes(sidecar, FRONTEND_DEFAULTS))]
            : []),
        ],
      },
    },
  });
}
