import { budget } from '../support/simulation/world.js';
import { inEveryTrial, onTrialWalks } from './checks.js';
import { TIMED } from './trials.js';

describe('with rollout settings and an autoscaler, the promises hold, at length,', () => {
  inEveryTrial('one prefill and one decode, whose canary may fail, with a pod that fails', 2000, {
    roles: { prefill: budget(1, 1, 0), decode: budget(1, 1, 0) },
    rollout: { steps: [TIMED], routable: true, onFailure: 'rollback' },
    generations: ['b', 'f'],
    events: { order: 1, failure: 1 },
  });
  inEveryTrial('a hold with no surge', 2000, {
    roles: { worker: budget(3, 0, 1) },
    rollout: { steps: [TIMED], routable: true, onFailure: 'rollback' },
    generations: ['b', 'f', 't'],
    events: { order: 2, failure: 1 },
  });
  inEveryTrial('scales in a tight gpuBudget', 3000, {
    roles: { worker: budget(1, 1, 0) },
    autoscaling: { min: 1, max: 3 },
    gpuBudget: 3,
    rollout: {},
    generations: ['b', 'x'],
    events: { scale: 2, pause: 1 },
  });
  onTrialWalks({ seed: 2, numRuns: 150 });
});
