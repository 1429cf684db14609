import { isMismatch } from '../policy/decide-on-evidence.js';
import {
  awaitsStart,
  gateOf,
  healthKey,
  unfinishedIn,
  type FleetView,
  type Health,
  type Hindrance,
} from '../policy/gates.js';
import { waitsFor } from '../policy/judge.js';
import { countReplicas } from '../planner/observation.js';
import type { GraphAssessment } from './assess-graph.js';
import type { ClusterView } from './cluster-view.js';
import { dgdBlocker } from './dgd-state.js';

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

/** Of a graph that runs its last good generation. Replicas that a scale-up has just added are not missing. */
function isBelowFloor({ progress, observation, rollout: { state }, decision }: GraphAssessment): boolean {
  const hasFailed = observation.roles.some(
    ({ replicas }) => countReplicas(replicas.filter(({ failing }) => failing)) > 0,
  );
  const isGrowing = state.generations.length === 1 && (state.phase === 'surge' || decision.kind === 'step');
  const isInFlight = isGrowing || waitsFor(decision, 'Soaking');
  return progress.some(({ serving, floor }) => serving < floor) && (hasFailed || !isInFlight);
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
    return isBelowFloor(standing.asRecorded ?? standing) ? free : { ...standing, hindrance: gate };
  };
}
