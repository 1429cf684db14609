import { isEmpty } from '../base/records.js';
import { namespacedName, type ObjectName } from '../kube/manifest.js';
import type { Ledger, Removal, RolloutState } from '../ledger/ledger.js';

/** Nothing shows that anyone meant the graph to go, so it stays as it is. */
export interface Hold {
  readonly kind: 'held';
  /** The likely cause, as a clause. */
  readonly cause: string;
  /** What to do, if neither of the usual ways out applies. */
  readonly remedy?: string;
}

/** What follows for a recorded graph that the source lacks. */
export type Absence = Removal | Hold;

export function hold(cause: string, remedy?: string): Hold {
  return { kind: 'held', cause, remedy };
}

/** All that can be told without Git's history: the verdict that was committed. */
export function recordedAbsence({ custody, generations }: Ledger): Absence {
  if (custody?.removal) return custody.removal;
  return generations.length === 0
    ? { kind: 'deleted' }
    : hold('`wavegate advance` has not found that it was removed on purpose');
}

export function holdMessage(graph: ObjectName, { cause, remedy }: Hold): string {
  if (remedy) return `It is kept as it runs: ${cause}. ${remedy}`;
  return `It is missing from the source, and is kept as it runs: ${cause}. Restore it, or drain it with \`wavegate retire --graph ${namespacedName(graph)}\`.`;
}

/** A generation with no roles is the operator's, and runs for as long as it is recorded. */
export function hasReplicas({ generations }: RolloutState): boolean {
  return generations.some(({ roles }) => isEmpty(roles) || Object.values(roles).some(({ replicas }) => replicas > 0));
}
