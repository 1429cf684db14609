import * as z from 'zod';
import { GenerationId } from './generation.js';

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
