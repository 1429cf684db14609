import * as z from 'zod';
import { AutoscalingConfig } from './autoscaling-config.js';
import { HelmConfig } from './helm-config.js';
import { RecipeConfig } from './recipe-config.js';
import { RolloutConfig } from './rollout-config.js';

export const CONFIG_FILE = 'wavegate.yaml';
export const LEDGER_FOLDER = '.wavegate';

export const Backend = z.enum(['native', 'grove', 'dcd', 'operator']);
export type Backend = z.infer<typeof Backend>;

export const Syncer = z.enum(['argocd', 'flux']);
export type Syncer = z.infer<typeof Syncer>;

export const NamespaceName = z
  .string()
  .regex(
    /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/,
    'not a namespace name: use at most 63 lower-case letters, digits and "-"',
  );

export const Config = z.strictObject({
  version: z.literal(1, 'this release reads version 1: correct it, or upgrade Wavegate').default(1),
  target: Backend.default('native').describe('What a graph is rendered as. Its wavegate.dev/target annotation wins.'),
  namespace: NamespaceName.default('default').describe('The namespace of objects that name none.'),
  identity: z
    .enum(['native', 'legacy'])
    .default('native')
    .describe('The form of the labels on prefill and decode workers.'),
  env: z
    .record(z.string(), z.string())
    .default({})
    .describe("Variables that Dynamo's operator would add to every component."),
  imagePullSecrets: z.array(z.string().min(1)).default([]).describe('Names of pull Secrets to add to every pod.'),
  image: z.string().min(1).optional().describe('The Wavegate image, for the gate Job and for install.'),
  soakSeconds: z.number().min(0).default(30).describe('How long a replica must have been ready to count as serving.'),
  deadlineSeconds: z.number().positive().default(7200).describe('A step that waits longer is reported as stalled.'),
  gpuBudget: z.int().min(0).optional().describe("The most GPUs that one graph's workers may hold during a rollout."),
  onDelete: z
    .enum(['retain', 'delete'])
    .default('retain')
    .describe('What deleting the Application or Kustomization does.'),
  helm: HelmConfig.optional().describe('The local Helm chart that gives the graphs.'),
  rollout: RolloutConfig.optional().describe('How a rollout is judged by the requests that it serves.'),
  autoscaling: AutoscalingConfig.optional().describe(
    'Lets an HPA or KEDA scale the workers that have a scalingAdapter.',
  ),
  recipe: RecipeConfig.optional().describe('The AICR recipe to render, or the one that the graphs run on.'),
});
export type Config = z.infer<typeof Config>;
