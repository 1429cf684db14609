import { CONFIG_FILE } from '../config/config.js';
import { namespacedName, type ObjectName } from '../kube/manifest.js';
import { hasReplicas, hold, type Absence } from '../project/absence.js';
import type { ProjectGraph } from '../project/project.js';

/** What a folder's source gives at one commit. */
export interface Build {
  readonly graphs: readonly ObjectName[];
  /** Its other objects. */
  readonly objects: readonly string[];
  readonly hasConfig: boolean;
  readonly usesChart: boolean;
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
  /** Files, anywhere, in which it added a DGD. New files come last. */
  readonly receivers: readonly string[];
  /** Words that it wrote into the folder's files. */
  readonly newWords: readonly string[];
}

export interface RemovalEvidence {
  /** `never` if the whole history was read, and `unknown` if it could not be. */
  readonly departure: Departure | 'never' | 'unknown';
  /** That commit and all later ones, taken as one. Absent if there are none. */
  readonly since?: Departure;
  /** Files that seem to define the graph, now or just after its departure. */
  readonly elsewhere: readonly string[];
  /** Other folders that already built a graph which that commit brought here. */
  readonly lenders: readonly string[];
}

/** A verdict stands once the drain is committed, or if a person gave it. Until then it is weighed again with every commit. */
export function needsEvidence({ absence, ledger }: ProjectGraph): boolean {
  if (!absence || !ledger || absence.kind === 'retired') return false;
  return absence.kind === 'held' ? !absence.remedy : hasReplicas(ledger.state);
}

export function graphsOnlyIn(build: Build, other: Build): ObjectName[] {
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
    ? `the commit that dropped it added a DGD to ${receivers.at(-1)}, where it may have moved`
    : 'the commit that dropped it did not delete its definition';
}

function doubtAboutStandIn({ before, after, added }: Departure): string | undefined {
  const standIn = added[0] ?? after.objects.find((object) => !before.objects.includes(object));
  return standIn && `the commit that dropped it put ${standIn} in its place`;
}

/** A name or namespace that changed because a line or a file went missing was given by nobody. */
function doubtAboutRename(graph: ObjectName, { before, after, newWords }: Departure): string | undefined {
  const successors = graphsOnlyIn(after, before);
  const namesake = successors.find(({ name }) => name === graph.name);
  if (namesake)
    return newWords.includes(namesake.namespace)
      ? undefined
      : `it has lost its namespace, and would fall into ${namesake.namespace}`;
  // Kustomize's namePrefix and nameSuffix give a part of a name.
  const isGiven = ({ name }: ObjectName): boolean =>
    newWords.some((word) => name.startsWith(word) || name.endsWith(word));
  return successors.some(isGiven) ? undefined : 'it has lost its name, and the commit wrote no other';
}

function weighDeparture(graph: ObjectName, departure: Departure, now: Build, otherDoubt?: string): Absence {
  const by = graphsOnlyIn(departure.after, departure.before).map(namespacedName);
  const doubt =
    doubtAboutFolder(departure, now) ??
    (by.length > 0 ? doubtAboutRename(graph, departure) : undefined) ??
    otherDoubt ??
    doubtAboutDeletion(departure) ??
    (by.length > 0 ? undefined : doubtAboutStandIn(departure));
  if (doubt) return hold(doubt);
  if (by.length === 0) return { kind: 'deleted' };
  const built = new Set(now.graphs.map(namespacedName));
  return by.every((key) => built.has(key)) ? { kind: 'replaced', by } : hold('the graph that replaced it is gone too');
}

/** Any value, helper or condition may decide what a chart renders, so no edit shows that a graph was meant to go. */
export const HELD_FOR_CHART = hold('its folder uses a Helm chart, or did, where a slip looks just like a removal');

/** A graph is drained only in the two cases that are known to be deliberate: a plain deletion, and a rename. */
export function weighRemoval(graph: ObjectName, { departure, since, elsewhere, lenders }: RemovalEvidence): Absence {
  const stillDefined = elsewhere[0] && `${elsewhere[0]} still seems to define it`;
  if (departure === 'unknown') return hold(stillDefined ?? "Git's history, as far as it is here, does not show why");
  if (departure === 'never') return hold(stillDefined ?? 'this folder has never built it, as when `init` read a pipe');
  const borrowed = lenders[0] && `the graph in its place belongs to ${lenders[0]}, as when a file is copied from there`;
  const now = (since ?? departure).after;
  if (departure.before.usesChart || departure.after.usesChart) return HELD_FOR_CHART;
  const verdict = weighDeparture(graph, departure, now, stillDefined ?? borrowed);
  // Commits that are pushed together may delete a graph in one, and bring it back in another form in the next.
  return verdict.kind === 'deleted' && since ? weighDeparture(graph, since, now, borrowed) : verdict;
}
