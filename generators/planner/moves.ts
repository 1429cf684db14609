import { nearestAcceptable } from '../base/arithmetic.js';
import { changesIn, UNCHANGED, type Counts } from './capacity.js';
import { ALL_DRAIN_RULES, leastUsefulFirst, planDrain, totalServing, type DrainRules } from './drain.js';
import { companionOf, isCapped, wantedCount } from './holds.js';
import { countReplicas } from './observation.js';
import { lacksRole, planSurge } from './surge.js';
import type { PlannerView, GenerationView, WorkloadView } from './view.js';

/** A change of counts, all up or all down. */
export interface Move {
  readonly phase: 'surge' | 'drain';
  readonly counts: Counts;
  /** The generation that takes over: the desired generation, or an old one that the others are consolidated into. */
  readonly receiver: GenerationView | undefined;
}

const OUT_OF_PROPORTION: DrainRules = { ...ALL_DRAIN_RULES, proportion: false };

const AT_FULL_CAPACITY: DrainRules = { ...OUT_OF_PROPORTION, fullCapacity: true };

/** What is given up, in this order, when nothing else can make room. */
const LAST_RESORTS: readonly DrainRules[] = [
  OUT_OF_PROPORTION,
  { proportion: false, reserve: false, together: true },
  { proportion: false, reserve: false, together: false },
];

/** The next change of counts, given that the last one is live. */
export function nextMove(view: PlannerView): Move | undefined {
  const { desiredGeneration } = view;
  // Even with no room, a new desired generation is rendered first: nothing is drained for workloads that admission refuses.
  if (desiredGeneration && !isFullyRecorded(view, desiredGeneration)) {
    return { phase: 'surge', counts: planSurge(view, desiredGeneration), receiver: desiredGeneration };
  }
  const receiver = chooseReceiver(view);
  const raised = receiver ? planSurge(view, receiver) : UNCHANGED;
  if (raised.size > 0) return { phase: 'surge', counts: raised, receiver };
  const companion = companionOf(view);
  const refilled =
    companion && receiver === desiredGeneration ? planSurge(view, companion, UNCHANGED, false) : UNCHANGED;
  if (refilled.size > 0) return { phase: 'surge', counts: refilled, receiver: companion };
  const lowered = planDrain(view, receiver, drainRulesFor(view));
  if (lowered.size > 0) return { phase: 'drain', counts: lowered, receiver };
  if (!desiredGeneration || !receiver || !isAtStandstill(view, receiver)) return undefined;
  return makeRoom(view, desiredGeneration) ?? (receiver === desiredGeneration ? undefined : makeRoom(view, receiver));
}

/** The generations that wait for room, of those for which a hold or a first proof lets capacity be given up. */
function generationsShortOfRoom(
  view: PlannerView,
  desiredGeneration: GenerationView,
  isUnproven: boolean,
): GenerationView[] {
  const isShort = (workload: WorkloadView): boolean =>
    !workload.role.retired && workload.recordedCount < Math.min(wantedCount(view, workload), isUnproven ? 1 : Infinity);
  const companion = companionOf(view);
  const claimants = [desiredGeneration, ...(companion && !isUnproven && !lacksRole(companion) ? [companion] : [])];
  return claimants.filter(({ workloads }) => workloads.some(isShort));
}

/** A canary, or a generation that has yet to prove itself, costs no capacity unless it needs the room. */
function drainRulesFor(view: PlannerView): DrainRules {
  const { desiredGeneration, goal } = view;
  if (!desiredGeneration) return ALL_DRAIN_RULES;
  const isUnproven = goal.provesFirst === true && totalServing(desiredGeneration) === 0;
  if (!isUnproven && !isCapped(view)) return ALL_DRAIN_RULES;
  const short = generationsShortOfRoom(view, desiredGeneration, isUnproven);
  if (short.length === 0 || short.some(({ id }) => hasRoomAfterDrain(view, id, AT_FULL_CAPACITY)))
    return AT_FULL_CAPACITY;
  return isCapped(view) ? OUT_OF_PROPORTION : ALL_DRAIN_RULES;
}

/**
 * The desired generation, unless old generations crowd it out: each needs a replica of every role, so two of them can fill a small
 * role's ceiling however far they are drained. Then the most useful one takes over from the others first.
 */
export function chooseReceiver(view: PlannerView): GenerationView | undefined {
  const { desiredGeneration } = view;
  if (!desiredGeneration || !lacksRole(desiredGeneration)) return desiredGeneration;
  const old = leastUsefulFirst(view).filter((generation) => generation !== desiredGeneration);
  if (old.length < 2) return desiredGeneration;
  if (hasRoomAfterDrain(view, desiredGeneration.id, OUT_OF_PROPORTION)) return desiredGeneration;
  const needed = old
    .flatMap(({ workloads }) => workloads)
    .filter(({ role, recordedCount }) => role.floor > 0 && recordedCount > 0);
  const able = old.filter(({ workloads }) => needed.every(({ role }) => workloads.some((own) => own.role === role)));
  const serving = able.filter((generation) => totalServing(generation) > 0);
  return serving.find((generation) => generation === companionOf(view)) ?? serving.at(-1) ?? desiredGeneration;
}

function hasRoomAfterDrain(view: PlannerView, id: string, rules: DrainRules): boolean {
  const later = onceLeaversAreGone(view);
  const generation = later.generations.find((each) => each.id === id);
  return !generation || planSurge(later, generation, planDrain(later, later.desiredGeneration, rules), false).size > 0;
}

function onceLeaversAreGone(view: PlannerView): PlannerView {
  const generations = view.generations.map(({ id, workloads }) => ({
    id,
    workloads: workloads.map((workload) => ({ ...workload, leaving: 0 })),
  }));
  const desiredGeneration = generations.find(({ id }) => id === view.desiredGeneration?.id);
  return { ...view, generations, desiredGeneration, workloads: generations.flatMap(({ workloads }) => workloads) };
}

function isFullyRecorded({ state }: PlannerView, { id, workloads }: GenerationView): boolean {
  return state.generations.some((recorded) => recorded.id === id) && workloads.every(({ rendered }) => rendered);
}

/** No replica is on its way in or out, so waiting will not make room. */
export function isAtStandstill(view: PlannerView, receiver: GenerationView): boolean {
  return view.workloads.every(({ generation, recordedCount, replicas, ready, soaked, leaving }) => {
    if (leaving > 0 || soaked.length < ready.length) return false;
    if (countReplicas(ready) >= recordedCount) return true;
    if (generation === view.desiredGeneration?.id) return false;
    return generation !== receiver.id || replicas.some((replica) => replica.failing || replica.unschedulable);
  });
}

/** The mildest drain that keeps the floor and lets the receiver start a replica. */
function makeRoom(view: PlannerView, receiver: GenerationView): Move | undefined {
  function hasRoom(counts: Counts): boolean {
    return planSurge(view, receiver, counts).size > 0;
  }
  for (const rules of LAST_RESORTS) {
    const lowest = planDrain(view, receiver, rules);
    if (hasRoom(lowest)) return { phase: 'drain', counts: rules.reserve ? lowest : spare(lowest, hasRoom), receiver };
  }
  return undefined;
}

/** What does not serve now may serve again soon. So this gives back all that it can, one replica of each role first. */
function spare(lowest: Counts, hasRoom: (counts: Counts) => boolean): Counts {
  const counts = new Map(lowest);
  for (const limit of [1, Infinity]) {
    for (const [workload, count] of [...counts].reverse()) {
      const wanted = Math.max(count, Math.min(workload.recordedCount, limit));
      const kept = nearestAcceptable(count, wanted, (candidate) => hasRoom(counts.set(workload, candidate)));
      counts.set(workload, kept);
    }
  }
  return changesIn(counts);
}
