import { within, type Diagnostics, type SourceLocation } from '../base/diagnostics.js';
import type { StringMap } from '../base/records.js';
import type { RecipeConfig } from '../config/recipe-config.js';
import { parseTaint, tolerationOf, type Toleration } from '../kube/taint.js';
import type { Criteria } from './criteria.js';
import { isZeroValue } from './merge.js';
import type { RegistryEntry } from './schema.js';

export interface NodeChoice {
  readonly selector?: StringMap;
  /** Absent unless the user gave some. */
  readonly tolerations?: readonly Toleration[];
}

/** Where a recipe's pods run: one input for all components, which the registry maps to each chart's values. */
export interface Scheduling {
  readonly system: NodeChoice;
  readonly accelerated: NodeChoice;
  readonly workloadSelector?: StringMap;
  readonly nodes?: number;
}

export interface Injection {
  readonly path: readonly string[];
  readonly value: unknown;
}

const TOLERATE_ALL: readonly Toleration[] = [{ operator: 'Exists' }];

const SELECTOR_CHECKS = new Map([
  ['CheckWorkloadSelectorMissing', { key: 'workloadSelector', risk: 'may evict running training jobs' } as const],
  [
    'CheckAcceleratedSelectorMissing',
    { key: 'acceleratedNodeSelector', risk: 'will tune, and may reboot, every node, system nodes included' } as const,
  ],
]);

function parseToleration(text: string, place: SourceLocation): Toleration {
  if (text === '*') return { operator: 'Exists' };
  const taint = parseTaint(text, place);
  return taint.value ? tolerationOf(taint) : { key: taint.key, operator: 'Exists', effect: taint.effect };
}

export function schedulingOf(config: RecipeConfig, place: SourceLocation, diagnostics: Diagnostics): Scheduling {
  function choiceOf(pool: 'system' | 'accelerated'): NodeChoice {
    const key = `${pool}NodeTolerations` as const;
    const tolerations = config[key]?.flatMap(
      (text, position) => diagnostics.attempt(() => parseToleration(text, within(place, key, position))) ?? [],
    );
    return { selector: config[`${pool}NodeSelector`], tolerations: tolerations?.length ? tolerations : undefined };
  }
  const { workloadSelector, nodes } = config;
  return { system: choiceOf('system'), accelerated: choiceOf('accelerated'), workloadSelector, nodes };
}

/** In AICR's order, in which the last write to a path wins. Tolerations that are not given tolerate everything. */
export function injectionsFor(entry: RegistryEntry | undefined, scheduling: Scheduling): Injection[] {
  const { system, accelerated, nodeCountPaths } = entry?.nodeScheduling ?? {};
  const writes: [readonly string[] | null | undefined, unknown][] = [
    [system?.nodeSelectorPaths, scheduling.system.selector],
    [system?.tolerationPaths, scheduling.system.tolerations ?? TOLERATE_ALL],
    [accelerated?.nodeSelectorPaths, scheduling.accelerated.selector],
    [accelerated?.tolerationPaths, scheduling.accelerated.tolerations ?? TOLERATE_ALL],
    [entry?.podScheduling?.workload?.workloadSelectorPaths, scheduling.workloadSelector],
    [nodeCountPaths, scheduling.nodes],
  ];
  return writes
    .filter(([, value]) => !isZeroValue(value))
    .flatMap(([paths, value]) => paths?.map((path) => ({ path: path.split('.'), value })) ?? []);
}

/** The registry's own checks for selectors that should have been given. */
export function checkSelectors(
  entry: RegistryEntry,
  criteria: Criteria,
  config: RecipeConfig,
  place: SourceLocation,
  diagnostics: Diagnostics,
): void {
  for (const validation of entry.validations ?? []) {
    const check = SELECTOR_CHECKS.get(validation.function);
    const conditions = Object.entries(validation.conditions ?? {});
    const applies = conditions.every(([field, values]) => values?.includes(criteria.get(field) ?? 'any'));
    if (!check || !applies || !isZeroValue(config[check.key])) continue;
    const diagnostic = { ...place, message: `${entry.name} ${check.risk}: set recipe.${check.key}` };
    if (validation.severity === 'error') diagnostics.error(diagnostic);
    else diagnostics.warn(diagnostic);
  }
}
