import * as z from 'zod';
import { LIMITS } from '../base/limits.js';

const MAX_COOLDOWN_SECONDS = 24 * 3600;

export const AutoscalingConfig = z
  .strictObject({
    min: z.int().min(0).default(1).describe('The fewest replicas of each role that has a scalingAdapter.'),
    max: z.int().min(1).max(LIMITS.replicas).describe('The most replicas of each such role.'),
    cooldownSeconds: z
      .number()
      .min(0)
      .max(MAX_COOLDOWN_SECONDS)
      .default(30)
      .describe("A scale down waits until this long after the graph's last step. A scale up never waits."),
  })
  .refine(({ min, max }) => min <= max, { path: ['min'], message: 'is above max: correct one' });
export type AutoscalingConfig = z.infer<typeof AutoscalingConfig>;

export function withinRange(replicas: number, { min, max }: AutoscalingConfig): number {
  return Math.min(max, Math.max(min, replicas));
}
