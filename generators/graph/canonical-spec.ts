import { isEmpty, isFields, tidy, words } from '../base/records.js';
import { canonicalQuantity } from '../kube/quantity.js';

// These tables are part of the fingerprint's scheme. They list what is known to mean the same as an absent field,
// since much that looks empty does not: `emptyDir: {}`, `labelSelector: {}`, `runAsUser: 0`, `storageClassName: ""`.

/** Their keys are the user's, and an empty value in them counts. */
const USER_MAPS = words('labels annotations nodeSelector matchLabels volumeAttributes options');

const ABSENT_WHEN_EMPTY = words(`
  affinity annotations capabilities dnsConfig env experimental labels lifecycle limits livenessProbe matchLabels
  metadata nodeAffinity nodeSelector overhead pod podAffinity podAntiAffinity readinessProbe requests resources
  startupProbe`);
const ABSENT_WHEN_BLANK = words(`
  apiVersion containerName dnsPolicy effect host hostIP hostname image imagePullPolicy key medium name nodeName operator
  packDomain prefix priorityClassName request restartPolicy revision runtimeClassName schedulerName scheme service
  serviceAccount serviceAccountName subPath subPathExpr subdomain terminationMessagePath terminationMessagePolicy type
  workingDir labelKey clusterTopologyName`);
const ABSENT_WHEN_FALSE = words('hostIPC hostNetwork hostPID optional readOnly stdin stdinOnce tty');
const ABSENT_WHEN_ZERO = words(
  'failureThreshold hostPort initialDelaySeconds periodSeconds successThreshold timeoutSeconds',
);

/** By `parent.key`: what the API server fills in, and so what `kubectl get` shows. */
const DEFAULTS = new Map<string, unknown>([
  ['azureDisk.fsType', 'ext4'],
  ['checkpoint.deletionPolicy', 'Delete'],
  ['checkpoint.enabled', true],
  ['checkpoint.startupPolicy', 'Immediate'],
  ['checkpoint.targetContainerName', 'main'],
  ['env.value', ''],
  ['failover.mode', 'IntraPod'],
  ['failover.numShadows', 1],
  ['fieldRef.apiVersion', 'v1'],
  ['gpuMemoryService.deviceClassName', 'gpu.nvidia.com'],
  ['gpuMemoryService.mode', 'IntraPod'],
  ['identity.pipelineParallelSize', 1],
  ['identity.tensorParallelSize', 1],
  ['iscsi.iscsiInterface', 'default'],
  ['pod.restartPolicy', 'Always'],
  ['rbd.keyring', '/etc/ceph/keyring'],
  ['rbd.pool', 'rbd'],
  ['rbd.user', 'admin'],
  ['resourceFieldRef.divisor', '0'],
  ['scaleIO.fsType', 'xfs'],
  ['scaleIO.storageMode', 'ThinProvisioned'],
  ['tolerations.value', ''],
]);

function meansAbsent(value: unknown, key: string, parentKey: string): boolean {
  if (Array.isArray(value)) return value.length === 0;
  if (isFields(value)) {
    // On a pod, even an empty securityContext turns off Dynamo's default.
    return (key === 'securityContext' ? parentKey !== 'pod' : ABSENT_WHEN_EMPTY.has(key)) && isEmpty(value);
  }
  if (value === '' && ABSENT_WHEN_BLANK.has(key)) return true;
  if (value === false && ABSENT_WHEN_FALSE.has(key)) return true;
  if (value === 0 && ABSENT_WHEN_ZERO.has(key)) return true;
  return DEFAULTS.get(`${parentKey}.${key}`) === value;
}

function canonicalField(value: unknown, key: string, parentKey: string): unknown {
  if (USER_MAPS.has(parentKey)) return value;
  const isQuantity =
    parentKey === 'limits' || parentKey === 'requests' || parentKey === 'overhead' || key === 'divisor';
  const field = isQuantity ? (canonicalQuantity(String(value)) ?? value) : value;
  return meansAbsent(field, key, parentKey) ? undefined : field;
}

/** The spec in its one spelling. Rendering reads this too, so it cannot see a difference that the fingerprint misses. */
export function canonicalSpec<Spec extends object>(spec: Spec): Spec {
  return tidy(spec, canonicalField);
}
