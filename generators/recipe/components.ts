import { InputError, type Diagnostics } from '../base/diagnostics.js';
import { withSortedKeys, type Fields } from '../base/records.js';
import type { SourceDocument } from '../kube/manifest.js';
import type { Taint } from '../kube/taint.js';
import { inPathOrder, parseManifests, renderManifestFile, type ManifestFile } from './manifests.js';
import { configuredTaintOf, withWorkloadGate, type WorkloadGate } from './operator-taint.js';
import type { ResolvedRecipe } from './resolve.js';
import { injectionsFor, type Scheduling } from './scheduling.js';
import { OPERATOR_NAMES, readRequired, type ComponentRef, type RecipeData, type Registry } from './schema.js';
import type { Setting } from './settings.js';
import { forPin, isTuning, mayHoldTuning, tuningOf, type Tuning } from './tuning.js';
import { effectiveValues } from './values.js';

export interface Chart {
  readonly type: 'Helm';
  readonly repository: string;
  readonly chart: string;
  readonly version: string;
}

export interface KustomizeBase {
  readonly type: 'Kustomize';
  readonly repository: string;
  readonly path: string;
  readonly tag: string;
  readonly patches: readonly string[];
}

export interface ComponentManifest extends SourceDocument {
  /** The recipe asks for it before the chart. */
  readonly early: boolean;
}

/** An enabled component, with its effective values. */
export interface RecipeComponent {
  readonly name: string;
  readonly namespace: string;
  /** Absent for a component that has only manifests. */
  readonly release?: Chart | KustomizeBase;
  readonly values: Fields;
  readonly tunings: readonly Tuning[];
  /** For the operator only. */
  readonly configuredTaint?: Taint;
  /** Parses on each call, so that a command that needs only the gate does not pay for large CRDs. */
  manifests(diagnostics: Diagnostics): ComponentManifest[];
}

export interface ComponentInputs {
  readonly recipe: ResolvedRecipe;
  readonly registry: Registry;
  readonly data: RecipeData;
  readonly scheduling: Scheduling;
  readonly workloadGate?: WorkloadGate;
  readonly operatorVersion?: string;
  readonly defaultNamespace: string;
}

function releaseOf(ref: ComponentRef, { recipe, registry, data }: ComponentInputs): RecipeComponent['release'] {
  const { name, source } = ref;
  function refuse(message: string, field?: keyof ComponentRef): never {
    throw new InputError({ ...recipe.placeOf(name, field), message });
  }
  if (!source) {
    if (ref.manifestFiles || ref.preManifestFiles) return undefined;
    if (registry.has(name)) refuse(`${name} has neither a source nor manifestFiles: add one of them`);
    refuse(
      `unknown component ${JSON.stringify(name)}: it is not in registry.yaml, and has neither a source nor manifestFiles`,
    );
  }
  if (ref.type === 'Kustomize') {
    const tag = ref.tag ?? refuse(`${name} has no tag: pin one, so that a commit decides what is installed`);
    const patches = ref.patches?.map((path) => readRequired(data, path, recipe.placeOf(name, 'patches', path)).text);
    return { type: 'Kustomize', repository: source, path: ref.path ?? '.', tag, patches: patches ?? [] };
  }
  if (!/^(https?|oci):\/\/./.test(source))
    refuse('expected a chart repository that starts with https:// or oci://', 'source');
  const version = ref.version ?? refuse(`${name} has no version: pin one, so that a commit decides what is installed`);
  return { type: 'Helm', repository: source.replace(/\/$/, ''), chart: ref.chart ?? name, version };
}

/** `settings` are this component's. */
export function buildComponent(
  ref: ComponentRef,
  settings: readonly Setting[],
  inputs: ComponentInputs,
  diagnostics: Diagnostics,
): RecipeComponent {
  const { recipe, registry, data, scheduling, workloadGate, operatorVersion } = inputs;
  const { name } = ref;
  const entry = registry.get(name);
  const isOperator = OPERATOR_NAMES.includes(name);
  const namespace = ref.namespace || entry?.manifest?.defaultNamespace || inputs.defaultNamespace;
  const release = diagnostics.attempt(() => releaseOf(ref, inputs));
  const effective = effectiveValues(
    ref,
    { recipe, data, settings, injections: injectionsFor(entry, scheduling) },
    diagnostics,
  );
  const configuredTaint = isOperator ? configuredTaintOf(effective, workloadGate, diagnostics) : undefined;
  const values = withSortedKeys(withWorkloadGate(effective.values, workloadGate, entry, isOperator));
  const files = (['preManifestFiles', 'manifestFiles'] as const).flatMap((list) =>
    inPathOrder(ref[list]).flatMap(
      (path) =>
        diagnostics.attempt(() => renderManifestFile(path, list, { ref, namespace, values }, recipe, data)) ?? [],
    ),
  );

  function parse(file: ManifestFile, into: Diagnostics): ComponentManifest[] {
    return (into.attempt(() => parseManifests(file, { namespace, version: ref.version }, data)) ?? []).map(
      (document) => ({
        ...(isTuning(document.manifest) ? forPin(document, operatorVersion, into) : document),
        early: file.early,
      }),
    );
  }
  const parsed = new Map(
    files.filter(({ text }) => mayHoldTuning(text)).map((file) => [file, parse(file, diagnostics)]),
  );
  const tunings = [...parsed.values()]
    .flat()
    .filter(({ manifest }) => isTuning(manifest))
    .flatMap((document) => diagnostics.attempt(() => tuningOf(document, name, diagnostics)) ?? []);
  const manifests = (into: Diagnostics): ComponentManifest[] =>
    files.flatMap((file) => parsed.get(file) ?? parse(file, into));
  return { name, namespace, release, values, tunings, configuredTaint, manifests };
}
