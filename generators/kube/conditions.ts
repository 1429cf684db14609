import * as z from 'zod';
import type { Manifest } from './manifest.js';

export const Condition = z.object({
  type: z.string(),
  status: z.string(),
  reason: z.string().optional(),
  message: z.string().optional(),
  observedGeneration: z.number().optional(),
  lastTransitionTime: z.string().nullish(),
});

const WithConditions = z.object({ status: z.object({ conditions: z.array(Condition).default([]) }).prefault({}) });

export function conditionsOf(object: Manifest): z.infer<typeof Condition>[] {
  return WithConditions.parse(object).status.conditions;
}
