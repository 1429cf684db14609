import { tidy, type Fields } from '../base/records.js';
import { followerOf, isWorker, type ComponentSpec, type GraphSettings } from '../graph/model.js';
import { undotted } from '../graph/names.js';
import { KAI_QUEUE_LABEL, SELECTOR_LABEL } from '../kube/keys.js';
import { POD_CLIQUE_SET } from '../kube/kinds.js';
import type { Manifest } from '../kube/manifest.js';
import { annotationsOf, componentObject, podLabelsOf, workloadName, type ComponentContext } from './context.js';
import { groveGroup } from './multinode/group.js';
import { groupPodsOf, lonePodOf } from './multinode/launch.js';
import type { Pod } from './pod.js';

/** Grove allows this many characters for the names of a set, a scaling group and a clique together. */
const NAME_BUDGET = 45;
const MAX_CLIQUE_STEM = 8;

export const POD_INDEX_LABEL = 'grove.io/podclique-pod-index';
const REPLICA_INDEX_LABEL = 'grove.io/podcliqueset-replica-index';

/** The set's name already tells the role, so a long one is not spent twice. */
export function cliqueStemOf(component: string): string {
  return component.length <= MAX_CLIQUE_STEM ? component.toLowerCase() : 'worker';
}

/** Under the operator the replicas share a clique. Here each has its own, so their index is the set's. */
function withReplicaIndex(pod: Pod): Pod {
  if (!JSON.stringify(pod).includes(POD_INDEX_LABEL)) return pod;
  return tidy(pod, (value, key) =>
    key === 'fieldPath' ? String(value).replace(POD_INDEX_LABEL, REPLICA_INDEX_LABEL) : value,
  );
}

function cliqueOf(
  context: ComponentContext,
  name: string,
  replicas: number,
  podSpec: Pod,
  startsAfter?: string[],
): Fields {
  return {
    name,
    labels: {
      ...(podSpec.schedulerName === 'kai-scheduler' && { [KAI_QUEUE_LABEL]: 'dynamo' }),
      ...podLabelsOf(context),
      [SELECTOR_LABEL]: workloadName(context),
    },
    annotations: annotationsOf(context),
    spec: { roleName: name, replicas, minAvailable: replicas, startsAfter, podSpec },
  };
}

function layoutOf(context: ComponentContext, stem: string): { nameCost: number; template: Fields } {
  const { nodeCount, backend } = context.spec;
  if (!nodeCount)
    return {
      nameCost: stem.length,
      template: { cliques: [cliqueOf(context, stem, 1, withReplicaIndex(lonePodOf(context)))] },
    };
  const [leaderName, followerName] = [`${stem}-ldr`, `${stem}-wkr`];
  const { leader, follower } = groupPodsOf(context, groveGroup(leaderName, followerName));
  // mpirun on the leader needs the other nodes to be listening.
  const leaderWaits = backend === 'trtllm' && context.id !== undefined;
  return {
    nameCost: stem.length + leaderName.length,
    template: {
      ...(leaderWaits && { cliqueStartupType: 'CliqueStartupTypeExplicit' }),
      cliques: [
        cliqueOf(context, leaderName, 1, leader, leaderWaits ? [followerName] : undefined),
        cliqueOf(followerOf(context) ?? context, followerName, nodeCount - 1, follower),
      ],
      podCliqueScalingGroups: [{ name: stem, cliqueNames: [leaderName, followerName], replicas: 1, minAvailable: 1 }],
    },
  };
}

/** A frontend is updated in place, which a Deployment does with a surge and Grove does not. */
export function runsOnGrove({ target }: GraphSettings, spec: ComponentSpec): boolean {
  return target === 'grove' && (isWorker(spec) || spec.nodeCount !== undefined);
}

/** The template is one replica, since Grove ignores later changes to the counts within a template. */
export function podCliqueSetOf(context: ComponentContext): Manifest {
  const { name, replicas, spec } = context;
  const { nameCost, template } = layoutOf(context, cliqueStemOf(name));
  return componentObject(POD_CLIQUE_SET, undotted(workloadName(context, NAME_BUDGET - nameCost)), context, {
    replicas,
    template: {
      cliqueStartupType: 'CliqueStartupTypeAnyOrder',
      headlessServiceConfig: { publishNotReadyAddresses: true },
      // Grove deletes a replica that is unavailable for this long, so it must outlast a model load.
      terminationDelay: '4h0m0s',
      priorityClassName: spec.pod?.priorityClassName,
      topologyConstraint: spec.topology && {
        topologyName: spec.topology.name,
        pack: { required: spec.topology.packDomain },
      },
      ...template,
    },
  });
}
