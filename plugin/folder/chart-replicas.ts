import { InputError } from '../../generators/base/diagnostics.js';
import { isEmpty, visitFields } from '../../generators/base/records.js';
import { namespacedName } from '../../generators/kube/manifest.js';
import type { Ledger } from '../../generators/ledger/ledger.js';
import { hasReplicas } from '../../generators/project/absence.js';
import { autoscaledOf } from '../../generators/project/autoscaling.js';
import type { CompiledGraph } from '../../generators/project/compiled-graph.js';
import type { Project } from '../../generators/project/project.js';
import type { BuiltChart } from './helm.js';

function asksForZero({ values }: BuiltChart): boolean {
  let asks = false;
  visitFields(values, (field, key) => (asks ||= /replica/i.test(key) && (field === 0 || field === '0')));
  return asks;
}

/** What runs now, and would not. The ledger has no counts for a graph that the operator rolls. */
function stoppedBy({ roles }: CompiledGraph, { state, generations }: Ledger): string[] {
  if (!hasReplicas(state)) return [];
  const hadWorkers = generations.some(({ source }) => !isEmpty(source.workers ?? {}));
  if (hadWorkers && Object.values(roles).every(({ replicas }) => replicas === 0)) return ['worker'];
  const runs = (role: string): boolean => state.generations.some((counts) => counts.roles[role]?.replicas);
  return Object.keys(roles).filter((role) => roles[role]?.replicas === 0 && runs(role));
}

/** For a value that is missing or misspelt, a template's `int` gives 0, and its `if` or `range` gives no component. */
export function checkZeroIsMeant({ graphs, config }: Project, chart: BuiltChart): void {
  const faults = graphs.flatMap(({ source, ledger }) => {
    if (!source || !ledger || !chart.texts.some(({ file }) => file === source.origin.file)) return [];
    // An autoscaler's zero is not the chart's.
    if (autoscaledOf(source, config)?.min === 0) return [];
    return stoppedBy(source, ledger).map((role) => ({
      origin: { file: source.origin.file },
      message: `would stop every ${role} of graph ${namespacedName(source)}, but no values file asks for that: restore the value, or write "replicas: 0" in one`,
    }));
  });
  if (faults.length > 0 && !asksForZero(chart)) throw new InputError(faults);
}
