import { idsOf } from '../graph/fingerprint.js';
import type { Generation } from '../ledger/ledger.js';
import type { ProjectGraph } from './project.js';

function findDesiredGeneration({ source, ledger }: ProjectGraph): Generation | undefined {
  return ledger?.generations.find(({ fingerprint }) => fingerprint === source?.fingerprint);
}

/** Whether the ledger holds the generation that the source asks for. */
export function isRecorded(graph: ProjectGraph): boolean {
  return findDesiredGeneration(graph) !== undefined;
}

/** The id of the generation that the source asks for. An adopted one keeps the id that it was found with. */
export function desiredGenerationId(graph: ProjectGraph): string | null {
  const recorded = findDesiredGeneration(graph);
  if (recorded || !graph.source) return recorded?.id ?? null;
  const candidates = idsOf(graph.source.fingerprint);
  // Were an id shared with another recorded generation, the new pod template would replace that one's in place.
  return candidates.find((candidate) => !graph.ledger?.generations.some(({ id }) => id === candidate)) ?? null;
}

/** Whether the workers that the source asks for have failed, or were aborted. */
export function isRejected({ source, ledger }: ProjectGraph): boolean {
  const candidate = ledger?.policy?.candidate;
  return candidate?.rejection !== undefined && candidate.fingerprint === source?.fingerprint;
}
