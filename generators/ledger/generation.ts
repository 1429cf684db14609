import * as z from 'zod';
import { Backend } from '../config/config.js';
import { Manifest } from '../kube/manifest.js';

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
