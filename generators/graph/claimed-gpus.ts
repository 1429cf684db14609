import * as z from 'zod';
import { sum } from '../base/arithmetic.js';
import { fieldsOf } from '../base/records.js';
import type { SourceDocument } from '../kube/manifest.js';
import { gpusOf, gpusPerPod, gpusPerReplica } from './gpus.js';
import type { Component, ComponentSpec, Graph } from './model.js';

const Devices = z.object({
  deviceClassName: z.string().optional(),
  allocationMode: z.string().optional(),
  count: z.int().min(1).default(1),
});
/** Before `resource.k8s.io/v1beta2`, a request was its own `exactly`. */
const Request = Devices.extend({
  name: z.string(),
  exactly: Devices.optional(),
  firstAvailable: z.array(Devices).optional(),
});
const Template = z.object({
  spec: z.object({ spec: z.object({ devices: z.object({ requests: z.array(Request) }) }) }),
});

/** A class is defined in the cluster, so its name is all there is to go by. */
const GPU_CLASS = /(^|[.-])(gpu|mig)([.-]|$)/;

type FindTemplate = (name: string) => SourceDocument | undefined;

/** NaN where it depends on the node. */
function gpusRequested(request: z.infer<typeof Request>): number {
  const counts = (request.firstAvailable ?? [request.exactly ?? request]).map((devices) => {
    if (!GPU_CLASS.test(devices.deviceClassName ?? '')) return 0;
    return devices.allocationMode === 'All' ? NaN : devices.count;
  });
  return new Set(counts).size === 1 ? (counts[0] ?? NaN) : NaN;
}

type ClaimUse = { readonly name: string; readonly request?: string };

function gpusIn(uses: readonly ClaimUse[], { pod }: ComponentSpec, find: FindTemplate): number {
  const counts = uses.flatMap(({ name, request }) => {
    const { resourceClaimTemplateName } = fieldsOf(pod?.resourceClaims?.find((claim) => claim.name === name));
    const template = Template.safeParse(find(String(resourceClaimTemplateName))?.manifest).data;
    // Claims that are made elsewhere, such as a compute domain's, are mostly not for GPUs.
    const requests = template?.spec.spec.devices.requests ?? [];
    return requests.filter((each) => !request || each.name === request).map(gpusRequested);
  });
  return sum(counts, Number) || 0;
}

/** A template cannot be edited, so its name, which the fingerprint has, stands for its count. */
export function withClaimedGpus(graph: Graph, find: FindTemplate): Graph {
  const ofPod = (spec: ComponentSpec): number => gpusIn(spec.pod?.resourceClaims ?? [], spec, find);
  const components = graph.components.map((component) => {
    const { spec } = component;
    const claimedGpus = {
      main: gpusIn(spec.main.resources?.claims ?? [], spec, find),
      leader: ofPod(spec),
      follower: ofPod(spec.follower ?? spec),
    };
    return { ...component, claimedGpus };
  });
  return { ...graph, components };
}

/** The GPUs of a multinode worker's engine on each node. 0 if they are not known. */
export function gpusPerNode({ spec, claimedGpus }: Component): number {
  return gpusOf(spec.main) || (claimedGpus?.main ?? 0);
}

/** By limits and by claims, over all the pods of a replica. */
export function gpusHeldBy({ spec, claimedGpus }: Component): number {
  const { leader = 0, follower = 0 } = claimedGpus ?? {};
  return gpusPerReplica(spec) + leader + ((spec.nodeCount ?? 1) - 1) * follower;
}

/** Whether a pod of it has claims, and no GPU that can be counted. */
export function mayHoldUncountedGpus({ spec, claimedGpus }: Component): boolean {
  const isUncounted = (pod: ComponentSpec, claimed = 0): boolean =>
    pod.pod?.resourceClaims !== undefined && claimed + gpusPerPod(pod) === 0;
  return isUncounted(spec, claimedGpus?.leader) || isUncounted(spec.follower ?? spec, claimedGpus?.follower);
}
