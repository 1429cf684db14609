import type { RolloutState } from '../ledger/ledger.js';
import type { Goal, Shapes } from './goal.js';
import type { Observation } from './observation.js';

export interface PlannerInput {
  readonly state: RolloutState;
  readonly goal: Goal;
  readonly shapes: Shapes;
  readonly observation: Observation;
}

/** Stable names: scripts, metrics and the runbook use them. */
export type WaitReason =
  | 'Paused'
  | 'WaitingForSync'
  | 'PodsStarting'
  | 'PodsUnschedulable'
  | 'PodsFailing'
  | 'Soaking'
  | 'PodsTerminating'
  | 'BudgetTooSmall'
  | 'ClusterAhead'
  | 'UnknownGeneration'
  | 'WrongCluster'
  | 'CopiedLedger'
  | 'Unreadable'
  | 'SourceMissing'
  | 'AwaitingSuccessor'
  | 'NotRoutable'
  | 'NoAnswer'
  | 'ModelsDropped'
  | 'Holding'
  | 'AwaitingPromotion'
  | 'NoVerdict'
  | 'CanaryFailed'
  | 'RolledBack'
  | 'WaitingForGpus'
  | 'PoolTooSmall'
  | 'WaitingForGroup'
  | 'OutsideWindow'
  | 'FleetBroken';

/** The next commit. `state.phase` says what it does. */
export interface Step {
  readonly kind: 'step';
  readonly state: RolloutState;
  /** One line, such as `decode: 1a2b3c4d 4 -> 3`. */
  readonly summary: string;
  /** What was observed that makes the step safe, a line each. */
  readonly evidence: readonly string[];
}

export interface Wait {
  readonly kind: 'wait';
  readonly reason: WaitReason;
  readonly message: string;
  /** When time alone will change the answer, in epoch milliseconds. */
  readonly retryAt?: number;
}

/** The last step is live, and the desired generation alone is left, serving at its desired counts. A removed graph is all gone. */
export interface Done {
  readonly kind: 'done';
}

export type Decision = Step | Wait | Done;

export const AWAITS_REPLICAS: readonly WaitReason[] = [
  'PodsStarting',
  'PodsUnschedulable',
  'PodsFailing',
  'Soaking',
  'NotRoutable',
];
export const AT_HOLD: readonly WaitReason[] = ['Holding', 'AwaitingPromotion', 'NoVerdict'];

export function waitsFor(decision: Decision, ...reasons: readonly WaitReason[]): decision is Wait {
  return decision.kind === 'wait' && reasons.includes(decision.reason);
}
