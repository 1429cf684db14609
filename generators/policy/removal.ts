import { CONFIG_FILE } from '../config/config.js';
import { namespacedName, type ObjectName } from '../kube/object-name.js';
import { hasReplicas, hold, type Absence } from '../project/absence.js';
import type { ProjectGraph } from '../project/project.js';

export interface BuiltGraph extends ObjectName {
  /** Its DGD names no namespace, and has the one of wavegate.yaml. */
  readonly inheritsNamespace: boolean;
}

/** What a folder's source gives at one commit. */
export interface Build {
  readonly graphs: readonly BuiltGraph[];
  /** Its other objects. */
  readonly objects: readonly string[];
  /** The namespace that wavegate.yaml names, if it names one. */
  readonly namespace?: string;
  readonly hasConfig: boolean;
  readonly hasKustomization: boolean;
  /** The files that were passed over with a warning. */
  readonly skipped: readonly string[];
}

/** The commit after which a folder no longer built a graph. */
export interface Departure {
  readonly before: Build;
  readonly after: Build;
  /** How many DGDs it deleted from the folder, less those that it added anywhere. Comments and templates count. */
  readonly definitionsDeleted: number;
  /** Files of the folder that held a DGD, and that it left with no object. */
  readonly emptied: readonly string[];
  /** Files that it added to the folder. */
  readonly added: readonly string[];
  /** Files, anywhere, in which it added a DGD. */
  readonly receivers: readonly string[];
}

export interface RemovalEvidence {
  readonly now: Build;
  /** `never` if the whole history was read, and `unknown` if it could not be. */
  readonly departure: Departure | 'never' | 'unknown';
  /** Files that seem to define the graph, now or just after its departure. */
  readonly elsewhere: readonly string[];
}

/** A verdict stands once the drain is committed, or if a person gave it. Until then it is weighed again with every commit. */
export function needsEvidence({ absence, ledger }: ProjectGraph): boolean {
  if (!absence || !ledger || absence.kind === 'retired') return false;
  return absence.kind === 'held' || hasReplicas(ledger.state);
}

function graphsOnlyIn(build: Build, other: Build): BuiltGraph[] {
  const others = new Set(other.graphs.map(namespacedName));
  return build.graphs.filter((graph) => !others.has(namespacedName(graph)));
}

/** A doubt that held at the departure stays, so that tidying up later cannot set off a drain. */
function doubtAboutFolder({ before, after, emptied }: Departure, now: Build): string | undefined {
  if (before.hasConfig && !(after.hasConfig && now.hasConfig)) return `${CONFIG_FILE} was deleted`;
  const [skipped] = [...now.skipped, ...after.skipped];
  if (skipped) return `${skipped} is skipped, and may hold it`;
  return emptied.length > 0 ? `${emptied[0]} was emptied or overwritten, not deleted` : undefined;
}

/** A DGD that was moved, commented out, templated or only dropped from a kustomization is still spelled out. */
function doubtAboutDeletion({ before, after, definitionsDeleted, receivers }: Departure): string | undefined {
  if (definitionsDeleted >= graphsOnlyIn(before, after).length - graphsOnlyIn(after, before).length) return undefined;
  return receivers.length > 0
    ? `the commit that dropped it added a DGD to ${receivers[0]}, where it may have moved`
    : 'the commit that dropped it did not delete its definition';
}

function doubtAboutStandIn({ before, after, added }: Departure): string | undefined {
  const standIn = added[0] ?? after.objects.find((object) => !before.objects.includes(object));
  return standIn && `the commit that dropped it put ${standIn} in its place`;
}

/** A name or namespace that changed because a line or a file went missing was given by nobody. */
function doubtAboutRename(graph: ObjectName, { before, after }: Departure): string | undefined {
  if (before.hasKustomization && !after.hasKustomization) return "the folder's kustomization is gone";
  const namesake = graphsOnlyIn(after, before).find(({ name }) => name === graph.name);
  const wasGiven = after.namespace !== undefined && after.namespace !== before.namespace;
  return namesake?.inheritsNamespace && !wasGiven
    ? `it has lost its namespace, and would fall into ${namesake.namespace}`
    : undefined;
}

/** A graph is drained only in the two cases that are known to be deliberate: a plain deletion, and a rename. */
export function weighRemoval(graph: ObjectName, { now, departure, elsewhere }: RemovalEvidence): Absence {
  const stillDefined = elsewhere.length > 0 ? `${elsewhere[0]} still seems to define it` : undefined;
  if (departure === 'unknown') return hold(stillDefined ?? "Git's history, as far as it is here, does not show why");
  if (departure === 'never') return hold(stillDefined ?? 'this folder has never built it, as when `init` read a pipe');

  const isRename = graphsOnlyIn(departure.after, departure.before).length > 0;
  const doubt =
    doubtAboutFolder(departure, now) ??
    (isRename ? doubtAboutRename(graph, departure) : undefined) ??
    stillDefined ??
    doubtAboutDeletion(departure) ??
    (isRename ? undefined : doubtAboutStandIn(departure));
  if (doubt) return hold(doubt);
  if (!isRename) return { kind: 'deleted' };
  const by = graphsOnlyIn(now, departure.before).map(namespacedName);
  return by.length > 0 ? { kind: 'replaced', by } : hold('the graph that replaced it is gone too');
}
