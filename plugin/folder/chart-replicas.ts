import { Diagnostics, InputError } from '../../generators/base/diagnostics.js';
import { fieldsOf, isEmpty } from '../../generators/base/records.js';
import { namespacedName, type SourceDocument } from '../../generators/kube/manifest.js';
import type { Ledger } from '../../generators/ledger/ledger.js';
import { hasReplicas } from '../../generators/project/absence.js';
import { autoscaledOf } from '../../generators/project/autoscaling.js';
import type { CompiledGraph } from '../../generators/project/compiled-graph.js';
import type { Project } from '../../generators/project/project.js';
import { Collector } from './collector.js';
import type { BuiltChart } from './helm.js';

/** A bound is no count. */
const BOUND = /^(min|max)|[_-](min|max)|Min|Max/;

/** For each count of replicas that is zero, the values that raise it. Helm merges maps, but takes a list whole. */
function raisings(value: unknown, isCount = false, isInList = false): unknown[] {
  if (isCount && (value === 0 || value === '0')) return [value === 0 ? 1 : '1'];
  if (Array.isArray(value))
    return value.flatMap((item, at) => raisings(item, isCount, true).map((raised) => value.with(at, raised)));
  const fields = fieldsOf(value);
  return Object.entries(fields).flatMap(([key, field]) =>
    raisings(field, (isCount || /replica/i.test(key)) && !BOUND.test(key), isInList).map((raised) => ({
      ...(isInList && fields),
      [key]: raised,
    })),
  );
}

/** Builds the project with these documents in place of the chart's. */
type Rebuild = (documents: SourceDocument[]) => Project;

/** The graphs that the chart gives when one zero at a time is raised. A key's name does not tell whose count it is. */
function graphsIfRaised(chart: BuiltChart, rebuild: Rebuild): CompiledGraph[] {
  return chart.values
    .flatMap((values) => raisings(values))
    .flatMap((raised) => {
      const diagnostics = new Diagnostics();
      const collector = new Collector(diagnostics);
      const project = diagnostics.attempt(() => {
        collector.collect(chart.textsWith(fieldsOf(raised)));
        return rebuild(collector.documents);
      });
      return project?.graphs.flatMap(({ source }) => source ?? []) ?? [];
    });
}

/** What runs now, and would not. The ledger has no counts for a graph that the operator rolls. */
function stoppedBy(
  { roles }: CompiledGraph,
  { state, generations }: Ledger,
  isAsked: (role?: string) => boolean,
): string[] {
  if (!hasReplicas(state)) return [];
  const hadWorkers = generations.some(({ source }) => !isEmpty(source.workers ?? {}));
  if (hadWorkers && Object.values(roles).every(({ replicas }) => replicas === 0) && !isAsked()) return ['worker'];
  const runs = (role: string): boolean => state.generations.some((counts) => counts.roles[role]?.replicas);
  return Object.keys(roles).filter((role) => roles[role]?.replicas === 0 && runs(role) && !isAsked(role));
}

/** For a value that is missing or misspelt, a template's `int` gives 0, and its `if` or `range` gives no component. */
export function checkZeroIsMeant({ graphs, config }: Project, chart: BuiltChart, rebuild: Rebuild): void {
  let raised: CompiledGraph[] | undefined;
  const faults = graphs.flatMap(({ source, ledger }) => {
    if (!source || !ledger || !chart.texts.some(({ file }) => file === source.origin.file)) return [];
    // An autoscaler's zero is not the chart's.
    if (autoscaledOf(source, config)?.min === 0) return [];
    const isAsked = (role?: string): boolean =>
      (raised ??= graphsIfRaised(chart, rebuild))
        .filter((other) => namespacedName(other) === namespacedName(source))
        .flatMap(({ roles }) => Object.entries(roles))
        .some(([name, { replicas }]) => replicas > 0 && name === (role ?? name));
    return stoppedBy(source, ledger, isAsked).map((role) => ({
      origin: { file: source.origin.file },
      message: `would stop every ${role} of graph ${namespacedName(source)}, but no values file asks for that: restore the value, or write "replicas: 0" in one`,
    }));
  });
  if (faults.length > 0) throw new InputError(faults);
}
