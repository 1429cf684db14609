import * as z from 'zod';
import { parseLive } from '../../generators/nodes/node.js';
import type { Cluster } from '../cluster/client.js';
import { PODS, RESOURCE_CLAIMS } from '../cluster/resources.js';

const Devices = z.object({ results: z.array(z.object({ driver: z.string() })).optional() });
const ClaimStatus = z.object({
  allocation: z.object({ devices: Devices.optional() }).optional(),
  reservedFor: z.array(z.object({ uid: z.string() })).default([]),
});

/** Those of the nodes on which no pod holds a claim on a GPU through Dynamic Resource Allocation. */
export async function nodesFreeOfClaims(cluster: Cluster, nodes: readonly string[]): Promise<Set<string>> {
  const holders = new Set(
    (await cluster.list(RESOURCE_CLAIMS))
      .map((claim) => parseLive(ClaimStatus, claim, 'status'))
      .filter(({ allocation }) => allocation?.devices?.results?.some(({ driver }) => driver === 'gpu.nvidia.com'))
      .flatMap(({ reservedFor }) => reservedFor.map(({ uid }) => uid)),
  );
  if (holders.size === 0) return new Set(nodes);
  const free = new Set<string>();
  for (const node of nodes) {
    const pods = await cluster.list(PODS, { fieldSelector: `spec.nodeName=${node}` });
    if (!pods.some(({ metadata }) => holders.has(String(metadata.uid)))) free.add(node);
  }
  return free;
}
