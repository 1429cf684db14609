import { isMismatch } from '../policy/decide-on-evidence.js';
import {
  awaitsStart,
  gateOf,
  healthKey,
  unfinishedIn,
  wasRejectedEarlier,
  type FleetView,
  type Health,
  type Hindrance,
} from '../policy/gates.js';
import { desiredGenerationId } from '../project/desired-generation.js';
import type { GraphAssessment } from './assess-graph.js';
import type { ClusterView } from './cluster-view.js';
import { dgdBlocker } from './dgd-state.js';
import { slotOfPod } from './observe.js';
import { livePodsIn } from './pods.js';

/** A rollout leaves the ledger once its old pods are gone, which with a floor of 0 says nothing of the new ones. */
function problemOf(assessed: GraphAssessment, view: ClusterView): string | undefined {
  if (isMismatch(assessed.decision)) return 'does not match its cluster';
  if (dgdBlocker(assessed, view)) return 'is not ready';
  const { progress } = assessed.asRecorded ?? assessed;
  const isDown = progress.some(({ desired, floor, serving }) => desired > 0 && serving < Math.max(1, floor));
  return isDown ? 'does not serve its floor' : undefined;
}

export function healthOf(graphs: readonly GraphAssessment[], view: ClusterView): Map<string, Health> {
  return new Map(
    graphs.map((assessed) => [
      healthKey(assessed.project, assessed.graph),
      { sequence: assessed.graph.ledger?.state.sequence ?? 0, problem: problemOf(assessed, view) },
    ]),
  );
}

/** Below its floor, with old pods that fail or are overdue. One that was just evicted, or added by a scale-up, is neither. */
export function isDown({ graph, project, progress, objects, rollout, observation }: GraphAssessment): boolean {
  if (!progress.some(({ serving, floor }) => serving < floor)) return false;
  // A rollout that is being undone needs no fix.
  const isOld = (generation?: string): boolean =>
    rollout.isStandingBy
      ? generation === rollout.goal.generation
      : generation !== undefined && generation !== desiredGenerationId(graph);
  const overdueSince = observation.now - project.config.deadlineSeconds * 1000;
  return (
    observation.roles.some(
      ({ generation, replicas }) => isOld(generation) && replicas.some(({ failing }) => failing),
    ) ||
    livePodsIn(objects).some(
      (pod) =>
        !pod.ready &&
        !pod.terminating &&
        pod.since < overdueSince &&
        isOld(slotOfPod(pod, rollout.generations)?.generation),
    )
  );
}

/** Gives, for a graph as it would go by itself, the graph as the gates let it. `standBy` assesses it without its new generation. */
export function gatekeeper(
  fleet: FleetView,
  now: number,
  standBy: (free: GraphAssessment) => GraphAssessment,
): (free: GraphAssessment) => GraphAssessment {
  const known = new Map<string, [string, string][]>();
  function unfinished(group: string): [string, string][] {
    const found = known.get(group) ?? unfinishedIn(group, fleet);
    known.set(group, found);
    return found;
  }
  return (free) => {
    const { graph, project, decision } = free;
    const gate: Hindrance | undefined =
      awaitsStart(graph) && !isMismatch(decision) ? gateOf(graph, project.group, fleet, now, unfinished) : undefined;
    if (!gate) return free;
    const standing = standBy(free);
    const mayBeItsFix = isDown(standing.asRecorded ?? standing) && !wasRejectedEarlier(graph, project.group, fleet);
    return mayBeItsFix ? free : { ...standing, hindrance: gate };
  };
}
