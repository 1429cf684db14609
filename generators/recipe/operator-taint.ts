import { InputError, type Diagnostic, type Diagnostics, type SourceLocation } from '../base/diagnostics.js';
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
  readonly place: SourceLocation;
}

function checkAutoTaint(taint: Taint, place: SourceLocation, diagnostics: Diagnostics): void {
  const message = autoTaintWarning(taint);
  if (message) diagnostics.warn({ ...place, message });
}

export function parseWorkloadGate(text: string, place: SourceLocation, diagnostics: Diagnostics): WorkloadGate {
  const taint = parseTaint(text, place);
  checkAutoTaint(taint, place, diagnostics);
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
  diagnostics: Diagnostics,
): Taint | undefined {
  const path = TAINT_VALUE.split('.');
  const written = valueAt(values, path);
  if (written === undefined) return gate?.taint;
  const { place, setting } = sourceOf(path);
  const located = (message: string): Diagnostic => (setting ? settingFault(setting, message) : { ...place, message });
  try {
    const taint = parseTaint(written);
    if (!gate) checkAutoTaint(taint, place, diagnostics);
    return gate?.taint ?? taint;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    if (gate) diagnostics.warn(located(`${error.message} (the workload gate replaces it)`));
    else diagnostics.error(located(error.message));
    return gate?.taint;
  }
}
