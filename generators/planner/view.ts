import { sum } from '../base/arithmetic.js';
import type { WorkloadState } from '../ledger/ledger.js';
import type { PlannerInput } from './decision.js';
import { roleFloor, type RoleGoal, type RoleShape } from './goal.js';
import { countReplicas, type LiveWorkload, type ObservedReplica, type ObservedRole } from './observation.js';

export interface RoleView {
  readonly name: string;
  /** N. For a role that has left the source, what it last was. */
  readonly desired: number;
  /** N - U. */
  readonly floor: number;
  /** N + S. */
  readonly ceiling: number;
  readonly recreate: boolean;
  /** It has left the source: it was renamed or dropped, or the graph was removed. */
  readonly retired: boolean;
  /** A generation that has it serves only while a replica of it is ready. */
  readonly essential: boolean;
  /** Each generation that runs should have a replica of it, and its budgets leave room for that. */
  readonly paired: boolean;
}

/** One role of one generation: what the ledger asks of it, beside what the cluster shows. */
export interface WorkloadView {
  readonly generation: string;
  readonly role: RoleView;
  readonly shape: RoleShape;
  /** Absent for a desired generation that is not recorded yet. */
  readonly entry: WorkloadState | undefined;
  readonly live: LiveWorkload | undefined;
  readonly rendered: boolean;
  readonly recordedCount: number;
  /** Every replica that exists, terminating or not. */
  readonly replicas: readonly ObservedReplica[];
  readonly ready: readonly ObservedReplica[];
  readonly soaked: readonly ObservedReplica[];
  /** Replicas beyond `recordedCount` that still hold their GPUs: terminating, or about to be. */
  readonly leaving: number;
}

export interface GenerationView {
  readonly id: string;
  readonly workloads: readonly WorkloadView[];
}

/** The planner's input, joined up. */
export interface PlannerView extends PlannerInput {
  readonly roles: readonly RoleView[];
  /** Oldest first, the desired generation included. */
  readonly generations: readonly GenerationView[];
  readonly desiredGeneration: GenerationView | undefined;
  readonly workloads: readonly WorkloadView[];
  /** What the cluster holds and the ledger does not. */
  readonly unrecorded: readonly ObservedRole[];
}

export function joinPlannerView(input: PlannerInput): PlannerView {
  const { state, goal, shapes, observation } = input;
  const roles = new Map(Object.entries(goal.roles).map(([name, role]) => [name, desiredRole(name, role)]));
  const unrecorded = new Set(observation.roles);

  function joinWorkload(generation: string, name: string, entry?: WorkloadState): WorkloadView {
    const shape = shapes[generation]?.[name];
    if (!shape) throw new Error(`the planner was given no shape for ${name} of generation ${generation}`);
    const role = roles.get(name) ?? retiredRole(name, input);
    roles.set(name, role);
    const observed = observation.roles.find((seen) => seen.generation === generation && seen.role === name);
    if (entry && observed) unrecorded.delete(observed);
    const [live, replicas] = [observed?.workload, observed?.replicas ?? []];
    const rendered = entry !== undefined && entry.withdrawnAt === undefined;
    const recordedCount = rendered ? entry.replicas : (live?.replicas ?? 0);
    const ready = replicas.filter((replica) => !replica.terminating && replica.readySince !== undefined);
    const soaked = ready.filter((replica) => goal.soakSeconds === 0 || soakEnd(input, replica) <= observation.now);
    const active = replicas.filter(({ terminating }) => !terminating);
    const leaving = countReplicas(replicas) - Math.min(recordedCount, countBelow(active, recordedCount, 0));
    return { generation, role, shape, entry, live, rendered, recordedCount, replicas, ready, soaked, leaving };
  }

  const generations = state.generations.map(({ id, roles: entries }) => ({
    id,
    workloads: Object.entries(entries).map(([name, entry]) => joinWorkload(id, name, entry)),
  }));
  const id = goal.generation;
  let desiredGeneration = generations.find((generation) => generation.id === id);
  if (!desiredGeneration && id !== null) {
    desiredGeneration = { id, workloads: Object.keys(goal.roles).map((name) => joinWorkload(id, name)) };
    generations.push(desiredGeneration);
  }
  const workloads = generations.flatMap((generation) => generation.workloads);
  const joined = { generations, desiredGeneration, workloads, unrecorded: [...unrecorded] };
  return { state, goal, shapes, observation, roles: [...roles.values()], ...joined };
}

/** When a replica will have been ready for long enough to serve. */
export function soakEnd({ goal }: PlannerInput, replica: ObservedReplica): number {
  return (replica.readySince ?? Infinity) + goal.soakSeconds * 1000;
}

/** The replicas that the source asks of a role now. */
export function desiredReplicas(role: RoleView): number {
  return role.retired ? 0 : role.desired;
}

export function describeWorkload({ role, generation }: WorkloadView): string {
  return `${role.name} of ${generation}`;
}

/** How many replicas have an index below `limit`. One that has none is taken to be at `unknown`. */
export function countBelow(replicas: readonly ObservedReplica[], limit: number, unknown: number): number {
  return sum(replicas, ({ index = unknown, count = 1 }) => Math.max(0, Math.min(count, limit - index)));
}

function desiredRole(name: string, goal: RoleGoal): RoleView {
  const { replicas, surge, recreate } = goal;
  const floor = roleFloor(goal);
  const ceiling = replicas + surge;
  const paired = floor > 0 || (replicas > 0 && ceiling > 1 && !recreate);
  return { name, desired: replicas, floor, ceiling, recreate, retired: false, essential: floor > 0, paired };
}

function retiredRole(name: string, { state }: PlannerInput): RoleView {
  const recorded = Object.entries(state.desired ?? {}).find(([role]) => role === name)?.[1];
  const desired = recorded ?? sum(state.generations, ({ roles }) => roles[name]?.replicas ?? 0);
  // The source can do without it, but the generations that were built with it cannot, unless they ran with none.
  return { name, desired, floor: 0, ceiling: 0, recreate: false, retired: true, essential: desired > 0, paired: true };
}
