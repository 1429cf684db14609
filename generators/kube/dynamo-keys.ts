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
