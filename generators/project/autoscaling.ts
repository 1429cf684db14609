import type { Diagnostics, Report } from '../base/diagnostics.js';
import { isEmpty, mapValues } from '../base/records.js';
import { withinRange, type AutoscalingConfig } from '../config/autoscaling-config.js';
import type { Config } from '../config/config.js';
import { adapterFieldOf } from '../graph/adapters.js';
import { roleGoalOf } from '../graph/budgets.js';
import { workersOf, type Graph } from '../graph/model.js';
import { fullNameOf } from '../graph/names.js';
import { COMPONENT_LABEL, GRAPH_LABEL } from '../kube/keys.js';
import { SCALING_ADAPTER } from '../kube/kinds.js';
import { namespacedName, type SourceDocument } from '../kube/manifest.js';
import type { Ledger } from '../ledger/ledger.js';
import { checkBudgets, nextUpgrade } from '../planner/budget-check.js';
import type { RoleGoal } from '../planner/goal.js';
import type { CompiledGraph } from './compiled-graph.js';

export type RoleCounts = Readonly<Record<string, number>>;

/** A worker that has a scalingAdapter. */
export interface ScalableRole {
  /** The name that Dynamo's operator gives its adapter, which users' autoscalers aim at. */
  readonly adapter: string;
  /** One pod of each replica, of any generation. On Grove, all pods of a multinode one. */
  readonly selector: string;
  goalAt(replicas: number): RoleGoal;
}

/** What `advance` scales. */
export interface Autoscaled extends AutoscalingConfig {
  readonly roles: Readonly<Record<string, ScalableRole>>;
}

export function scalableRolesOf(graph: Graph): Record<string, ScalableRole> {
  const { name, target } = graph.settings;
  const entries = workersOf(graph)
    .filter(({ declared }) => adapterFieldOf(declared))
    .map(({ name: role, spec, budgetAnnotations }): [string, ScalableRole] => {
      const leaders = spec.nodeCount && target !== 'grove' ? ',role=leader' : '';
      const selector = `${GRAPH_LABEL}=${name},${COMPONENT_LABEL}=${role}${leaders}`;
      const goalAt = (replicas: number): RoleGoal => roleGoalOf(replicas, budgetAnnotations);
      return [role, { adapter: fullNameOf(name, role), selector, goalAt }];
    });
  return Object.fromEntries(entries);
}

export function autoscaledOf(source: CompiledGraph | undefined, { autoscaling }: Config): Autoscaled | undefined {
  const roles = source?.scalable ?? {};
  return autoscaling && source?.target !== 'operator' && !isEmpty(roles) ? { ...autoscaling, roles } : undefined;
}

/** The source with these counts for its scalable roles. Budgets that are shares follow. */
export function withCounts(source: CompiledGraph, counts: Partial<RoleCounts>): CompiledGraph {
  const roles = mapValues(source.roles, (own, role) => {
    const count = counts[role];
    return (count !== undefined && source.scalable?.[role]?.goalAt(count)) || own;
  });
  return { ...source, roles };
}

/** N is the ledger's, so that turning autoscaling on rescales nothing. The source's count only seeds a new role. */
export function atRecordedCounts(source: CompiledGraph, ledger: Ledger | undefined, config: Config): CompiledGraph {
  const autoscaled = autoscaledOf(source, config);
  if (!autoscaled) return source;
  const recordedOf = (role: string): number | undefined =>
    ledger?.state.desired?.[role] ?? ledger?.state.generations.at(-1)?.roles[role]?.replicas;
  const counts = mapValues(autoscaled.roles, (_scalable, role) =>
    withinRange(recordedOf(role) ?? source.roles[role]?.replicas ?? 1, autoscaled),
  );
  return withCounts(source, counts);
}

/** Shares round down to nothing at small counts, so budgets that hold at the least hold above it, gpuBudget aside. */
export function checkRange(source: CompiledGraph, config: Config, onSettings: Report): void {
  const autoscaled = autoscaledOf(source, config);
  if (!autoscaled) return;
  const least = Math.max(1, autoscaled.min);
  const { roles } = withCounts(
    source,
    mapValues(autoscaled.roles, () => least),
  );
  const { gpuBudget, soakSeconds, rollout } = config;
  const shape = mapValues(source.freeze('0').roles, ({ gpus }) => ({ gpus, drops: 'unready-first' as const }));
  const refusal = checkBudgets(nextUpgrade({ generation: null, roles, gpuBudget, soakSeconds }, shape, rollout?.steps));
  if (refusal) onSettings.error(['autoscaling'], `with ${source.name} scaled to ${least}, ${refusal}`);
}

/** Counts that both a syncer and an autoscaler would write. */
export function warnOfSecondOwner({ settings, components }: Graph, report: Report): void {
  for (const { name, declared } of settings.target === 'operator' ? components : []) {
    if (!adapterFieldOf(declared) || declared.replicas === undefined) continue;
    report.warn(
      [...declared.path, 'replicas'],
      `the adapter of ${name} sets this too, and each sync undoes that: remove it, or have the syncer ignore it`,
    );
  }
}

export function checkAdaptersInSource(
  sources: readonly CompiledGraph[],
  documents: readonly SourceDocument[],
  config: Config,
  diagnostics: Diagnostics,
): void {
  for (const { manifest, origin } of documents.filter((each) => each.manifest.kind === SCALING_ADAPTER.kind)) {
    const { namespace, name } = manifest.metadata;
    const owner = sources.find(
      (source) =>
        source.namespace === namespace &&
        Object.values(autoscaledOf(source, config)?.roles ?? {}).some(({ adapter }) => adapter === name),
    );
    if (!owner) continue;
    const message = `\`advance\` makes this adapter for graph ${namespacedName(owner)}, and a sync would set its count back: remove it`;
    diagnostics.error({ origin, path: ['metadata', 'name'], message });
  }
}
