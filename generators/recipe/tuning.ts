import * as z from 'zod';
import { InputError, parseWith, type Diagnostics, type Origin } from '../base/diagnostics.js';
import { fieldsOf, isFields, mapValues } from '../base/records.js';
import { apiGroupOf, type Manifest, type SourceDocument } from '../kube/manifest.js';
import { canonicalQuantity } from '../kube/quantity.js';
import { eraOf, NODEWRIGHT_API, SKYHOOK_API, tuningApiOf } from '../nodes/nodewright.js';

const Package = z.looseObject({ interrupt: z.looseObject({ type: z.string().nullish() }).nullish() });

const TuningSpec = z.looseObject({
  runtimeRequired: z.boolean().nullish(),
  autoTaintNewNodes: z.boolean().nullish(),
  nodeSelectors: z
    .looseObject({
      matchLabels: z.record(z.string(), z.string()).nullish(),
      matchExpressions: z.array(z.looseObject({ key: z.string(), operator: z.string() })).nullish(),
    })
    .nullish(),
  packages: z.record(z.string(), Package).nullish(),
});

/** A NodeWright or Skyhook. */
export interface Tuning {
  readonly name: string;
  readonly component: string;
  readonly spec: z.infer<typeof TuningSpec>;
  readonly origin: Origin;
}

const TUNING_APIS = [NODEWRIGHT_API, SKYHOOK_API];
const NODEWRIGHT_ONLY_FIELDS = ['drainConfig', 'runtimeRequiredCordonAfter'];
const GPU_OPERATOR_LABEL = /^(feature\.node\.kubernetes\.io\/|nvidia\.com\/(gpu\.|mig\.))/;

/** A cheap test that spares parsing megabytes of CRDs when only the gate is wanted. */
export function mayHoldTuning(text: string): boolean {
  return TUNING_APIS.some(({ apiVersion, kind }) => text.includes(kind) || text.includes(apiVersion));
}

export function isTuning({ apiVersion, kind }: Manifest): boolean {
  return TUNING_APIS.some((api) => api.kind === kind && apiGroupOf(api.apiVersion) === apiGroupOf(apiVersion));
}

/** A mistyped tuning would pass for an ordinary manifest, and the gate would vanish with no word. */
export function checkTuningKind({ manifest, origin }: SourceDocument): void {
  const api = TUNING_APIS.find(
    ({ apiVersion, kind }) => kind === manifest.kind || apiGroupOf(apiVersion) === apiGroupOf(manifest.apiVersion),
  );
  if (!api || isTuning(manifest) || manifest.kind === 'DeploymentPolicy') return;
  const message = `${manifest.apiVersion} has no kind ${manifest.kind}: write ${api.apiVersion} and ${api.kind}`;
  throw new InputError({ origin, path: ['kind'], message });
}

/**
 * The pin picks the kind. An operator before v0.18.0 serves no NodeWright, and a later one refuses every edit to a
 * Skyhook and writes no status on it. Both kinds are cluster-scoped.
 */
export function forPin(
  { manifest, origin }: SourceDocument,
  pin: string | undefined,
  diagnostics: Diagnostics,
): SourceDocument {
  const { namespace, ...metadata } = manifest.metadata;
  const { apiVersion, kind } = eraOf(pin) === 'unknown' ? manifest : tuningApiOf(pin);
  if (kind === manifest.kind) return { manifest: { ...manifest, metadata }, origin };
  const message = `${manifest.kind} ${metadata.name} is rendered as a ${kind}, which is what operator ${pin} acts on`;
  diagnostics.warn({ origin, path: ['kind'], message });
  return { manifest: { ...manifest, apiVersion, kind, metadata }, origin };
}

export function tuningOf({ manifest, origin }: SourceDocument, component: string, diagnostics: Diagnostics): Tuning {
  const spec = parseWith(TuningSpec, manifest.spec ?? {}, origin, ['spec']);
  if (manifest.kind === SKYHOOK_API.kind) {
    const paths = [
      ...NODEWRIGHT_ONLY_FIELDS.filter((field) => field in spec).map((field) => [field]),
      ...Object.entries(spec.packages ?? {}).flatMap(([name, item]) =>
        'stageTimeout' in item ? [['packages', name, 'stageTimeout']] : [],
      ),
    ];
    const message = 'a Skyhook has no such field: pin the operator at v0.18.0 or later, or remove it';
    for (const path of paths) diagnostics.error({ origin, path: ['spec', ...path], message });
  }
  return { name: manifest.metadata.name, component, spec, origin };
}

/** Labels that the GPU Operator, or the node-feature-discovery inside it, has to set before the tuning selects a node. */
export function gpuOperatorLabelsOf({ spec }: Tuning): string[] {
  const { matchLabels, matchExpressions } = spec.nodeSelectors ?? {};
  const required = matchExpressions?.filter(({ operator }) => operator === 'In' || operator === 'Exists') ?? [];
  return [...Object.keys(matchLabels ?? {}), ...required.map(({ key }) => key)].filter((key) =>
    GPU_OPERATOR_LABEL.test(key),
  );
}

/**
 * The operator compares a package's quantities with its pod's as they are spelled, and the API server respells a pod's.
 * It deletes a pod that differs, again and again. It respells the spec too, but a syncer would undo that.
 */
export function withCanonicalQuantities(manifest: Manifest): Manifest {
  const spec = fieldsOf(manifest.spec);
  if (!isTuning(manifest) || !isFields(spec.packages)) return manifest;
  const packages = mapValues(spec.packages, (item) => {
    if (!isFields(item) || !isFields(item.resources)) return item;
    return { ...item, resources: mapValues(item.resources, (amount) => canonicalQuantity(String(amount)) ?? amount) };
  });
  return { ...manifest, spec: { ...spec, packages } };
}
