import { StatusStore } from '../../plugin/controller/status-store.js';

/** A graph in mid-rollout, as the store holds it. */
export function statusOf(at: number, more = {}): any {
  const generation = (id, target, count) => ({
    id,
    target,
    asked: count,
    ready: count,
    serving: count,
    terminating: 0,
  });
  const generations = [generation('d4482874', false, 3), generation('0847b0f3', true, 1)];
  return {
    path: `envs/prod/model-${at}`,
    group: `group-${at % 40}`,
    namespace: 'llm',
    name: `model-${at}`,
    generation: '0847b0f3',
    images: { d4482874: '1.3.0', '0847b0f3': '1.4.0' },
    sequence: 3,
    phase: 'surge',
    state: 'rolling',
    reason: 'PodsStarting',
    message: 'Waiting for 1 replica of decode to become ready.',
    since: new Date().toISOString(),
    details: [],
    roles: ['prefill', 'decode'].map((role) => ({ role, desired: 4, floor: 3, ceiling: 5, serving: 4, generations })),
    ...more,
  };
}

export const statusesOf = (count, more = {}) => Array.from({ length: count }, (_, at) => statusOf(at, more));

/** A board with no source, whose store the test writes. */
export function bareBoard(): any {
  return { store: new StatusStore(), source: { holdings: { projects: [] } }, whereabouts: {}, errors: () => [] };
}
