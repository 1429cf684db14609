import * as z from 'zod';
import { InputError, type Origin, type RawDocument, type SourceLocation } from '../base/diagnostics.js';

// AICR ignores fields that it does not know, and reads null as empty. So do these.
const text = z.string().nullish();
const texts = z.array(z.string()).nullish();
const fields = z.record(z.string(), z.unknown()).nullish();

/** Names become Kubernetes objects, Helm releases and folders. */
const componentName = z
  .string()
  .regex(
    /^[a-z0-9]([-a-z0-9]{0,51}[a-z0-9])?$/,
    'not a release name: use at most 53 lower-case letters, digits and "-"',
  );

/** The fields are in the order in which AICR prints them. */
export const ComponentRef = z.object({
  name: componentName,
  namespace: z
    .string()
    .regex(/^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)?$/, 'not a namespace name')
    .nullish(),
  chart: text,
  type: z.enum(['Helm', 'Kustomize', ''], 'expected Helm or Kustomize').nullish(),
  source: text,
  version: text,
  tag: text,
  valuesFile: text,
  overrides: fields,
  patches: texts,
  dependencyRefs: texts,
  manifestFiles: texts,
  preManifestFiles: texts,
  path: text,
  cleanup: z.boolean().nullish(),
  expectedResources: z.array(z.unknown()).nullish(),
  healthCheckAsserts: text,
});
export type ComponentRef = z.infer<typeof ComponentRef>;

const Constraint = z.object({ name: z.string(), value: z.string(), severity: text, remediation: text, unit: text });
export type Constraint = z.infer<typeof Constraint>;

const contents = {
  criteria: fields,
  constraints: z.array(Constraint).nullish(),
  componentRefs: z.array(ComponentRef).nullish(),
  validation: fields,
};

/** A RecipeMetadata or a RecipeMixin. */
export const Overlay = z.object({
  apiVersion: text,
  metadata: z.object({ name: z.string().min(1) }),
  spec: z.object({ base: text, mixins: texts, ...contents }).prefault({}),
});
export type Overlay = z.infer<typeof Overlay> & { readonly origin: Origin };

export const RecipeResult = z.object({
  kind: z.literal('RecipeResult', 'expected a RecipeResult, as `wavegate recipe` and `aicr recipe` print'),
  apiVersion: text,
  metadata: fields,
  ...contents,
});
export type RecipeResult = z.infer<typeof RecipeResult>;

const nodePaths = z.object({ nodeSelectorPaths: texts, tolerationPaths: texts, taintStrPaths: texts }).nullish();

const RegistryEntry = z.object({
  name: z.string(),
  valueOverrideKeys: texts,
  helm: z
    .object({ defaultRepository: text, defaultChart: text, defaultVersion: text, defaultNamespace: text })
    .nullish(),
  kustomize: z.object({ defaultSource: text, defaultPath: text, defaultTag: text }).nullish(),
  manifest: z.object({ defaultNamespace: text }).nullish(),
  nodeScheduling: z.object({ system: nodePaths, accelerated: nodePaths, nodeCountPaths: texts }).nullish(),
  podScheduling: z.object({ workload: z.object({ workloadSelectorPaths: texts }).nullish() }).nullish(),
  validations: z
    .array(z.object({ function: z.string(), severity: text, conditions: z.record(z.string(), texts).nullish() }))
    .nullish(),
});
export type RegistryEntry = z.infer<typeof RegistryEntry>;

export const RegistryFile = z.object({ components: z.array(RegistryEntry).nullish() });
export type Registry = ReadonlyMap<string, RegistryEntry>;

/** AICR renamed these components along with the operator. Recipes, templates and flags may use either name. */
export const OPERATOR_NAMES = ['nodewright-operator', 'skyhook-operator'];
const CUSTOMIZATION_NAMES = ['nodewright-customizations', 'skyhook-customizations'];

export function namesOf(component: string): readonly string[] {
  return [OPERATOR_NAMES, CUSTOMIZATION_NAMES].find((names) => names.includes(component)) ?? [component];
}

export interface DataFile {
  /** The name that faults show. */
  readonly file: string;
  readonly text: string;
}

/** A recipe's data directory, as far as pure code needs it. */
export interface RecipeData {
  /** Undefined if there is no such file. A path that leaves the directory is an error at `place`. */
  read(path: string, place: SourceLocation): DataFile | undefined;
  parse(file: DataFile): readonly RawDocument[];
}

export function readRequired(data: RecipeData, path: string, place: SourceLocation): DataFile {
  const found = data.read(path, place);
  if (found) return found;
  throw new InputError({ ...place, message: `${path} is not in the data directory: add it, or correct the path` });
}
