import { filterKeys, unlessEmpty, withoutUndefined } from '../base/records.js';
import { isWorker, type DynamoContainer } from '../graph/model.js';
import { undotted } from '../graph/names.js';
import type { Container } from '../graph/pod-schema.js';
import { isStockEngine, RUNTIME_CONTAINER } from '../graph/sidecar-mode.js';
import { CLASS_LABEL, EXECUTOR_ANNOTATION, WORKER_HASH_LABEL } from '../kube/keys.js';
import { COMPONENT_DEPLOYMENT } from '../kube/kinds.js';
import type { Manifest } from '../kube/manifest.js';
import { annotationsOf, componentObject, workloadLabels, workloadName, type ComponentContext } from './context.js';
import { frontendDefaultsOf, mainDefaultsOf, RUNTIME_SIDECAR_DEFAULTS, withWholeProbes } from './defaults.js';
import { eppConfigRefOf } from './epp.js';
import { LWS_GROUP, rankVariablesOf } from './multinode/group.js';
import { MAX_LWS_STEM } from './native.js';
import { containerOf, graphEnvOf, graphPodFieldsOf, initContainersOf } from './pod.js';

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
  const { type, frontendSidecar: sidecar } = spec;
  // The controller adds these only to a DCD that a recent operator created.
  const main = {
    ...spec.main,
    env: { ...rankVariablesOf(spec, LWS_GROUP.leader, LWS_GROUP.rankVariable), ...spec.main.env },
  };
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
          isStockEngine(spec)
            ? containerOf('main', { ...main, env: { ...context.graph.env, ...main.env } })
            : inGraph(context, 'main', type, withWholeProbes(main, mainDefaultsOf(context))),
          ...(spec.pod?.containers ?? []),
          ...(sidecar?.name
            ? [
                inGraph(
                  context,
                  sidecar.name,
                  'frontend',
                  withWholeProbes(sidecar, frontendDefaultsOf(context, sidecar)),
                ),
              ]
            : []),
        ],
        initContainers: initContainersOf(context, (own) =>
          inGraph(context, RUNTIME_CONTAINER, type, withWholeProbes(own, RUNTIME_SIDECAR_DEFAULTS)),
        ),
      },
    },
  });
}
