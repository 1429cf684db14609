import type { Config } from '../config/config.js';
import type { RolloutState } from '../ledger/ledger.js';
import { checkBudgets } from '../planner/budget-check.js';
import { desiredGenerationId } from '../project/desired-generation.js';
import type { ProjectGraph } from '../project/project.js';
import { rollerOf } from '../project/roller.js';
import { activeTrial, isAtRest, notedStall, resolveGoal, resolveRollout } from '../project/rollout.js';
import { awaitsPromotion } from '../project/trial.js';
import type { Progress } from '../syncer/progress.js';

/** As far as the files tell. Whether the pods are ready is for their workloads' own health checks. */
export function rolloutProgress(graph: ProjectGraph, config: Config, state: RolloutState): Progress | undefined {
  const { absence } = graph;
  if (absence?.kind === 'held') return { health: 'Suspended', message: 'Held: `wavegate status` says why' };
  // A DGD has a health of its own.
  if (rollerOf(graph).delegate || state.generations.length === 0) return undefined;
  const trial = activeTrial(graph, config);
  const rejection = trial?.candidate?.rejection;
  if (rejection)
    return {
      health: 'Degraded',
      message: `${rejection.goesBack ? 'Rolled back' : 'The canary failed'}: \`wavegate status\` says why`,
    };
  const stall = notedStall(graph, state);
  if (stall) return { health: 'Degraded', message: `Stalled at step ${state.sequence} (${stall})` };
  const generation = desiredGenerationId(graph);
  if (isAtRest({ state, goal: resolveGoal(graph, config) }))
    return { health: 'Healthy', message: `Generation ${generation} alone is left` };
  if (state.paused) return { health: 'Suspended', message: `Paused at step ${state.sequence}` };
  if (trial && awaitsPromotion(trial)) return { health: 'Suspended', message: 'Held until `wavegate promote`' };
  if (checkBudgets({ ...resolveRollout(graph, config), state }))
    return { health: 'Degraded', message: 'No rollout fits its budgets: `wavegate plan` says what would' };
  return { health: 'Progressing', message: generation ? `Rolling to generation ${generation}` : 'Being removed' };
}
