import { waitsFor } from '../planner/decision.js';
import type { RoleProgress } from '../planner/progress.js';
import type { Health, Hindrance } from '../policy/gates.js';
import type { FolderProject, ProjectGraph } from '../project/project.js';
import type { Restraint } from '../project/restraint.js';
import { assessGraph, type GraphAssessment } from './assess-graph.js';
import type { ClusterView } from './cluster-view.js';
import { gatekeeper, healthOf } from './fleet-gates.js';
import { shareOutPools, type PoolStatus } from './fleet-pools.js';

/** Each graph by itself, behind the gates, and within its pool. The next assessment reuses what still holds. */
export type Stages = Readonly<Record<'free' | 'gated' | 'pooled', Map<ProjectGraph, GraphAssessment>>>;

export interface FleetAssessment {
  readonly graphs: readonly GraphAssessment[];
  readonly pools: readonly PoolStatus[];
  /** Of this cluster's graphs, for the groups that come after them. */
  readonly health: ReadonlyMap<string, Health>;
  readonly stages: Stages;
}

/** The generations as the source sees them, but the counts in force. The floor of a rollout that has not begun would raise an alarm. */
function progressWhileHeld({ rollout, progress }: GraphAssessment, free: GraphAssessment): readonly RoleProgress[] {
  if (!rollout.isStandingBy) return free.progress;
  return free.progress.map((own) => {
    const { desired = 0, floor = 0, ceiling = 0 } = progress.find(({ role }) => role === own.role) ?? {};
    return { ...own, desired, floor, ceiling };
  });
}

/** The planner takes a graph that stands by for one that is done, and one that is frozen for one that is paused. */
function withHindrance(
  assessed: GraphAssessment,
  hindrance: Hindrance | undefined,
  free: GraphAssessment,
): GraphAssessment {
  if (!hindrance) return assessed;
  const { decision, rollout } = assessed;
  const isIdle =
    decision.kind === 'done' ||
    waitsFor(decision, 'BudgetTooSmall') ||
    (waitsFor(decision, 'Paused') && !rollout.state.paused);
  const waitsAnyway =
    waitsFor(free.decision, 'BudgetTooSmall') || (waitsFor(free.decision, 'Paused') && rollout.state.paused);
  const instead = waitsAnyway ? free.decision : hindrance;
  return { ...assessed, hindrance, progress: progressWhileHeld(assessed, free), decision: isIdle ? instead : decision };
}

export function assessInFleet(
  projects: readonly FolderProject[],
  view: ClusterView,
  now: number,
  earlier?: Stages,
): FleetAssessment {
  const stages: Stages = { free: new Map(), gated: new Map(), pooled: new Map() };
  function assessAt(
    stage: keyof Stages,
    { project, graph }: Pick<GraphAssessment, 'project' | 'graph'>,
    restraint?: Restraint,
  ): GraphAssessment {
    const assessed = assessGraph(project, graph, view, now, earlier?.[stage].get(graph), restraint);
    stages[stage].set(graph, assessed);
    return assessed;
  }
  const free = projects.flatMap((project) => project.graphs.map((graph) => assessAt('free', { project, graph })));
  if (!view.fleet) return { graphs: free, pools: [], health: new Map(), stages };

  const health = healthOf(free, view);
  const fleet = { ...view.fleet, health: new Map([...(view.fleet.health ?? []), ...health]) };
  const gated = free.map(gatekeeper(fleet, now, (each) => assessAt('gated', each, { stance: 'gated' })));
  const { rulings, pools } = shareOutPools(gated, view, now);
  const graphs = gated.map((each) => {
    const { restraint, hindrance } = rulings.get(each) ?? {};
    // Behind a gate, the pool's limit alone holds a rescale back.
    const stance = each.restraint?.stance ?? restraint?.stance;
    const pooled = restraint ? assessAt('pooled', each, { ...restraint, stance }) : each;
    return withHindrance(pooled, hindrance ?? each.hindrance, stages.free.get(each.graph) ?? each);
  });
  return { graphs, pools, health, stages };
}
