import { namespacedName } from '../kube/manifest.js';
import { AT_HOLD, AWAITS_REPLICAS, waitsFor, type WaitReason } from '../planner/decision.js';
import { resultsOf, type CheckResult } from '../policy/checks.js';
import type { GraphAssessment } from './assess-graph.js';
import type { ClusterView } from './cluster-view.js';

const MAX_PROBLEMS_SHOWN = 3;

/** This is also the format of `canary` in `status -o json`. */
export interface CanaryStatus {
  /** The step in force, from 1. */
  readonly step: number;
  readonly steps: number;
  /** When the hold has had its time, as an ISO date. */
  readonly holdEndsAt?: string;
  /** What the checks count: the hold less its warm-up, or for a command that asks once, each pod's whole life. */
  readonly window?: 'hold' | 'lifetime';
  readonly checks: readonly CheckResult[];
}

export function canaryStatus(
  { graph, rollout: { trial }, reading, holdEndsAt }: GraphAssessment,
  view: ClusterView,
): CanaryStatus | undefined {
  if (!trial?.stepsAhead.length || trial.candidate?.rejection) return undefined;
  const steps = trial.settings.steps.length;
  const isGlance = reading === view.answers?.get(namespacedName(graph))?.glance;
  return {
    step: steps - trial.stepsAhead.length + 1,
    steps,
    holdEndsAt: holdEndsAt === undefined ? undefined : new Date(holdEndsAt).toISOString(),
    window: reading && (isGlance ? 'lifetime' : 'hold'),
    checks: reading ? resultsOf(trial.settings, reading) : [],
  };
}

/** What a person should know of a trial, beside the reason for its wait. */
export function trialDetails({ graph, rollout: { trial }, reading }: GraphAssessment): string[] {
  const rejection = trial?.candidate?.rejection;
  return [
    ...(rejection ? [`generation ${trial.asked.generation} ${rejection.cause}`, ...rejection.evidence] : []),
    ...(reading?.problems.slice(0, MAX_PROBLEMS_SHOWN) ?? []),
    ...(graph.source?.sharedOnceReleased
      ? ['its frontends wait for the workers: `wavegate promote --frontend` releases them']
      : []),
  ];
}

/** When a wait of a trial began, and when its deadline starts to run. A hold may last for days, so the last step tells neither. */
export function trialTimes(
  { graph, rollout, decision, holdEndsAt = 0, awaitedSince = 0 }: GraphAssessment,
  { waitTimes, answers, isWatched }: ClusterView,
  hasUnreadyPods: boolean,
): { since?: number; dueFrom?: number } {
  const { steppedAt, ruledAt = 0, firstSeenAt = 0 } = waitTimes?.get(namespacedName(graph)) ?? {};
  if (steppedAt === undefined) return {};
  const changedAt = Math.max(steppedAt, ruledAt);
  const seenAt = Math.max(changedAt, isWatched ? firstSeenAt : 0);
  const waits = (...reasons: WaitReason[]): boolean => waitsFor(decision, ...reasons);
  if (waits(...AWAITS_REPLICAS)) {
    const since = isWatched || hasUnreadyPods || waits('Soaking') ? awaitedSince : changedAt;
    // As late as the rollback and no sooner, or `advance --until-done` would give up first.
    return { since, dueFrom: since + rollout.goal.soakSeconds * 1000 };
  }
  if (waits(...AT_HOLD)) return { since: changedAt, dueFrom: Math.max(seenAt, holdEndsAt) };
  if (!waits('NoAnswer')) return { since: changedAt, dueFrom: changedAt };
  return answers?.get(namespacedName(graph))?.routing ? { since: seenAt, dueFrom: seenAt } : {};
}
