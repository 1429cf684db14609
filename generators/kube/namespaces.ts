import { words } from '../base/records.js';
import type { Manifest } from './manifest.js';

/** Rendering cannot ask the cluster. Both syncers drop the namespace from a cluster-scoped kind that is missing here. */
const CLUSTER_SCOPED = words(`
  APIService CSIDriver ClusterRole ClusterRoleBinding CustomResourceDefinition DeviceClass GatewayClass IngressClass
  MutatingWebhookConfiguration Namespace Node PersistentVolume PriorityClass RuntimeClass StorageClass
  ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration
  ClusterIssuer ClusterPolicy ClusterQueue ClusterTrainingRuntime NicClusterPolicy NVIDIADriver ResourceFlavor`);

export function lacksNamespace({ kind, metadata }: Manifest): boolean {
  return !metadata.namespace && !CLUSTER_SCOPED.has(kind);
}

export function withNamespace(manifest: Manifest, namespace: string): Manifest {
  return lacksNamespace(manifest) ? { ...manifest, metadata: { ...manifest.metadata, namespace } } : manifest;
}
