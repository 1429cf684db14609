import * as z from 'zod';
import { Condition } from '../kube/conditions.js';
import { COMPONENT_LABEL, WORKER_HASH_LABEL } from '../kube/keys.js';
import type { Manifest } from '../kube/manifest.js';

const ContainerStatus = z.object({
  state: z.object({ waiting: z.object({ reason: z.string().optional() }).optional() }).optional(),
});

const Pod = z.object({
  metadata: z.object({
    name: z.string(),
    labels: z.record(z.string(), z.string()).default({}),
    creationTimestamp: z.string(),
    deletionTimestamp: z.string().optional(),
    deletionGracePeriodSeconds: z.number().default(0),
  }),
  status: z.object({
    phase: z.string().optional(),
    conditions: z.array(Condition).default([]),
    initContainerStatuses: z.array(ContainerStatus).default([]),
    containerStatuses: z.array(ContainerStatus).default([]),
  }),
});

const GROUP_INDEX_LABELS = ['leaderworkerset.sigs.k8s.io/group-index', 'grove.io/podcliqueset-replica-index'];
const STILL_STARTING = new Set(['ContainerCreating', 'PodInitializing']);

export interface LivePod {
  readonly name: string;
  readonly role: string;
  readonly hash: string | null;
  /** The replica that it belongs to, where a replica is a group of pods. */
  readonly index?: number;
  readonly ready: boolean;
  /** Since when it has been ready, or not ready, in epoch milliseconds. */
  readonly since: number;
  readonly terminating: boolean;
  readonly terminatingSince?: number;
  /** A scheduling gate keeps it from the scheduler, as Grove's does for a moment. */
  readonly isGated: boolean;
  /** The scheduler's words, if it finds no room. */
  readonly unschedulable?: string;
  /** Why it is not merely slow to start. */
  readonly failure?: string;
}

function failureOf({ status }: z.infer<typeof Pod>): string | undefined {
  const containers = [...status.initContainerStatuses, ...status.containerStatuses];
  const reasons = containers.map(({ state }) => state?.waiting?.reason);
  return reasons.find((reason) => reason !== undefined && !STILL_STARTING.has(reason));
}

function livePodOf(object: Manifest): LivePod[] {
  const pod = Pod.parse(object);
  const { metadata, status } = pod;
  // A pod that has ended holds no GPU, and can linger for days.
  if (status.phase === 'Succeeded' || status.phase === 'Failed') return [];
  const readiness = status.conditions.find(({ type }) => type === 'Ready');
  const placement = status.conditions.find(({ type, status }) => type === 'PodScheduled' && status === 'False');
  const isGated = placement?.reason === 'SchedulingGated';
  const index = GROUP_INDEX_LABELS.map((label) => metadata.labels[label]).find((value) => value !== undefined);
  const terminating = metadata.deletionTimestamp !== undefined;
  return [
    {
      name: metadata.name,
      role: metadata.labels[COMPONENT_LABEL] ?? '',
      hash: metadata.labels[WORKER_HASH_LABEL] ?? null,
      index: index === undefined ? undefined : Number(index),
      ready: readiness?.status === 'True' && !terminating,
      since: Date.parse(readiness?.lastTransitionTime ?? metadata.creationTimestamp),
      terminating,
      // The timestamp is the end of its grace period.
      terminatingSince: terminating
        ? Date.parse(metadata.deletionTimestamp ?? '') - metadata.deletionGracePeriodSeconds * 1000
        : undefined,
      isGated,
      unschedulable: placement && !isGated ? (placement.message ?? placement.reason ?? 'not scheduled') : undefined,
      failure: failureOf(pod),
    },
  ];
}

export function livePodsIn(objects: readonly Manifest[]): LivePod[] {
  return objects.filter(({ kind }) => kind === 'Pod').flatMap(livePodOf);
}
