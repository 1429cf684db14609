import { sum } from '../base/arithmetic.js';
import { counted } from '../base/text.js';
import type { Candidate } from '../ledger/policy-state.js';
import { servingIn } from '../planner/capacity.js';
import { AWAITS_REPLICAS, waitsFor, type Decision, type Wait, type WaitReason } from '../planner/decision.js';
import { wantedCount } from '../planner/holds.js';
import { soakEnd, type PlannerView } from '../planner/view.js';
import { nameOfStep, type Trial } from '../project/trial.js';
import { failedChecks, resultsOf, resultText } from './checks.js';
import { MAX_ANSWER_AGE_MS } from './inquiry.js';
import type { Measurement } from './measurement.js';
import { namesText, type Routing } from './routing.js';
import { rejecting, servesAtAll } from './standing.js';

/** A commit that changes what the candidate may do, and no count. */
export interface Ruling {
  readonly action: string;
  readonly summary: string;
  readonly evidence: readonly string[];
  readonly candidate?: Candidate;
}

/** What a trial is judged on, beside the planner's view. */
export interface TrialEvidence {
  readonly routing?: Routing;
  /** Of the hold that is in force. */
  readonly measurement?: Measurement;
  /** When the policy was last committed. Without it, no hold ends. */
  readonly ruledAt?: number;
  /** Since when the planner has waited for new replicas that were live. */
  readonly awaitedSince?: number;
  readonly deadlineSeconds: number;
}

export interface Judgement {
  readonly decision: Decision;
  readonly ruling?: Ruling;
  /** When the hold in force has had its time, in epoch milliseconds. */
  readonly holdEndsAt?: number;
}

/** A worker registers its models one after another, so a name that is missing sooner than this may yet come. */
const REGISTRATION_MS = 5000;

function waitOf(reason: WaitReason, message: string, retryAt?: number): Wait {
  return { kind: 'wait', reason, message, retryAt };
}

/** The one ruling by which a step is passed, whether by time or by `promote`. */
export function passing(trial: Trial, candidate: Candidate, evidence: readonly string[]): Ruling {
  const passed = trial.stepsAhead.length > 1 ? Number(candidate.passed) + 1 : 'all';
  const summary = `${trial.asked.generation} passes ${nameOfStep(trial)}`;
  return { action: 'promote', summary, evidence, candidate: { ...candidate, passed } };
}

function goesBackByItself({ settings }: Trial, { generations, goal }: PlannerView): boolean {
  return settings.onFailure === 'rollback' && servesAtAll(generations.find(({ id }) => id === goal.fallback));
}

function failing(
  trial: Trial,
  candidate: Candidate,
  view: PlannerView,
  cause: string,
  evidence: readonly string[],
): Ruling {
  const goesBack = goesBackByItself(trial, view);
  const summary = `${trial.asked.generation} ${cause}${goesBack ? `, so back to ${view.goal.fallback}` : ''}`;
  return {
    action: goesBack ? 'rollback' : 'hold',
    summary,
    evidence,
    candidate: rejecting(trial, candidate, cause, evidence, goesBack),
  };
}

function judgeRejected(trial: Trial, candidate: Candidate, view: PlannerView, decision: Decision): Judgement {
  const { cause = '', evidence = [], goesBack } = candidate.rejection ?? {};
  const id = trial.asked.generation;
  if (goesBack) {
    const message = `Generation ${id} ${cause}, and ${view.goal.generation} serves in its place. Fix or revert the source, or run "wavegate retry".`;
    return { decision: decision.kind === 'done' ? waitOf('RolledBack', message) : decision };
  }
  const message = `Generation ${id} ${cause}, and goes no further. Fix or revert the source, or run "wavegate abort" or "wavegate retry".`;
  const mayGoBack = !view.state.paused && goesBackByItself(trial, view);
  return {
    decision: waitsFor(decision, 'Paused') ? waitOf('CanaryFailed', message) : decision,
    ruling: mayGoBack ? failing(trial, candidate, view, cause, evidence) : undefined,
  };
}

/** The planner takes a replica that gets no requests for one that is still starting. */
function routingWait(
  trial: Trial,
  raw: PlannerView,
  { problem, required, offered, dropsModels, unrouted }: Routing,
): Wait | undefined {
  if (unrouted === 0) return undefined;
  if (problem) return noAnswer(problem);
  const id = trial.asked.generation;
  const lists = `${trial.lastGood?.generation} serves ${namesText(required)}, and ${id} serves ${namesText(offered)}`;
  const workloads = raw.desiredGeneration?.workloads ?? [];
  const hasSettled = workloads.every(
    ({ ready, recordedCount }) =>
      ready.length >= recordedCount &&
      ready.every(({ readySince = 0 }) => readySince + REGISTRATION_MS <= raw.observation.now),
  );
  if (dropsModels && (hasSettled || trial.candidate?.dropsModels))
    return waitOf(
      'ModelsDropped',
      `Requests for a model would fail: ${lists}. Fix or revert the source, or run "wavegate promote" if that is meant.`,
    );
  if (workloads.some(({ ready, recordedCount }) => ready.length < recordedCount)) return undefined;
  return waitOf(
    'NotRoutable',
    `Waiting for every frontend to route to ${counted(unrouted, 'ready replica')}: ${lists}.`,
  );
}

export function noAnswer(problem: string): Wait {
  return waitOf('NoAnswer', `No old worker goes until the frontends say what they route to, but ${problem}.`);
}

/** Only what a rollback or a step can act on. Otherwise the rollout is merely stalled. */
function missedDeadline(
  trial: Trial,
  candidate: Candidate,
  view: PlannerView,
  decision: Decision,
  evidence: TrialEvidence,
): Ruling | undefined {
  const { awaitedSince = Infinity, deadlineSeconds } = evidence;
  const { desiredGeneration, observation, goal } = view;
  const isLate = observation.now - awaitedSince > (deadlineSeconds + goal.soakSeconds) * 1000;
  if (
    !isLate ||
    !waitsFor(decision, ...AWAITS_REPLICAS) ||
    (trial.stepsAhead.length === 0 && !goesBackByItself(trial, view))
  )
    return undefined;
  const workloads = desiredGeneration?.workloads ?? [];
  const asked = sum(workloads, ({ recordedCount }) => recordedCount);
  const serving = sum(workloads, ({ role }) => servingIn(desiredGeneration, role));
  if (serving >= asked) return undefined;
  return failing(trial, candidate, view, `did not serve within ${deadlineSeconds} s`, [
    `${serving} of its ${asked} replicas serve (${decision.reason})`,
  ]);
}

/** When the last of the replicas that the cap allows began to serve. */
function servingSince(view: PlannerView): number {
  const times = (view.desiredGeneration?.workloads ?? []).flatMap((workload) =>
    workload.soaked
      .map((replica) => soakEnd(view, replica))
      .sort((a, b) => a - b)
      .slice(0, wantedCount(view, workload)),
  );
  return times.reduce((latest, time) => Math.max(latest, time), 0);
}

function judgeHold(
  trial: Trial,
  candidate: Candidate,
  view: PlannerView,
  { measurement, ruledAt }: TrialEvidence,
): Judgement {
  const { settings, stepsAhead } = trial;
  const { now } = view.observation;
  const holdSeconds = stepsAhead[0]?.holdSeconds;
  const holding = `Generation ${trial.asked.generation} holds at ${nameOfStep(trial)}`;
  if (holdSeconds === undefined)
    return { decision: waitOf('AwaitingPromotion', `${holding} until "wavegate promote".`) };
  const holdEndsAt = Math.max(servingSince(view), ruledAt ?? now, measurement?.startedAt ?? 0) + holdSeconds * 1000;
  const decision = waitOf('Holding', `${holding} for ${holdSeconds} s.`, holdEndsAt > now ? holdEndsAt : undefined);
  if (holdEndsAt > now || ruledAt === undefined) return { decision, holdEndsAt };

  const reading = measurement?.readings.findLast(({ at }) => now - at <= MAX_ANSWER_AGE_MS);
  const results = reading ? resultsOf(settings, reading) : [];
  const isClear = reading?.problems.length === 0 && results.every(({ verdict }) => verdict === 'pass');
  if (settings.checks.length === 0 || isClear)
    return {
      decision,
      holdEndsAt,
      ruling: passing(trial, candidate, [`it has served for ${holdSeconds} s`, ...results.map(resultText)]),
    };
  const hint = measurement ? '' : ': its checks run only under "wavegate advance --watch" or "--until-done"';
  return { decision: waitOf('NoVerdict', `${holding}. Its time is up, but it has no verdict yet${hint}.`), holdEndsAt };
}

/** What the planner's decision means for a trial, and the ruling that is due. `raw` counts a replica whether it is routed or not. */
export function judge(
  trial: Trial,
  { view, raw }: { view: PlannerView; raw: PlannerView },
  planned: Decision,
  evidence: TrialEvidence,
): Judgement {
  const { candidate, settings } = trial;
  const { routing, measurement } = evidence;
  if (!candidate) return { decision: planned };
  if (candidate.rejection) return judgeRejected(trial, candidate, view, planned);
  if (view.state.paused) return { decision: planned };

  const atHold = waitsFor(planned, 'Holding') ? judgeHold(trial, candidate, view, evidence) : undefined;
  const failures = measurement ? failedChecks(settings, measurement) : [];
  if (failures.length > 0) {
    const cause = `failed its check of ${[...new Set(failures.map(({ name }) => name))].join(' and ')}`;
    return { decision: planned, ...atHold, ruling: failing(trial, candidate, view, cause, failures.map(resultText)) };
  }
  if (atHold) return atHold;
  const decision = (routing && waitsFor(planned, 'PodsStarting') && routingWait(trial, raw, routing)) || planned;
  const dropsModels = waitsFor(decision, 'ModelsDropped');
  // `promote` reads only Git, and so does the render of the graph's health.
  if (dropsModels && !candidate.dropsModels) {
    const summary = `${trial.asked.generation} lacks a model of ${trial.lastGood?.generation}`;
    return {
      decision,
      ruling: { action: 'hold', summary, evidence: [decision.message], candidate: { ...candidate, dropsModels } },
    };
  }
  return { decision, ruling: missedDeadline(trial, candidate, view, decision, evidence) };
}
