import { nearestAcceptable } from '../base/arithmetic.js';
import { changesIn, UNCHANGED, type Counts } from './capacity.js';
import { FULL_RESTRAINT, leastUsefulFirst, planDrain, totalServing, type Restraint } from './drain.js';
import { countReplicas } from './observation.js';
import { lacksRole, planSurge } from './surge.js';
import type { Survey, SurveyedGeneration } from './view.js';

/** A change of counts, all up or all down. */
export interface Move {
  readonly phase: 'surge' | 'drain';
  readonly counts: Counts;
  /** The generation that takes over: the target, or an old one that the others are consolidated into. */
  readonly receiver: SurveyedGeneration | undefined;
}

const OUT_OF_PROPORTION: Restraint = { ...FULL_RESTRAINT, proportion: false };

/** What is given up, in this order, when nothing else can make room. */
const LAST_RESORTS: readonly Restraint[] = [
  OUT_OF_PROPORTION,
  { proportion: false, reserve: false, together: true },
  { proportion: false, reserve: false, together: false },
];

/** The next change of counts, given that the last one is live. */
export function nextMove(survey: Survey): Move | undefined {
  const { target } = survey;
  // Even with no room, a new target is rendered first: nothing is drained for workloads that admission refuses.
  if (target && !isRendered(survey, target)) {
    return { phase: 'surge', counts: planSurge(survey, target), receiver: target };
  }
  const receiver = receiverOf(survey);
  const raised = receiver ? planSurge(survey, receiver) : UNCHANGED;
  if (raised.size > 0) return { phase: 'surge', counts: raised, receiver };
  const lowered = planDrain(survey, receiver, FULL_RESTRAINT);
  if (lowered.size > 0) return { phase: 'drain', counts: lowered, receiver };
  if (!target || !receiver || !isAtStandstill(survey, receiver)) return undefined;
  return makeRoom(survey, target) ?? (receiver === target ? undefined : makeRoom(survey, receiver));
}

/**
 * The target, unless old generations crowd it out: each needs a replica of every role, so two of them can fill a small
 * role's ceiling however far they are drained. Then the most useful one takes over from the others first.
 */
export function receiverOf(survey: Survey): SurveyedGeneration | undefined {
  const { target } = survey;
  if (!target || !lacksRole(target)) return target;
  const old = leastUsefulFirst(survey).filter((generation) => generation !== target);
  if (old.length < 2) return target;
  if (hasRoomAfterDrain(survey)) return target;
  const needed = old.flatMap(({ workloads }) => workloads).filter(({ role, asked }) => role.floor > 0 && asked > 0);
  const able = old.filter(({ workloads }) => needed.every(({ role }) => workloads.some((own) => own.role === role)));
  return able.findLast((generation) => totalServing(generation) > 0) ?? target;
}

function hasRoomAfterDrain(survey: Survey): boolean {
  const later = onceLeaversAreGone(survey);
  if (!later.target) return true;
  return planSurge(later, later.target, planDrain(later, later.target, OUT_OF_PROPORTION)).size > 0;
}

function onceLeaversAreGone(survey: Survey): Survey {
  const generations = survey.generations.map(({ id, workloads }) => ({
    id,
    workloads: workloads.map((workload) => ({ ...workload, leaving: 0 })),
  }));
  const target = generations.find(({ id }) => id === survey.target?.id);
  return { ...survey, generations, target, workloads: generations.flatMap(({ workloads }) => workloads) };
}

function isRendered({ state }: Survey, { id, workloads }: SurveyedGeneration): boolean {
  return state.generations.some((recorded) => recorded.id === id) && workloads.every(({ rendered }) => rendered);
}

/** No replica is on its way in or out, so waiting will not make room. */
export function isAtStandstill(survey: Survey, receiver: SurveyedGeneration): boolean {
  return survey.workloads.every(({ generation, asked, replicas, ready, soaked, leaving }) => {
    if (leaving > 0 || soaked.length < ready.length) return false;
    if (countReplicas(ready) >= asked) return true;
    if (generation === survey.target?.id) return false;
    return generation !== receiver.id || replicas.some((replica) => replica.failing || replica.unschedulable);
  });
}

/** The mildest drain that keeps the floor and lets the receiver start a replica. */
function makeRoom(survey: Survey, receiver: SurveyedGeneration): Move | undefined {
  function hasRoom(counts: Counts): boolean {
    return planSurge(survey, receiver, counts).size > 0;
  }
  for (const restraint of LAST_RESORTS) {
    const lowest = planDrain(survey, receiver, restraint);
    if (hasRoom(lowest))
      return { phase: 'drain', counts: restraint.reserve ? lowest : spare(lowest, hasRoom), receiver };
  }
  return undefined;
}

/** What does not serve now may serve again soon. So this gives back all that it can, one replica of each role first. */
function spare(lowest: Counts, hasRoom: (counts: Counts) => boolean): Counts {
  const counts = new Map(lowest);
  for (const limit of [1, Infinity]) {
    for (const [workload, count] of [...counts].reverse()) {
      const wanted = Math.max(count, Math.min(workload.asked, limit));
      const kept = nearestAcceptable(count, wanted, (candidate) => hasRoom(counts.set(workload, candidate)));
      counts.set(workload, kept);
    }
  }
  return changesIn(counts);
}
