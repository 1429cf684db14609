import type { Decision, Step, Wait } from './decision.js';
import { nextMove } from './moves.js';
import { nextStep } from './next-step.js';
import { recoveryStep, reinstatementStep, retractionStep } from './repairs.js';
import { cleanupStep, moveStep, settleStep } from './steps.js';
import { awaitedPrune, awaitedSync, mismatch } from './sync.js';
import type { Survey } from './view.js';
import { awaitedPods } from './waits.js';

const PAUSED: Wait = {
  kind: 'wait',
  reason: 'Paused',
  message: 'The rollout is paused. Run "wavegate resume" to go on.',
};

/** The next step towards the goal within the budgets, whether or not they will let the rollout end. */
export function pursue(survey: Survey): Decision {
  const urgent = mismatch(survey) ?? recordStep(survey) ?? recoveryStep(survey);
  if (urgent) return urgent;

  const { paused } = survey.state;
  const unsynced = awaitedSync(survey);
  if (unsynced) return paused ? PAUSED : (retractionStep(survey) ?? unsynced);

  const step = progressStep(survey);
  if (step && !paused) return step;
  const settle = settleStep(survey);
  if (settle) return settle;
  const awaited = step ? PAUSED : (awaitedPods(survey) ?? awaitedPrune(survey));
  if (!awaited) return { kind: 'done' };
  return paused ? PAUSED : awaited;
}

function progressStep(survey: Survey): Step | undefined {
  const reinstatement = reinstatementStep(survey);
  if (reinstatement) return reinstatement;
  const move = nextMove(survey);
  return move ? moveStep(survey, move) : cleanupStep(survey);
}

function recordStep(survey: Survey): Step | undefined {
  if (survey.state.sequence > 0) return undefined;
  return nextStep(survey, {
    phase: 'settle',
    summary: `record ${survey.state.generations.map(({ id }) => id).join(', ')}`,
    evidence: ['the graph has no ledger, and the cluster holds no other generation of it'],
  });
}
