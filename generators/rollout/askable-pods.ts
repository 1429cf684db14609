import * as z from 'zod';
import { dynamoContainerIn } from '../graph/sidecar-mode.js';
import { COMPONENT_LABEL, NAMESPACE_LABEL, SUB_TYPE_LABEL, TYPE_LABEL } from '../kube/keys.js';
import type { Manifest } from '../kube/manifest.js';
import type { PodAddress } from '../policy/inquiry.js';
import type { Port } from '../workloads/defaults.js';
import { livePodsIn, type LivePod } from './pods.js';

const Container = z.object({
  name: z.string().optional(),
  env: z.array(z.object({ name: z.string(), value: z.string().optional() })).default([]),
  ports: z.array(z.object({ name: z.string().optional(), containerPort: z.int() })).default([]),
});

const Pod = z.object({
  metadata: z.object({
    namespace: z.string(),
    labels: z.record(z.string(), z.string()).default({}),
    ownerReferences: z.array(z.object({ name: z.string(), controller: z.boolean().optional() })).default([]),
  }),
  spec: z.object({ containers: z.array(Container), initContainers: z.array(Container).default([]) }),
  status: z.object({ podIP: z.string().optional() }),
});

export interface AskablePod extends LivePod {
  readonly address: PodAddress;
  readonly type: string;
  /** The scope of discovery that a worker registers in. */
  readonly dynamoNamespace: string;
}

/** The other nodes of a replica serve nothing themselves. */
function isFollower(labels: Record<string, string>): boolean {
  return (
    Number(labels['leaderworkerset.sigs.k8s.io/worker-index']) > 0 ||
    labels['grove.io/podclique']?.endsWith('-wkr') === true
  );
}

/**
 * The pods of these workloads, one for each replica. Labels alone could be anyone's, so a pod's controller must also bear
 * the workload's name, as a ReplicaSet, a StatefulSet and a PodClique each do.
 */
export function podsOwnedBy(workloads: readonly Manifest[], objects: readonly Manifest[], port: Port): AskablePod[] {
  return objects.flatMap((object) => {
    const [live] = livePodsIn([object]);
    const pod = live && Pod.safeParse(object).data;
    if (!live || !pod) return [];
    const { namespace, labels, ownerReferences } = pod.metadata;
    const isOwned = workloads.some(
      ({ metadata }) =>
        metadata.labels?.[COMPONENT_LABEL] === live.role &&
        ownerReferences.some(({ name, controller }) => controller && `${name}-`.startsWith(`${metadata.name}-`)),
    );
    const dynamo = dynamoContainerIn(pod.spec);
    if (!isOwned || isFollower(labels)) return [];
    const variable = (name: string): string | undefined => dynamo?.env.findLast((each) => each.name === name)?.value;
    const scope = [
      variable('DYN_NAMESPACE') ?? labels[NAMESPACE_LABEL],
      variable('DYN_NAMESPACE_WORKER_SUFFIX') ?? live.hash,
    ];
    const { containerPort } = dynamo?.ports.find(({ name }) => name === port.name) ?? port;
    return {
      ...live,
      address: { namespace, name: live.name, ip: pod.status.podIP, port: containerPort },
      type: labels[SUB_TYPE_LABEL] ?? labels[TYPE_LABEL] ?? '',
      dynamoNamespace: scope.filter(Boolean).join('-'),
    };
  });
}
