import { InputError, type Fault, type Findings, type Place } from '../base/diagnostics.js';
import type { Fields } from '../base/records.js';
import { formatTaint, parseTaint, type Taint } from '../kube/taint.js';
import { autoTaintWarning } from '../nodes/nodewright.js';
import type { RegistryEntry } from './schema.js';
import { settingFault } from './settings.js';
import { valueAt, withValue } from './value-paths.js';
import type { EffectiveValues } from './values.js';

const TAINT_VALUE = 'controllerManager.manager.env.runtimeRequiredTaint';

/** An explicit `workloadGate`. */
export interface WorkloadGate {
  readonly taint: Taint;
  readonly place: Place;
}

function checkAutoTaint(taint: Taint, place: Place, findings: Findings): void {
  const message = autoTaintWarning(taint);
  if (message) findings.warn({ ...place, message });
}

export function parseWorkloadGate(text: string, place: Place, findings: Findings): WorkloadGate {
  const taint = parseTaint(text, place);
  checkAutoTaint(taint, place, findings);
  return { taint, place };
}

/** Writes the gate wherever the registry says. The operator gets it even if the registry forgets to say so. */
export function withWorkloadGate(
  values: Fields,
  gate: WorkloadGate | undefined,
  entry: RegistryEntry | undefined,
  isOperator: boolean,
): Fields {
  if (!gate) return values;
  const paths = [...(entry?.nodeScheduling?.accelerated?.taintStrPaths ?? []), ...(isOperator ? [TAINT_VALUE] : [])];
  return paths.reduce((result, path) => withValue(result, path.split('.'), formatTaint(gate.taint)), values);
}

/** The taint that the operator will get, validated wherever it was written. Undefined leaves the chart's default. */
export function configuredTaintOf(
  { values, sourceOf }: EffectiveValues,
  gate: WorkloadGate | undefined,
  findings: Findings,
): Taint | undefined {
  const path = TAINT_VALUE.split('.');
  const written = valueAt(values, path);
  if (written === undefined) return gate?.taint;
  const { place, setting } = sourceOf(path);
  const located = (message: string): Fault => (setting ? settingFault(setting, message) : { ...place, message });
  try {
    const taint = parseTaint(written);
    if (!gate) checkAutoTaint(taint, place, findings);
    return gate?.taint ?? taint;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    if (gate) findings.warn(located(`${error.message} (the workload gate replaces it)`));
    else findings.error(located(error.message));
    return gate?.taint;
  }
}
