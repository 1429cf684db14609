import type { Decision } from '../../../generators/planner/decision.js';
import { boundsAt, checkCommit, checkSync, givesUpCapacity } from './oracle.js';
import {
  applyWorkload,
  describeGoal,
  isBroken,
  lookUp,
  rendered,
  unusedAfter,
  withPods,
  type Commit,
  type Live,
  type Rules,
  type World,
} from './world.js';

export interface Event {
  readonly kind: 'commit' | 'sync' | 'pod' | keyof World['left'];
  readonly label: string;
  /** The world afterwards. Throws a `Violation` if the event breaks a promise. */
  readonly happen: () => World;
}

/** What happens by itself: the planner, the syncer and pods make progress. */
export function calmEvents(world: World, decision: Decision, rules: Rules): Event[] {
  return [...commitEvents(world, decision, rules), ...syncEvents(world, rules), ...podEvents(world, rules)];
}

/** Source edits, pod failures, and the termination of a sync that has early waves (argocd O8). */
export function disturbances(world: World, rules: Rules): Event[] {
  const events: Event[] = [];
  function add(kind: keyof World['left'], label: string, change: () => Partial<World>) {
    events.push({
      kind,
      label,
      happen: () => ({ ...world, ...change(), drained: false, left: { ...world.left, [kind]: world.left[kind] - 1 } }),
    });
  }
  for (const goal of world.left.edit > 0 ? rules.edits(world) : []) {
    add('edit', `edit to ${describeGoal(goal)}`, () => ({ goal }));
  }
  for (const one of world.left.failure > 0 ? world.live : []) {
    for (const pods of podChanges(one, { r: 's', K: 's' }, rules)) {
      add('failure', `a pod of ${one.generation}/${one.role} fails`, () => ({
        live: replace(world.live, one, pods),
        queue: world.queue.map((commit) => ({ ...commit, since: 'failed' })),
      }));
    }
  }
  if (
    world.left.termination > 0 &&
    world.queue.length === 1 &&
    rendered(world.state).some(({ wave }) => wave !== 'cleanup')
  ) {
    add('termination', 'the sync is ended', () => ({ queue: [], syncEnded: true }));
  }
  return events;
}

function commitEvents(world: World, decision: Decision, rules: Rules): Event[] {
  if (decision.kind !== 'step' || world.queue.length >= rules.lag) return [];
  const { state, summary } = decision;
  function happen(): World {
    const commit: Commit = { state, bounds: boundsAt(world, rules), since: 'nothing' };
    checkCommit(world, commit, rules);
    return {
      ...world,
      state,
      queue: [...world.queue, commit],
      outstanding: commit.bounds,
      syncEnded: false,
      unused: unusedAfter(world.goal, world.unused),
      drained: world.drained || givesUpCapacity(world, commit, rules),
    };
  }
  return [{ kind: 'commit', label: `commit ${state.sequence}, ${state.phase}: ${summary}`, happen }];
}

function syncEvents(world: World, rules: Rules): Event[] {
  const [commit, ...later] = world.queue;
  if (!commit) return [];
  const { sequence } = commit.state;
  const workloads = rendered(commit.state);
  const admitted = workloads.filter(({ generation, role }) => !rules.refused.includes(`${generation}/${role}`));
  const whole = admitted.length === workloads.length;
  const skip: Event = { kind: 'sync', label: `skip ${sequence}`, happen: () => ({ ...world, queue: later }) };
  if (!whole && rules.syncer === 'flux') return [skip];

  function change(label: string, live: () => readonly Live[], rest: Partial<World>): Event {
    function happen(): World {
      const after = { ...world, live: live(), ...rest };
      checkSync(world.live, after.live, commit, rules);
      return after;
    }
    return { kind: 'sync', label, happen };
  }
  function applyAll(): Live[] {
    // The guard is read from the live object (argocd P2, flux F17).
    const kept = world.live.filter((one) => one.guarded || lookUp(workloads, one));
    return admitted.reduce((live, wanted) => applyWorkload(live, wanted, sequence), kept);
  }
  const outstanding = whole && later.length === 0 ? undefined : world.outstanding;
  const events = [change(`sync ${sequence}`, applyAll, { queue: later, anchor: sequence, outstanding })];
  if (later.length > 0) events.push(skip);
  if (!rules.partial) return events;
  if (world.anchor !== sequence)
    events.push(change(`sync the anchor of ${sequence}`, () => world.live, { anchor: sequence }));
  for (const wanted of admitted.filter((one) => lookUp(world.live, one)?.sequence !== sequence)) {
    const label = `sync ${wanted.generation}/${wanted.role} of ${sequence}`;
    events.push(change(label, () => applyWorkload(world.live, wanted, sequence), {}));
  }
  return events;
}

function podEvents(world: World, rules: Rules): Event[] {
  const events: Event[] = [];
  function add(one: Live, what: string, after: Live, queue = world.queue) {
    const label = `a pod of ${one.generation}/${one.role} ${what}`;
    events.push({ kind: 'pod', label, happen: () => ({ ...world, live: replace(world.live, one, after), queue }) });
  }
  const readied = world.queue.map((commit): Commit =>
    commit.since === 'nothing' ? { ...commit, since: 'readied' } : commit,
  );
  for (const one of world.live) {
    if (one.terminating > 0) add(one, 'is gone', { ...one, terminating: one.terminating - 1 });
    if (isBroken(one, rules)) continue;
    for (const after of podChanges(one, { s: 'r' }, rules)) add(one, 'is ready', after, readied);
    for (const after of podChanges(one, { r: 'K' }, rules)) add(one, 'has soaked', after);
  }
  return events;
}

/** Each distinct outcome of changing one pod's letter. */
function podChanges(one: Live, changes: Record<string, string>, rules: Rules): Live[] {
  const outcomes: Live[] = [];
  for (let index = 0; index < one.pods.length; index++) {
    const letter = changes[one.pods[index]];
    if (!letter) continue;
    const after = withPods(one, one.pods.slice(0, index) + letter + one.pods.slice(index + 1), rules);
    if (!outcomes.some(({ pods }) => pods === after.pods)) outcomes.push(after);
  }
  return outcomes;
}

function replace(live: readonly Live[], one: Live, after: Live): Live[] {
  return live.map((other) => (other === one ? after : other));
}
