import { InputError, within, type Diagnostic, type SourceLocation } from '../base/diagnostics.js';
import type { Fields } from '../base/records.js';

const KNOWN_VALUES: Record<string, readonly string[]> = {
  service: ['eks', 'gke', 'aks', 'oke', 'kind'],
  accelerator: ['h100', 'gb200', 'b200', 'a100', 'l40'],
  intent: ['training', 'inference'],
  os: ['ubuntu', 'rhel', 'cos', 'amazonlinux'],
  platform: ['dynamo', 'kubeflow'],
};

const SYNONYMS = new Map([
  ['service=self-managed', 'any'],
  ['service=self', 'any'],
  ['service=vanilla', 'any'],
  ['os=al2', 'amazonlinux'],
  ['os=al2023', 'amazonlinux'],
  ['nodes=0', 'any'],
]);

/** The specific fields only: one that is omitted or `any` is not here. */
export type Criteria = ReadonlyMap<string, string>;

export function criteriaOf(fields: Fields | null | undefined): Criteria {
  const criteria = new Map<string, string>();
  for (const [field, written] of Object.entries(fields ?? {})) {
    const spelling = String(written ?? '')
      .trim()
      .toLowerCase();
    const value = SYNONYMS.get(`${field}=${spelling}`) ?? spelling;
    if (value !== '' && value !== 'any') criteria.set(field, value);
  }
  return criteria;
}

/** One-sided: a query that leaves a field open does not match an overlay that is specific about it. */
export function matches(overlay: Criteria, query: Criteria): boolean {
  return [...overlay].every(([field, value]) => query.get(field) === value);
}

/** A field or value is known if AICR defines it or an overlay uses it, so newer data needs no newer Wavegate. */
export function checkQuery(query: Criteria, overlays: readonly Criteria[], place: SourceLocation): void {
  const faults: Diagnostic[] = [];
  for (const [field, value] of query) {
    const builtIn = Object.hasOwn(KNOWN_VALUES, field) ? KNOWN_VALUES[field] : undefined;
    const known = new Set([...(builtIn ?? []), ...overlays.flatMap((overlay) => overlay.get(field) ?? [])]);
    const refuse = (message: string): number => faults.push({ ...within(place, field), message });
    if (field === 'nodes') {
      if (!/^\d+$/.test(value)) refuse('expected a whole number');
    } else if (known.size === 0) refuse(`unknown criterion: use ${Object.keys(KNOWN_VALUES).join(', ')} or nodes`);
    else if (!known.has(value)) refuse(`unknown value ${JSON.stringify(value)}: use ${[...known].join(', ')} or any`);
  }
  if (query.size === 0) faults.push({ ...place, message: 'name at least one criterion, such as service: eks' });
  if (faults.length > 0) throw new InputError(faults);
}

/** As a RecipeResult shows them. */
export function printedCriteria(query: Criteria): Fields {
  const open = Object.keys(KNOWN_VALUES).map((field) => [field, 'any']);
  const specific = [...query].map(([field, value]) => [field, field === 'nodes' ? Number(value) : value]);
  return Object.fromEntries([...open, ...specific]) as Fields;
}
