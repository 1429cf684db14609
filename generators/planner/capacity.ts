import { sum } from '../base/arithmetic.js';
import { countReplicas } from './observation.js';
import { countBelow, type RoleView, type PlannerView, type GenerationView, type WorkloadView } from './view.js';

/** Proposed replica counts. A workload that is not listed keeps the count that is asked of it now. */
export type Counts = ReadonlyMap<WorkloadView, number>;

export const UNCHANGED: Counts = new Map();

/** `soaked` is the measure that the floor is promised in. `ready` also counts replicas that have yet to soak. */
export type Measure = 'ready' | 'soaked';

export function proposedCount(counts: Counts, workload: WorkloadView): number {
  return counts.get(workload) ?? workload.recordedCount;
}

export function changesIn(counts: Counts): Counts {
  return new Map([...counts].filter(([workload, count]) => count !== workload.recordedCount));
}

/** How many ready or soaked replicas are sure to be left once a workload is scaled to `count`. */
export function survivors(workload: WorkloadView, count: number, measure: Measure): number {
  const replicas = workload[measure];
  if (workload.shape.drops === 'highest-index') return countBelow(replicas, count, workload.recordedCount - 1);
  // A ReplicaSet removes unready pods first. Among ready ones it looks at their nodes before their age.
  return Math.max(0, countReplicas(replicas) - Math.max(0, countReplicas(workload.ready) - count));
}

/** Prefill and decode pair only within a generation, so one that lacks an essential role serves nothing. */
function isComplete(generation: GenerationView, counts: Counts): boolean {
  return generation.workloads.every(
    (workload) => !workload.role.essential || survivors(workload, proposedCount(counts, workload), 'ready') > 0,
  );
}

export function servingIn(
  generation: GenerationView | undefined,
  role: RoleView,
  counts: Counts = UNCHANGED,
  measure: Measure = 'soaked',
): number {
  const workload = generation?.workloads.find((candidate) => candidate.role === role);
  if (!generation || !workload || !isComplete(generation, counts)) return 0;
  return survivors(workload, proposedCount(counts, workload), measure);
}

export function serving(
  view: PlannerView,
  role: RoleView,
  counts: Counts = UNCHANGED,
  measure: Measure = 'soaked',
): number {
  return sum(view.generations, (generation) => servingIn(generation, role, counts, measure));
}

/** What counts against a role's ceiling. */
export function occupiedReplicas(view: PlannerView, role: RoleView, counts: Counts = UNCHANGED): number {
  return sum(view.workloads, (workload) => (workload.role === role ? occupied(workload, counts) : 0));
}

/** What counts against `gpuBudget`. */
export function occupiedGpus(view: PlannerView, counts: Counts = UNCHANGED): number {
  return sum(view.workloads, (workload) => occupied(workload, counts) * workload.shape.gpus);
}

/** For a lowered count, this is what will be held once the replicas that it removes are gone. */
export function occupied(workload: WorkloadView, counts: Counts): number {
  return proposedCount(counts, workload) + workload.leaving;
}
