import * as z from 'zod';

const MAX_STEPS = 100;
const MAX_HOLD_SECONDS = 30 * 24 * 3600;
const MAX_CHECKS = 20;
const MAX_QUERY_LENGTH = 4000;

export const PLACEHOLDER = /\{\{\s*([^{}]*?)\s*\}\}/g;
const PLACEHOLDERS = ['namespace', 'oldNamespace', 'generation'] as const;
export type Placeholder = (typeof PLACEHOLDERS)[number];

/** A namespace is filled in as a pattern, so an exact matcher can hold nothing beside it. */
const EXACT_VALUE = /=\s*(["'`])(.*?)\1/g;
const NAMESPACE = /\{\{\s*(?:namespace|oldNamespace)\s*\}\}/;

function fault(context: z.RefinementCtx, path: PropertyKey[], message: string): void {
  context.addIssue({ code: 'custom', path, message });
}

export const CanaryStep = z
  .strictObject({
    replicas: z.int().min(1).optional().describe('At most this many new replicas of each role.'),
    percent: z.number().positive().max(100).optional().describe('At most this share of each role, rounded up.'),
    holdSeconds: z
      .number()
      .min(0)
      .max(MAX_HOLD_SECONDS)
      .optional()
      .describe('How long it holds. Without this, until `wavegate promote`.'),
  })
  .refine(({ replicas, percent }) => (replicas === undefined) !== (percent === undefined), {
    message: 'give either replicas or percent',
  });
export type CanaryStep = z.infer<typeof CanaryStep>;

const Steps = z
  .array(CanaryStep)
  .max(MAX_STEPS)
  .superRefine((steps, context) => {
    for (const key of ['replicas', 'percent'] as const) {
      let earlier = 0;
      for (const [at, { [key]: size }] of steps.entries()) {
        if (size === undefined) continue;
        if (size <= earlier) fault(context, [at, key], `steps must rise: give more than the earlier ${earlier}`);
        earlier = size;
      }
    }
  });

const Comparison = z.enum(['errors', 'ttft', 'itl'], 'not a comparison: write errors, ttft or itl');
export type Comparison = z.infer<typeof Comparison>;

const CheckFields = z.strictObject({
  compare: Comparison.optional().describe('What to set against the old workers: errors, ttft or itl.'),
  maxIncrease: z.number().min(0).lt(1).optional().describe('For errors: how far their share may rise, as 0.01.'),
  maxRatio: z.number().positive().optional().describe('For ttft and itl: the most that new over old may come to.'),
  name: z
    .string()
    .regex(/^[\w -]{1,40}$/, 'use at most 40 letters, digits, spaces, "_" and "-"')
    .optional()
    .describe('The name of a query.'),
  prometheus: z.string().min(1).max(MAX_QUERY_LENGTH).optional().describe('A PromQL query that gives one number.'),
  min: z.number().optional().describe("The query's lowest passing value."),
  max: z.number().optional().describe("The query's highest passing value."),
});
export type Check = z.infer<typeof CheckFields>;

function checkComparison({ compare, ...fields }: Check, context: z.RefinementCtx): void {
  const limit = compare === 'errors' ? 'maxIncrease' : 'maxRatio';
  if (fields[limit] === undefined) return fault(context, ['compare'], `needs ${limit}: add it`);
  for (const key of Object.keys(fields).filter((other) => other !== limit))
    fault(context, [key], `does not go with compare: ${compare}, whose limit is ${limit}: remove it`);
}

function checkQuery({ name, prometheus, min, max, ...others }: Check, context: z.RefinementCtx): void {
  if (prometheus === undefined) return fault(context, [], 'give either compare or prometheus');
  if (name === undefined) fault(context, ['prometheus'], 'needs a name: add one');
  if (min === undefined && max === undefined) fault(context, ['prometheus'], 'needs min or max: add one');
  if ((min ?? -Infinity) > (max ?? Infinity)) fault(context, ['min'], 'is above max, so nothing can pass: correct one');
  for (const key of Object.keys(others)) fault(context, [key], 'does not go with a query: use min or max');
  if ([...prometheus.matchAll(PLACEHOLDER)].some(([, word]) => !PLACEHOLDERS.some((known) => known === word)))
    fault(context, ['prometheus'], `has an unknown placeholder: use {{${PLACEHOLDERS.join('}}, {{')}}}`);
  const values = [...prometheus.matchAll(EXACT_VALUE)].map(([, , value = '']) => value);
  if (values.some((value) => NAMESPACE.test(value) && value.replace(NAMESPACE, '') !== ''))
    fault(context, ['prometheus'], 'has a namespace as a part of a label value: match that with =~ or !~');
}

const Check = CheckFields.superRefine((check, context) =>
  (check.compare ? checkComparison : checkQuery)(check, context),
);

export const RolloutConfig = z
  .strictObject({
    routable: z.boolean().default(false).describe('A new replica serves only once the frontends route to it.'),
    frontend: z.enum(['first', 'last']).default('first').describe('Whether frontends roll before or after workers.'),
    steps: Steps.default([]).describe('Where a rollout holds, in rising order.'),
    checks: z.array(Check).max(MAX_CHECKS).default([]).describe('What must be true during each hold.'),
    minRequests: z.int().min(1).default(100).describe('With fewer on either side, a comparison has no verdict.'),
    onFailure: z.enum(['hold', 'rollback']).default('hold').describe('What follows a failed check or deadline.'),
  })
  .refine(({ steps, checks }) => checks.length === 0 || steps.length > 0, {
    path: ['checks'],
    message: 'checks run during a hold, and there is none: add a step, such as {replicas: 1, holdSeconds: 600}',
  });
export type RolloutConfig = z.infer<typeof RolloutConfig>;
