import * as z from 'zod';
import { Backend } from '../config/config.js';
import { Manifest, type ObjectName } from '../kube/manifest.js';
import type { PolicyState } from './policy-state.js';

export const GenerationId = z.string().regex(/^[a-z0-9]{1,16}$/, 'not a generation id');

export const FrozenRole = z.strictObject({
  /** GPUs that one replica holds, over all its pods. */
  gpus: z.int().min(0),
  podsPerReplica: z.int().min(1),
  /** A Deployment, LeaderWorkerSet, PodCliqueSet or DynamoComponentDeployment. Rendering sets only `spec.replicas`. */
  workload: Manifest,
});
export type FrozenRole = z.infer<typeof FrozenRole>;

/** All of a graph's workers at one specification. Once recorded it never changes, so no upgrade can restart it. */
export const Generation = z.strictObject({
  id: GenerationId,
  /** The version of the fingerprint's scheme, and the whole hash of `source`. */
  scheme: z.int().min(1),
  fingerprint: z.string().regex(/^[0-9a-f]{64}$/),
  target: Backend,
  /** The pods' worker-hash label. It is the id, but pods that were adopted may have none. */
  podHash: z.string().nullable(),
  /** The normalised source, from which `plan` explains a restart. */
  source: z.record(z.string(), z.unknown()),
  /** By component name, as in the pods' component label. Empty on the `operator` target. */
  roles: z.record(z.string(), FrozenRole),
  /** What comes and goes with the generation: its Services and its copies of ConfigMaps. */
  objects: z.array(Manifest),
  /** `Kind/name` of the objects in its namespace that its pods need and that are not its own. */
  needs: z.array(z.string()),
});
export type Generation = z.infer<typeof Generation>;

/** Rises if a source that an earlier release accepted would get another fingerprint. */
export const FINGERPRINT_SCHEME = 1;

export const Phase = z.enum(['surge', 'drain', 'cleanup', 'settle']);
export type Phase = z.infer<typeof Phase>;

export const WorkloadState = z.strictObject({
  replicas: z.int().min(0),
  /** `cleanup` is wave 0, where a workload rests. */
  wave: z.enum(['surge', 'drain', 'cleanup']),
  /** Whether the syncer is told not to prune it. */
  guarded: z.boolean(),
  /** No step has found it on the cluster yet, so it may be withdrawn. */
  neverSeen: z.literal(true).optional(),
  /** The sequence from which it is left out of the render, because it was never seen live. */
  withdrawnAt: z.int().min(1).optional(),
});
export type WorkloadState = z.infer<typeof WorkloadState>;

export const GenerationState = z.strictObject({
  id: GenerationId,
  roles: z.record(z.string(), WorkloadState),
});
export type GenerationState = z.infer<typeof GenerationState>;

/** The part of a graph's ledger that each step rewrites. */
export const RolloutState = z.strictObject({
  /** Rises with every step. 0 is a first install that nothing has recorded yet. */
  sequence: z.int().min(0),
  /** What the last step did. */
  phase: Phase,
  paused: z.boolean(),
  /** By role, the count that the source last asked for. It sizes the drain of a role that has left the source. */
  desired: z.record(z.string(), z.int().min(0)).optional(),
  /** Oldest first. */
  generations: z.array(GenerationState),
});
export type RolloutState = z.infer<typeof RolloutState>;

/** The evidence on which a graph that the source lacks is drained. */
export const Removal = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('deleted') }),
  z.object({ kind: z.literal('retired') }),
  /** `by` holds the `namespace/name` of the graphs that must serve first. */
  z.object({ kind: z.literal('replaced'), by: z.array(z.string()).min(1) }),
]);
export type Removal = z.infer<typeof Removal>;

/** What `advance --notify-url-file` has told of. Only the writer whose commit changes it posts. */
export const Notified = z.looseObject({
  /** Of all events so far. */
  count: z.int().min(0),
  /** The rollout whose start was told, and whose end was not. `to` is null for a removal. */
  rollout: z
    .looseObject({ from: z.string(), to: z.string().nullable(), change: z.string(), goesBack: z.boolean().optional() })
    .optional(),
  /** By kind of wait, the last one that was told. */
  waits: z.record(z.string(), z.string()).optional(),
});
export type Notified = z.infer<typeof Notified>;

/** Whose ledger this is. Unknown fields are kept, since the sidecar and `advance` are upgraded apart. */
export const Custody = z.looseObject({
  /** The folder in which `advance` last found it, from the top of the repository. */
  folder: z.string().optional(),
  /** By `Kind/name`, the anchor and the workloads as last seen. No other cluster has any of these. */
  uids: z.record(z.string(), z.string()).optional(),
  /** That folder had settings in its wavegate.yaml. */
  hasSettings: z.boolean().optional(),
  removal: Removal.optional(),
  /** The fingerprint of the workers that the last rollout replaced, by which a revert is known. */
  replaced: z.string().optional(),
  /** With no `rollout` settings, the counts to which the oldest generation returns, once `desired` is another's. */
  outgoing: z.object({ generation: z.string(), replicas: z.record(z.string(), z.int().min(0)) }).optional(),
  /** What `promote` has let the workers of one fingerprint past. */
  promoted: z.object({ fingerprint: z.string(), past: z.array(z.string()) }).optional(),
  /** A render has no clock, so this is how it learns of a wait that has passed its deadline. */
  stall: z.object({ sequence: z.int(), generation: z.string().nullable(), reason: z.string() }).optional(),
  notified: Notified.optional(),
});
export type Custody = z.infer<typeof Custody>;

export type Uids = Readonly<Record<string, string>>;

export function shareAnObject(left: Uids = {}, right: Uids = {}): boolean {
  return Object.entries(left).some(([object, uid]) => right[object] === uid);
}

/** All that Git remembers of one graph. */
export interface Ledger extends ObjectName {
  readonly state: RolloutState;
  /** The frozen form of each generation in `state`, in the same order. */
  readonly generations: readonly Generation[];
  /** The frontends and shared objects as last recorded. They are rendered once the source no longer has them. */
  readonly shared: readonly Manifest[];
  /** Absent until `advance` has seen the graph run. */
  readonly custody?: Custody;
  /** Absent unless the folder has `rollout` settings, or the graph was aborted. */
  readonly policy?: PolicyState;
}

/** The counts that were last wanted of a generation. */
export function countsWantedOf(
  generation: string,
  { desired }: RolloutState,
  custody?: Custody,
): RolloutState['desired'] {
  return custody?.outgoing?.generation === generation ? custody.outgoing.replicas : desired;
}
