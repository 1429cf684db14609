import * as z from 'zod';
import { parseWith } from '../base/diagnostics.js';
import { groupBy } from '../base/records.js';
import {
  GENERATION_ANNOTATION,
  ROLE_ANNOTATION,
  SEQUENCE_ANNOTATION,
  sequenceConfigMapName,
  SYNC_WAVE_ANNOTATION,
} from '../kube/keys.js';
import { isWorkload } from '../kube/kinds.js';
import { kindAndName, type Manifest, type ObjectName } from '../kube/manifest.js';
import type { Generation, Uids } from '../ledger/ledger.js';
import type { LiveWorkload, Observation, ObservedReplica, ObservedRole } from '../planner/observation.js';
import type { Rollout } from '../project/rollout.js';
import { isGuarded } from '../syncer/waves.js';
import { livePodsIn, type LivePod } from './pods.js';

const LiveWorkloadFields = z.object({
  metadata: z.object({ generation: z.number().default(0) }),
  spec: z.object({ replicas: z.number().default(0) }),
  status: z.object({ observedGeneration: z.number().optional() }).optional(),
});

const Sequence = z
  .string()
  .regex(/^\d{1,15}$/, 'not a step number: sync the graph again, or remove the annotation')
  .transform(Number)
  .default(0);

/** Kubernetes cuts its timestamps to whole seconds, which would cut a soak short. */
const TIMESTAMP_ROUNDING_MS = 999;

export function findSequenceConfigMap(objects: readonly Manifest[], graph: ObjectName): Manifest | undefined {
  return objects.find(
    ({ kind, metadata }) => kind === 'ConfigMap' && metadata.name === sequenceConfigMapName(graph.name),
  );
}

function readSequence(object: Manifest): number {
  const path = ['metadata', 'annotations', SEQUENCE_ANNOTATION];
  return parseWith(Sequence, object.metadata.annotations?.[SEQUENCE_ANNOTATION], { file: kindAndName(object) }, path);
}

/** Of the objects that each step is applied to. */
export function uidsIn(objects: readonly Manifest[], graph: ObjectName, generations: readonly Generation[]): Uids {
  const sequenceConfigMap = findSequenceConfigMap(objects, graph);
  const marked = objects.filter((object) => object === sequenceConfigMap || slotOfWorkload(object, generations));
  return Object.fromEntries(marked.map((object) => [kindAndName(object), String(object.metadata.uid)]));
}

function liveWorkloadOf(object: Manifest): LiveWorkload {
  const { metadata, spec, status } = parseWith(LiveWorkloadFields, object, { file: kindAndName(object) });
  // Older LeaderWorkerSet releases report no observedGeneration.
  const observed = status?.observedGeneration ?? (status && object.kind === 'LeaderWorkerSet' ? Infinity : -1);
  return {
    sequence: readSequence(object),
    replicas: spec.replicas,
    guarded: isGuarded(object),
    reconciled: observed >= metadata.generation,
  };
}

function groupIntoReplicas(
  pods: readonly LivePod[],
  podsPerReplica: number,
  readySinceOf: (pod: LivePod) => number,
): ObservedReplica[] {
  const groups = groupBy(pods, ({ index, name }) => index ?? name);
  return [...groups.values()].map((group) => ({
    index: group[0]?.index,
    readySince:
      group.length >= podsPerReplica && group.every(({ ready }) => ready)
        ? Math.max(...group.map(readySinceOf))
        : undefined,
    terminating: group.some(({ terminating }) => terminating),
    terminatingSince: group.find(({ terminating }) => terminating)?.terminatingSince,
    unschedulable: group.some(({ unschedulable }) => unschedulable !== undefined),
    failing: group.some(({ failure }) => failure !== undefined),
  }));
}

interface WorkerSlot {
  readonly generation: string;
  readonly role: string;
}

/** By name first: a workload that was adopted has none of our annotations until the first sync. */
export function slotOfWorkload(object: Manifest, generations: readonly Generation[]): WorkerSlot | undefined {
  const { kind, metadata } = object;
  for (const { id, roles } of generations) {
    for (const [role, { workload }] of Object.entries(roles)) {
      if (workload.kind === kind && workload.metadata.name === metadata.name) return { generation: id, role };
    }
  }
  const [generation, role] = [GENERATION_ANNOTATION, ROLE_ANNOTATION].map((key) => metadata.annotations?.[key]);
  // A controller's children may copy its annotations.
  const isOurs = isWorkload(object) && metadata.ownerReferences === undefined;
  return isOurs && generation && role ? { generation, role } : undefined;
}

/** A pod with a hash that no generation has belongs to an unknown one. With no hash, it is a frontend or the like. */
export function slotOfPod({ hash, role }: LivePod, generations: readonly Generation[]): WorkerSlot | undefined {
  const generation = generations.find(({ podHash, roles }) => podHash === hash && role in roles)?.id ?? hash;
  return generation === null ? undefined : { generation, role };
}

/** Reads a graph's live objects as the planner needs them. Readiness comes from pods, as a workload's status can mislead. */
export function observe(
  graph: ObjectName,
  { generations, goal }: Rollout,
  objects: readonly Manifest[],
  now: number,
): Observation {
  const found = new Map<string, WorkerSlot & { workload?: LiveWorkload; pods: LivePod[] }>();
  function entryOf(owner: WorkerSlot): { workload?: LiveWorkload; pods: LivePod[] } {
    const key = `${owner.generation}/${owner.role}`;
    const entry = found.get(key) ?? { ...owner, pods: [] };
    found.set(key, entry);
    return entry;
  }
  for (const object of objects) {
    const owner = slotOfWorkload(object, generations);
    if (owner) entryOf(owner).workload = liveWorkloadOf(object);
  }
  for (const pod of livePodsIn(objects)) {
    const owner = slotOfPod(pod, generations);
    if (owner) entryOf(owner).pods.push(pod);
  }
  const readySinceOf = ({ since }: LivePod): number =>
    goal.soakSeconds > 0 ? since + TIMESTAMP_ROUNDING_MS : Math.min(since, now);
  const roles = [...found.values()].map(({ pods, ...entry }): ObservedRole => {
    const size = generations.find(({ id }) => id === entry.generation)?.roles[entry.role]?.podsPerReplica ?? 1;
    return { ...entry, replicas: groupIntoReplicas(pods, size, readySinceOf) };
  });
  const sequenceConfigMap = findSequenceConfigMap(objects, graph);
  const ignoresWaves = sequenceConfigMap && !sequenceConfigMap.metadata.annotations?.[SYNC_WAVE_ANNOTATION];
  return { now, liveSequence: sequenceConfigMap && readSequence(sequenceConfigMap), roles, ignoresWaves };
}
