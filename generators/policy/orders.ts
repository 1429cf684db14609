import { hasReachedStep, isHeldForModels, nameOfStep, type Trial } from '../project/trial.js';
import { passing, type Ruling } from './judge.js';
import { rejecting } from './standing.js';

// What a person's command does to a trial.

export interface Declined {
  readonly why: string;
  /** What was asked for is so already. */
  readonly isDone?: boolean;
}

export type Outcome = Ruling | Declined;

export interface Promotion {
  readonly full?: boolean;
  /** The workers' flags already show that a model's name goes. */
  readonly declaresDrop?: boolean;
}

const NO_ROLLOUT: Declined = { why: 'has no rollout away from a last good generation' };

export function promotion(trial: Trial, { full, declaresDrop }: Promotion): Outcome {
  const { candidate, stepsAhead, settings, asked } = trial;
  if (!candidate) return NO_ROLLOUT;
  if (candidate.rejection) return { why: `${candidate.rejection.cause}: run \`wavegate retry\` first` };
  const dropsModels = isHeldForModels(trial) || (settings.routable && declaresDrop && !candidate.mayDropModels);
  const skipsSteps = full && stepsAhead.length > 0;
  if (!dropsModels && !skipsSteps) {
    if (stepsAhead.length === 0) return { why: 'is held by no step and no model name' };
    return hasReachedStep(trial)
      ? passing(trial, candidate, [])
      : { why: `has not reached ${nameOfStep(trial)}: wait, or skip all steps with --full` };
  }
  const grants = [dropsModels && 'may drop models', skipsSteps && 'skips its steps'].filter(Boolean).join(', and ');
  const granted = {
    ...candidate,
    ...(dropsModels && { mayDropModels: true }),
    ...(skipsSteps && { passed: 'all' as const }),
  };
  return { action: 'promote', summary: `${asked.generation} ${grants}`, evidence: [], candidate: granted };
}

export function frontendRelease({ candidate, fingerprint }: Trial, areHeld: boolean): Outcome {
  if (!areHeld) return { why: 'has no frontend that is held', isDone: candidate?.isFrontendReleased };
  const released = { ...(candidate ?? { fingerprint, passed: 0 }), isFrontendReleased: true };
  return { action: 'promote', summary: 'its frontends follow the source', evidence: [], candidate: released };
}

export function abandonment(trial: Trial): Outcome {
  const { candidate, lastGood, asked, state } = trial;
  if (!candidate || !lastGood) return { why: `${NO_ROLLOUT.why}: to undo one that has ended, revert the source` };
  const earlier = candidate.rejection;
  if (earlier?.goesBack && (!state.paused || earlier.overridesPause))
    return { why: `goes back to ${lastGood.generation} already`, isDone: true };
  const rejected = rejecting(trial, candidate, earlier?.cause ?? 'was aborted', earlier?.evidence ?? [], true);
  const rejection = rejected.rejection && { ...rejected.rejection, ...(state.paused && { overridesPause: true }) };
  return {
    action: 'abort',
    summary: `from ${asked.generation} back to ${lastGood.generation}`,
    evidence: [],
    candidate: { ...rejected, rejection },
  };
}

/** One that went back starts again at step one, and one that was only held goes on where it is. */
export function retrial({ candidate, asked }: Trial): Outcome {
  if (!candidate?.rejection) return { why: 'has no generation that failed or was aborted' };
  const { rejection, dropsModels, ...rest } = candidate;
  const again = { ...rest, passed: rejection.goesBack ? 0 : rest.passed };
  return { action: 'retry', summary: `try ${asked.generation} again`, evidence: [], candidate: again };
}
