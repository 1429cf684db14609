/** Labels that Dynamo defines and that Wavegate finds its pods by. */
export const GRAPH_LABEL = 'nvidia.com/dynamo-graph-deployment-name';
export const COMPONENT_LABEL = 'nvidia.com/dynamo-component';
export const WORKER_HASH_LABEL = 'nvidia.com/dynamo-worker-hash';

/** Annotations on objects. None may reach a pod template, where a change would restart the pods. */
export const TARGET_ANNOTATION = 'wavegate.dev/target';
export const SEQUENCE_ANNOTATION = 'wavegate.dev/sequence';
export const PHASE_ANNOTATION = 'wavegate.dev/phase';
export const GENERATION_ANNOTATION = 'wavegate.dev/generation';
export const ROLE_ANNOTATION = 'wavegate.dev/role';
export const UID_ANNOTATION = 'wavegate.dev/uid';
/** On an autoscaled frontend whose count is still rendered: that count, which shows when the syncer has applied it. */
export const RENDERED_REPLICAS_ANNOTATION = 'wavegate.dev/rendered-replicas';

export const SYNC_WAVE_ANNOTATION = 'argocd.argoproj.io/sync-wave';
export const SYNC_OPTIONS_ANNOTATION = 'argocd.argoproj.io/sync-options';
export const SERVER_SIDE_APPLY = 'ServerSideApply=true';
export const FLUX_PRUNE_ANNOTATION = 'kustomize.toolkit.fluxcd.io/prune';
export const FLUX_SUBSTITUTE_ANNOTATION = 'kustomize.toolkit.fluxcd.io/substitute';

/** Marks the ConfigMap whose health is that of a graph's whole rollout. */
export const PROGRESS_LABEL = 'wavegate.dev/progress';

export function sequenceConfigMapName(graph: string): string {
  return `${graph}-wavegate`;
}

export const TYPE_LABEL = 'nvidia.com/dynamo-component-type';
export const SUB_TYPE_LABEL = 'nvidia.com/dynamo-sub-component-type';
export const CLASS_LABEL = 'nvidia.com/dynamo-component-class';
export const NAMESPACE_LABEL = 'nvidia.com/dynamo-namespace';
export const SELECTOR_LABEL = 'nvidia.com/selector';
export const MODEL_HASH_LABEL = 'nvidia.com/dynamo-base-model-hash';
export const KAI_QUEUE_LABEL = 'kai.scheduler/queue';

/** An annotation that chooses the backend, and a label by which peers find pods and Services. */
export const DISCOVERY_BACKEND = 'nvidia.com/dynamo-discovery-backend';
export const DISCOVERY_MODE_ANNOTATION = 'nvidia.com/dynamo-kube-discovery-mode';
export const METRICS_ANNOTATION = 'nvidia.com/enable-metrics';
export const EXECUTOR_ANNOTATION = 'nvidia.com/vllm-distributed-executor-backend';
export const ORIGIN_VERSION_ANNOTATION = 'nvidia.com/dynamo-operator-origin-version';
export const KAI_QUEUE_ANNOTATION = 'nvidia.com/kai-scheduler-queue';
export const RESTART_ANNOTATION = 'nvidia.com/restartAt';
export const MODEL_ANNOTATION = 'nvidia.com/dynamo-base-model';

export const STRATEGY_ANNOTATION = 'nvidia.com/deployment-strategy';
export const SURGE_ANNOTATION = 'nvidia.com/deployment-rolling-update-max-surge';
export const UNAVAILABLE_ANNOTATION = 'nvidia.com/deployment-rolling-update-max-unavailable';
export const KNOB_ANNOTATIONS = [STRATEGY_ANNOTATION, SURGE_ANNOTATION, UNAVAILABLE_ANNOTATION];

/** On an adopted worker: the fingerprint of the source that it runs, which its id, being the operator's, cannot tell. */
export const FINGERPRINT_ANNOTATION = 'wavegate.dev/adopted-fingerprint';

/** On an adopted frontend: a digest of the rendering that its pod template stands in for. */
export const STANDS_FOR_ANNOTATION = 'wavegate.dev/adopted-template';

/** On an object that the syncer has let go of, and that Dynamo's operator has yet to take or replace. */
export const HANDED_BACK_ANNOTATION = 'wavegate.dev/handed-back';

/** Keeps a deleted DGD in the cluster, where the operator ignores it and no syncer can create it again. */
export const HOLD_FINALIZER = 'wavegate.dev/detach';
