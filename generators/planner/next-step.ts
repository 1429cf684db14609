import type { Phase, RolloutState, WorkloadState } from '../ledger/ledger.js';
import type { Counts } from './capacity.js';
import type { Step } from './decision.js';
import type { Goal } from './goal.js';
import type { GenerationView, PlannerView, WorkloadView } from './view.js';

/** How a step differs from the last one. */
export interface Edit {
  readonly phase: Phase;
  readonly summary: string;
  readonly evidence: readonly string[];
  /** Fields to change. By default a workload keeps its count and its guard, and returns to wave 0. */
  readonly change?: (workload: WorkloadView) => Partial<WorkloadState> | undefined;
  readonly drop?: readonly GenerationView[];
}

export function nextStep(view: PlannerView, { phase, summary, evidence, change, drop = [] }: Edit): Step {
  const { state, desiredGeneration } = view;

  function entryOf(workload: WorkloadView): [string, WorkloadState] {
    const { entry, live } = workload;
    const carried: WorkloadState = {
      replicas: entry?.replicas ?? 0,
      wave: 'cleanup',
      guarded: workload.generation === desiredGeneration?.id || (entry?.guarded ?? true),
      neverSeen: !entry || (entry.neverSeen && !live) ? true : undefined,
      withdrawnAt: entry?.withdrawnAt,
    };
    const { neverSeen, withdrawnAt, ...rest } = { ...carried, ...change?.(workload) };
    return [workload.role.name, { ...rest, ...(neverSeen && { neverSeen }), ...(withdrawnAt && { withdrawnAt }) }];
  }

  // Only a surge records a new desired generation.
  const kept = view.generations
    .filter(({ id }) => phase === 'surge' || state.generations.some((recorded) => recorded.id === id))
    .filter((generation) => !drop.includes(generation));
  const roles = new Set(kept.flatMap(({ workloads }) => workloads.map(({ role }) => role)));
  return {
    kind: 'step',
    summary,
    evidence,
    state: {
      sequence: state.sequence + 1,
      phase,
      paused: state.paused,
      desired: Object.fromEntries([...roles].map(({ name, desired }) => [name, desired])),
      generations: kept.map(({ id, workloads }) => ({ id, roles: Object.fromEntries(workloads.map(entryOf)) })),
    },
  };
}

export function describeCounts(counts: Counts): string {
  return [...counts]
    .map(([{ role, generation, recordedCount }, count]) => `${role.name}: ${generation} ${recordedCount} -> ${count}`)
    .join(', ');
}

/** The state of a graph that has no ledger: the desired generation alone, at full replicas. */
export function firstInstall(goal: Goal): RolloutState {
  const roles = Object.entries(goal.roles);
  const workloads = roles.map(([name, { replicas }]): [string, WorkloadState] => [
    name,
    { replicas, wave: 'cleanup', guarded: true, neverSeen: true },
  ]);
  return {
    sequence: 0,
    phase: 'settle',
    paused: false,
    desired: Object.fromEntries(roles.map(([name, { replicas }]) => [name, replicas])),
    generations: goal.generation === null ? [] : [{ id: goal.generation, roles: Object.fromEntries(workloads) }],
  };
}
