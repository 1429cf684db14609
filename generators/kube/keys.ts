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

export const SYNC_WAVE_ANNOTATION = 'argocd.argoproj.io/sync-wave';
export const SYNC_OPTIONS_ANNOTATION = 'argocd.argoproj.io/sync-options';
export const FLUX_PRUNE_ANNOTATION = 'kustomize.toolkit.fluxcd.io/prune';
export const FLUX_SUBSTITUTE_ANNOTATION = 'kustomize.toolkit.fluxcd.io/substitute';

export function sequenceConfigMapName(graph: string): string {
  return `${graph}-wavegate`;
}
