import type { ComponentSpec, DynamoContainer } from '../graph/model.js';
import { dynamoContainer } from '../graph/normalise.js';
import { isStockEngine, RUNTIME_CONTAINER, runtimeSidecarOf } from '../graph/sidecar-mode.js';
import { containerOf, fieldRef } from './pod.js';

const TOPOLOGY_MOUNT = { name: 'topology-labels', mountPath: '/etc/dynamo/topology', readOnly: true };

/** Tells a worker its place in the topology, through a label that Dynamo's operator copies from its node to its pod. */
export function withKvTransfer(spec: ComponentSpec): ComponentSpec {
  if (!spec.kvTransferPolicy?.labelKey) return spec;
  const { domain, labelKey, enforcement, preferredWeight } = spec.kvTransferPolicy;
  const { main, pod, follower } = spec;
  const { name, mountPath } = TOPOLOGY_MOUNT;
  const told = (container: DynamoContainer): DynamoContainer => ({
    ...container,
    env: {
      ...container.env,
      DYN_KV_TRANSFER_DOMAIN: domain,
      DYN_KV_TRANSFER_ENFORCEMENT: enforcement,
      ...(preferredWeight !== undefined && { DYN_KV_TRANSFER_PREFERRED_WEIGHT: String(preferredWeight) }),
      DYN_TOPOLOGY_ENABLED: 'true',
      DYN_TOPOLOGY_MOUNT_PATH: mountPath,
    },
    volumeMounts: [...(container.volumeMounts ?? []).filter((mount) => mount.mountPath !== mountPath), TOPOLOGY_MOUNT],
  });
  const volume = { name, downwardAPI: { items: [{ path: domain, ...fieldRef(`metadata.labels['${labelKey}']`) }] } };
  const sidecar = runtimeSidecarOf(spec);
  return {
    ...spec,
    main: isStockEngine(spec) ? main : told(main),
    follower: follower && withKvTransfer(follower),
    pod: {
      ...pod,
      initContainers: pod?.initContainers?.map((each) =>
        each === sidecar ? containerOf(RUNTIME_CONTAINER, told(dynamoContainer(each))) : each,
      ),
      volumes: [...(pod?.volumes ?? []).filter((each) => each.name !== name), volume],
    },
  };
}
