import type { ObjectName } from '../kube/manifest.js';
import { fieldChanges, type FieldChange } from '../plan/changes.js';
import type { ProjectGraph } from '../project/project.js';
import type { EndState } from './end-state.js';

/** A graph on one side of the change. */
export interface GraphSide {
  readonly graph: ProjectGraph;
  readonly outcome: EndState;
}

export interface GraphChange extends ObjectName {
  readonly folder: string;
  readonly before?: GraphSide;
  readonly after?: GraphSide;
  /** The base could not be read, so the ledger alone says what is running. */
  readonly baseBroken: boolean;
  /** The change deletes its ledger, which `after` still has. */
  readonly losesLedger: boolean;
}

export function rescalesOf({ before, after }: GraphChange): FieldChange[] {
  return Object.entries(after?.graph.source?.roles ?? {}).flatMap(([role, { replicas }]) => {
    const earlier = before?.graph.source?.roles[role]?.replicas;
    return earlier === undefined ? [] : fieldChanges(earlier, replicas, [role, 'replicas']);
  });
}
