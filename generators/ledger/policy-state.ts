import * as z from 'zod';

// Unknown fields are kept throughout, since the sidecar and `advance` are upgraded apart.

const Count = z.int().min(0);

/** The generation that last finished a rollout. */
export const LastGood = z.looseObject({
  generation: z.string(),
  roles: z.record(
    z.string(),
    z.looseObject({ replicas: Count, surge: Count, unavailable: Count, recreate: z.boolean() }),
  ),
  /** The base models that the frontends routed to it. They forget these once its last worker has gone. */
  models: z.array(z.string()).optional(),
});
export type LastGood = z.infer<typeof LastGood>;

export const Rejection = z.looseObject({
  cause: z.string(),
  evidence: z.array(z.string()),
  /** The goal is last good. Otherwise all counts stay as they are. */
  goesBack: z.boolean(),
  /** It was aborted while paused, and goes back all the same. */
  overridesPause: z.boolean().optional(),
  /** The source's counts by role, by which a later rescale is told from the rejected change. */
  replicas: z.record(z.string(), Count),
});
export type Rejection = z.infer<typeof Rejection>;

/** What has been decided about the workers that the source asks for. It lapses when they change. */
export const Candidate = z.looseObject({
  fingerprint: z.string(),
  /** How many steps it has passed. */
  passed: z.union([Count, z.literal('all')]),
  /** `advance` has seen that it lacks some of last good's models. */
  dropsModels: z.boolean().optional(),
  mayDropModels: z.boolean().optional(),
  isFrontendReleased: z.boolean().optional(),
  rejection: Rejection.optional(),
});
export type Candidate = z.infer<typeof Candidate>;

export const PolicyState = z.looseObject({
  /** Null until some generation has served. */
  lastGood: LastGood.nullable(),
  candidate: Candidate.optional(),
  /** The source's Secrets that the recorded frontends need. A ledger cannot keep these in its place. */
  frontendSecrets: z.array(z.string()).optional(),
});
export type PolicyState = z.infer<typeof PolicyState>;
