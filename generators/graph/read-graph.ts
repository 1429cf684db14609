import { InputError, type Origin, type Report } from '../base/diagnostics.js';
import { isFields, tidy } from '../base/records.js';
import { SURGE_ANNOTATION, UNAVAILABLE_ANNOTATION } from '../kube/keys.js';
import type { Manifest } from '../kube/manifest.js';
import { AMOUNT_MAPS } from '../kube/quantity.js';
import { readAlpha } from './alpha.js';
import { readBeta } from './beta.js';
import { warnOfBetaFields, withAlphaFields } from './converted.js';
import type { DeclaredGraph } from './model.js';
import type { UnknownField } from './unknown-fields.js';

const READERS = new Map([
  ['nvidia.com/v1alpha1', readAlpha],
  ['nvidia.com/v1beta1', readBeta],
]);

/** The CRD wants text for amounts and budgets, where a number can mean only one thing. */
function amountAsText(value: unknown, key: string, parentKey: string): unknown {
  const isAmount = AMOUNT_MAPS.has(parentKey);
  if (isAmount && value === '') return undefined;
  const isBudget = key === SURGE_ANNOTATION || key === UNAVAILABLE_ANNOTATION;
  return typeof value === 'number' && (isAmount || isBudget) ? String(value) : value;
}

/** The DGD as the API server would accept it, whatever the order of its keys. */
export function tidyGraph(manifest: Manifest, report: Report): Manifest {
  const { status, spec, ...rest } = manifest;
  const services = isFields(spec) && isFields(spec.services) ? spec.services : {};
  // Read as absent, a half-deleted worker would be drained.
  for (const name of Object.keys(services).filter((key) => services[key] === null)) {
    report.error(['spec', 'services', name], 'is empty: describe the component, or remove its name');
  }
  return { ...tidy(rest), spec: tidy(spec, amountAsText) ?? undefined };
}

export function readGraph(manifest: Manifest, origin: Origin, report: Report, unknown: UnknownField[]): DeclaredGraph {
  const { apiVersion, spec } = manifest;
  const read = READERS.get(apiVersion);
  if (!read) {
    const message = `${apiVersion} is not a version that this release reads: write ${[...READERS.keys()].join(' or ')}`;
    throw new InputError({ origin, path: ['apiVersion'], message });
  }
  const [own, other] = read === readAlpha ? ['services', 'components'] : ['components', 'services'];
  if (isFields(spec) && other in spec && !(own in spec)) {
    const message = `${apiVersion} has "${own}" instead: correct the apiVersion, or convert the graph`;
    throw new InputError({ origin, path: ['spec', other], message });
  }
  const graph = read(spec, origin, report, unknown);
  if (read === readBeta) return withAlphaFields(graph, manifest, origin);
  warnOfBetaFields(manifest, report);
  return graph;
}
