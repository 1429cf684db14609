import type { Decision, Step, Wait } from './decision.js';
import { isPaused } from './holds.js';
import { nextMove } from './moves.js';
import { nextStep } from './next-step.js';
import { recoveryStep, reinstatementStep, retractionStep } from './repairs.js';
import { cleanupStep, moveStep, settleStep } from './steps.js';
import { awaitedPrune, awaitedSync, mismatch } from './sync.js';
import type { PlannerView } from './view.js';
import { awaitedPods } from './waits.js';

const PAUSED: Wait = {
  kind: 'wait',
  reason: 'Paused',
  message: 'The rollout is paused. Run "wavegate resume" to go on.',
};

/** The next step towards the goal within the budgets, whether or not they will let the rollout end. */
export function pursue(view: PlannerView): Decision {
  const urgent = mismatch(view) ?? recordStep(view) ?? recoveryStep(view);
  if (urgent) return urgent;

  const paused = isPaused(view);
  const unsynced = awaitedSync(view);
  if (unsynced) return paused ? PAUSED : (retractionStep(view) ?? unsynced);

  const step = progressStep(view);
  if (step && !paused) return step;
  const settle = settleStep(view);
  if (settle) return settle;
  const awaited = step ? PAUSED : (awaitedPods(view) ?? awaitedPrune(view));
  if (!awaited) return { kind: 'done' };
  return paused ? PAUSED : awaited;
}

function progressStep(view: PlannerView): Step | undefined {
  const reinstatement = reinstatementStep(view);
  if (reinstatement) return reinstatement;
  const move = nextMove(view);
  return move ? moveStep(view, move) : cleanupStep(view);
}

function recordStep(view: PlannerView): Step | undefined {
  if (view.state.sequence > 0) return undefined;
  return nextStep(view, {
    phase: 'settle',
    summary: `record ${view.state.generations.map(({ id }) => id).join(', ')}`,
    evidence: ['the graph has no ledger, and the cluster holds no other generation of it'],
  });
}
