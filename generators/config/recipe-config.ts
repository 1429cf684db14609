import * as z from 'zod';

const text = z.string().min(1);
const labels = z.record(z.string(), z.string());
const dnsLabel = z
  .string()
  .regex(/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/, 'use at most 63 lower-case letters, digits and "-"');

const ArgoConfig = z.strictObject({
  namespace: dnsLabel.default('argocd').describe('Where the Applications go.'),
  project: text.default('default'),
  destination: z
    .union([z.strictObject({ server: text }), z.strictObject({ name: text })], 'give either server or name')
    .optional()
    .describe("The GPU cluster, if it is not Argo CD's own."),
});

const FluxConfig = z.strictObject({
  namespace: dnsLabel.default('flux-system').describe('Where the sources, HelmReleases and Kustomizations go.'),
  sourceRef: z
    .strictObject({
      kind: z.enum(['GitRepository', 'OCIRepository', 'Bucket']).default('GitRepository'),
      name: text,
      namespace: dnsLabel.optional(),
    })
    .optional()
    .describe('An existing source that holds the rendered folder.'),
  // AICR's own install script does not wait for this chart either.
  disableWait: z.array(text).default(['kai-scheduler']).describe("Components for which Helm's wait is off."),
});

/** The `recipe` section of wavegate.yaml. */
export const RecipeConfig = z.strictObject({
  data: text.optional().describe('An AICR data directory.'),
  layers: z.array(text).default([]).describe('Directories laid over the data directory, the last on top.'),
  criteria: z.record(z.string(), z.unknown()).optional(),
  file: text.optional().describe('A RecipeResult, instead of criteria.'),
  set: z.array(z.string()).default([]),
  workloadGate: z.string().optional(),
  systemNodeSelector: labels.optional(),
  systemNodeTolerations: z.array(z.string()).optional(),
  acceleratedNodeSelector: labels.optional(),
  acceleratedNodeTolerations: z.array(z.string()).optional(),
  workloadSelector: labels.optional().describe('Pods that tuning must not interrupt.'),
  nodes: z.int().min(0).optional().describe('The expected number of GPU nodes.'),
  namePrefix: z
    .string()
    .regex(/^([a-z0-9][-a-z0-9]{0,23})?$/, 'use at most 24 lower-case letters, digits and "-"')
    .default('')
    .describe('Keeps the objects of two stacks apart.'),
  repoURL: text.optional().describe('The repository that holds the rendered folder.'),
  branch: text.default('main').describe('The branch that holds the rendered folder.'),
  path: text.optional().describe('The rendered folder, from the top of the repository.'),
  argocd: ArgoConfig.prefault({}),
  flux: FluxConfig.prefault({}),
});
export type RecipeConfig = z.infer<typeof RecipeConfig>;
