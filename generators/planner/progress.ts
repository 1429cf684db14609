import { serving, servingIn } from './capacity.js';
import type { PlannerInput } from './decision.js';
import { countReplicas } from './observation.js';
import { joinPlannerView, desiredReplicas } from './view.js';

export interface GenerationProgress {
  readonly id: string;
  readonly target: boolean;
  /** The ledger's count. */
  readonly asked: number;
  readonly ready: number;
  readonly serving: number;
  readonly terminating: number;
}

export interface RoleProgress {
  readonly role: string;
  /** These three are 0 for a role that has left the source. */
  readonly desired: number;
  readonly floor: number;
  readonly ceiling: number;
  readonly serving: number;
  /** Oldest first. */
  readonly generations: readonly GenerationProgress[];
}

/** Where each role stands, in the terms that the planner decides by. */
export function summariseProgress(input: PlannerInput): RoleProgress[] {
  const view = joinPlannerView(input);
  return view.roles.map((role) => ({
    role: role.name,
    desired: desiredReplicas(role),
    floor: role.floor,
    ceiling: role.ceiling,
    serving: serving(view, role),
    generations: view.generations.flatMap((generation) =>
      generation.workloads
        .filter((workload) => workload.role === role)
        .map(({ recordedCount, ready, replicas }) => ({
          id: generation.id,
          target: generation === view.desiredGeneration,
          asked: recordedCount,
          ready: countReplicas(ready),
          serving: servingIn(generation, role),
          terminating: countReplicas(replicas.filter(({ terminating }) => terminating)),
        })),
    ),
  }));
}
