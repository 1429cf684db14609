import { counted } from '../../generators/base/text.js';
import type { PoolPlan } from '../../generators/policy/pool-plan.js';
import { tableOf } from './table.js';

export function poolHeadline({ group, gpus, peakGpus, rounds }: PoolPlan): string {
  return `Pool ${group}: at most ${peakGpus} of ${gpus} GPUs, and ${counted(rounds, 'round')} of pod start-up in all`;
}

export function queueRows({ queue }: PoolPlan): string[][] {
  const rows = queue.map(({ graph, afterRounds, rounds, gpus }) => [
    graph,
    afterRounds > 0 ? `after round ${afterRounds}` : 'at once',
    `${rounds}`,
    `${gpus}`,
  ]);
  return [['Graph', 'Starts', 'Rounds', 'GPUs'], ...rows];
}

export function poolText(pool: PoolPlan): string {
  return [poolHeadline(pool), ...(pool.queue.length > 0 ? tableOf(queueRows(pool)) : [])].join('\n');
}
