export const NEW = 'nodewright.nvidia.com=runtime-required:NoSchedule';
export const LEGACY = 'skyhook.nvidia.com=runtime-required:NoSchedule';
export const CUSTOM = 'gate=true:NoSchedule';

export const GPU = { 'feature.node.kubernetes.io/pci-10de.present': 'true' };
export const PRESENT = 'nvidia.com/gpu.present';
export const OWNER = 'nvidia.com/gpu-operator.driver.owner';
export const MIG_CONFIG = 'nvidia.com/mig.config';
export const MIG_CAPABLE = { 'nvidia.com/mig.capable': 'true' };
export const WORKLOAD = 'nvidia.com/gpu.workload.config';

export const key = (operand) => `nvidia.com/gpu.deploy.${operand}`;
/** Deploy labels for operands given as one spaced string. */
export const deploy = (operands, value: string | null = 'true') =>
  Object.fromEntries(operands.split(' ').map((operand) => [key(operand), value]));
export const CONTAINER_OPERANDS =
  'driver gpu-feature-discovery container-toolkit device-plugin dcgm dcgm-exporter node-status-exporter operator-validator client';
export const LABELLED = { ...GPU, [PRESENT]: 'true', ...deploy(CONTAINER_OPERANDS) };

export function taint(text) {
  const [pair, effect] = text.split(':');
  const [name, value] = pair.split('=');
  return { key: name, ...(value && { value }), effect };
}

export const node = (name, labels = {}, taints: string[] = []) => ({
  apiVersion: 'v1',
  kind: 'Node',
  metadata: { name, labels },
  spec: { taints: taints.map(taint) },
});

export const clusterPolicy = (spec = {}, metadata = {}) => {
  const required = 'daemonsets dcgm dcgmExporter devicePlugin driver gfd nodeStatusExporter operator toolkit';
  return {
    apiVersion: 'nvidia.com/v1',
    kind: 'ClusterPolicy',
    metadata: { name: 'cluster-policy', ...metadata },
    spec: { ...Object.fromEntries(required.split(' ').map((field) => [field, {}])), ...spec },
  };
};
export const DRIVER_CRD_MODE = { driver: { useNvidiaDriverCRD: true } };
export const MIG_DISABLED = { migManager: { config: { default: 'all-disabled' } } };

export const gpuCluster = () => ({ apiVersion: 'nvidia.com/v1alpha1', kind: 'GPUCluster', metadata: { name: 'gpus' } });

export const driver = (name, spec = {}, metadata = {}) => ({
  apiVersion: 'nvidia.com/v1alpha1',
  kind: 'NVIDIADriver',
  metadata: { name, ...metadata },
  spec: { default: false, driverType: 'gpu', image: 'driver', ...spec },
});
export const DEFAULT_DRIVER = driver('default', { default: true });

export const tuning = (kind, name = 'tuning', spec = {}) => ({
  apiVersion: `${kind.toLowerCase()}.nvidia.com/v1alpha1`,
  kind,
  metadata: { name },
  spec: { runtimeRequired: true, ...spec },
});

/** The operator's Deployment. `variable` is its taint, or the whole entry's fields. */
export function operator(
  variable?,
  { name = 'skyhook-operator-controller-manager', namespace = 'skyhook', labels = {} } = {},
) {
  const entry = typeof variable === 'string' ? { value: variable } : variable;
  const env = entry ? [{ name: 'RUNTIME_REQUIRED_TAINT', ...entry }] : [];
  const containers = [
    { name: 'kube-rbac-proxy', image: 'proxy' },
    { name: 'manager', image: 'operator', env },
  ];
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, namespace, labels },
    spec: {
      selector: { matchLabels: { app: name } },
      template: { metadata: { labels: { app: name } }, spec: { containers } },
    },
  };
}
