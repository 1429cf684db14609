import { conditionsOf } from '../../generators/kube/conditions.js';
import { formatTaint } from '../../generators/kube/taint.js';
import { nodeTaints, someOf } from '../../generators/nodes/node.js';
import type { GraphAssessment } from '../../generators/rollout/assess-graph.js';
import type { GraphStatus } from '../../generators/rollout/status.js';
import type { Cluster } from '../cluster/client.js';
import { NODES } from '../cluster/resources.js';
import { messageOf } from '../system/terminal.js';

const MAX_NODES_NAMED = 10;

async function gatedNodes(cluster: Cluster, { project }: GraphAssessment): Promise<string[]> {
  if (project.gateTaints.length === 0) return [];
  const nodes = await cluster.list(NODES);
  return project.gateTaints.flatMap((taint) => {
    const names = nodes
      .filter((node) => nodeTaints(node).some(({ key, effect }) => key === taint.key && effect === taint.effect))
      .map(({ metadata }) => metadata.name);
    if (names.length === 0) return [];
    const listed = someOf(names, MAX_NODES_NAMED);
    return [`the gate taint ${formatTaint(taint)} keeps pods off ${listed}: \`wavegate gate\` says what it waits for`];
  });
}

/** A quota or a pod admission policy leaves no pod to look at, only this condition. */
function refusedPods({ objects }: GraphAssessment): string[] {
  return objects
    .filter(({ kind }) => kind === 'Deployment')
    .flatMap((object) =>
      conditionsOf(object)
        .filter(({ type, status }) => type === 'ReplicaFailure' && status === 'True')
        .map(({ message }) => `Deployment ${object.metadata.name}: ${message}`),
    );
}

/** Adds the details that cost a request each, which is why only `status` asks for them. */
export async function diagnose(cluster: Cluster, assessed: GraphAssessment, status: GraphStatus): Promise<GraphStatus> {
  const ask = status.reason === 'PodsUnschedulable' ? gatedNodes : undefined;
  const found = (await ask?.(cluster, assessed).catch((error: unknown) => [messageOf(error)])) ?? [];
  return { ...status, details: [...found, ...refusedPods(assessed), ...status.details] };
}
