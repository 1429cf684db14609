import { isDeepStrictEqual } from 'node:util';
import { unlessEmpty } from '../base/records.js';
import type { ObjectName } from '../kube/manifest.js';
import { ledgerPathIn } from '../ledger/ledger-files.js';
import { countsWantedOf, shareAnObject, type Custody, type RolloutState, type Uids } from '../ledger/ledger.js';
import type { Wait } from '../planner/decision.js';
import { isRecorded } from '../project/desired-generation.js';
import type { LedgerProvenance, Project, ProjectGraph, Twin } from '../project/project.js';
import { standingGeneration } from '../project/restraint.js';

/** Where a ledger was read, and what the cluster has of its graph. */
export interface Sighting {
  readonly folder: string;
  readonly uids: Uids;
}

function isOriginal({ folder, custody }: Twin): boolean {
  return custody?.folder === folder;
}

/** A ledger names its folder. One that `advance` has not yet noted is told for a copy by who builds its graph. */
export function provenanceOf(
  custody: Custody | undefined,
  twins: readonly Twin[],
  wasNeverBuilt: boolean,
): LedgerProvenance {
  const original = twins.find((twin) =>
    custody?.folder === undefined ? wasNeverBuilt && twin.builds : twin.folder === custody.folder && isOriginal(twin),
  );
  return { twins, copyOf: original?.folder, wasNeverBuilt };
}

/**
 * Beside a bot's branch, the source's ledger stays as it was first written, and so never names its folder. A copy of it
 * would install the workers of that day. This gives the folder that has the same ledger, if the source has moved on.
 */
export function staleTwinOf(graph: ProjectGraph): string | undefined {
  const { source, ledger, provenance } = graph;
  if (!source || !ledger || ledger.custody?.folder !== undefined || isRecorded(graph)) return undefined;
  const ids = ledger.generations.map(({ id }) => id);
  return provenance?.twins.find(({ generationIds }) => isDeepStrictEqual(generationIds, ids))?.folder;
}

/** `adopt` gives a later sequence or the operator's id, and its ledger describes workers that run. */
export function isAsInitWroteIt({ ledger }: ProjectGraph): boolean {
  return ledger?.state.sequence === 1 && ledger.generations.every(({ id, fingerprint }) => fingerprint.startsWith(id));
}

export function copyMessage(graph: ObjectName, folder: string, original: string): string {
  return (
    `${ledgerPathIn(folder, graph)} is a copy of the ledger in ${original}, so it takes no step. ` +
    `Delete it, unless this folder runs the graph on another cluster: then run \`wavegate adopt\` there. ` +
    `If the folder has moved, delete ${original}.`
  );
}

/** The other folder whose ledger describes these very objects. */
function findFolderOfObjects({ provenance }: ProjectGraph, uids: Uids): string | undefined {
  return provenance?.twins.find((twin) => isOriginal(twin) && shareAnObject(twin.custody?.uids, uids))?.folder;
}

/** Two folders that stepped one running graph would undo each other's steps, or drain it. */
export function copyRefusal(graph: ProjectGraph, { folder, uids }: Sighting): Wait | undefined {
  const original = graph.provenance?.copyOf ?? findFolderOfObjects(graph, uids);
  if (original === undefined) return undefined;
  const message = graph.ledger
    ? copyMessage(graph, folder, original)
    : `It runs from ${original}, so ${folder} takes no step for it. Give this one a name or a namespace of its own.`;
  return { kind: 'wait', reason: 'CopiedLedger', message };
}

/** A copy that this folder may have installed on another cluster is all that keeps those workers rendered. */
export function isUnusedCopy(graph: ProjectGraph, uids: Uids = {}): boolean {
  const { copyOf, wasNeverBuilt } = graph.provenance ?? {};
  return !graph.source && copyOf !== undefined && (wasNeverBuilt || findFolderOfObjects(graph, uids) === copyOf);
}

export function isOnOtherCluster({ ledger }: ProjectGraph, uids: Uids): boolean {
  return ledger?.custody?.uids !== undefined && !shareAnObject(ledger.custody.uids, uids);
}

export const OTHER_CLUSTER =
  'Its ledger describes another cluster, and takes no step on this one. Check the context. If the ledger came with a merge from another environment, restore it from Git. If the graph has moved here, run "wavegate adopt".';

/** The custody that notes this sighting. `isLive` vouches for a cluster that is seen for the first time. */
export function custodyAfter(
  { hasSettings }: Project,
  graph: ProjectGraph,
  sighting: Sighting,
  isLive: boolean,
): Custody | undefined {
  const { removal: _earlier, ...noted } = graph.ledger?.custody ?? {};
  const removal = graph.absence?.kind === 'held' ? undefined : graph.absence;
  const isSeen = Object.keys(sighting.uids).length > 0 && (isLive || noted.uids !== undefined);
  const custody = {
    ...noted,
    ...(isSeen && { folder: sighting.folder, uids: sighting.uids, ...(hasSettings && { hasSettings }) }),
    ...(removal && { removal }),
  };
  return Object.keys(custody).length > 0 ? custody : undefined;
}

/** In a rollout, a new workload is noted with the next step. One that was made again would have the policy refuse that step. */
export function isWorthACommit({ ledger }: ProjectGraph, custody: Custody | undefined): boolean {
  const { uids: before = {}, ...rest } = ledger?.custody ?? {};
  const { uids: after = {}, ...newRest } = custody ?? {};
  const isNews = ([object, uid]: [string, string]): boolean =>
    before[object] !== uid && (object in before || ledger?.generations.length === 1);
  return !isDeepStrictEqual(rest, newRest) || Object.entries(after).some(isNews);
}

/** For the step that ends a rollout. What a revert has replaced is not reverted to. */
export function notingReplaced(
  custody: Custody | undefined,
  { ledger }: ProjectGraph,
  after: RolloutState,
): Custody | undefined {
  const [[oldest], [survivor, other]] = [ledger?.generations ?? [], after.generations];
  if (!custody || !oldest || !survivor || other || oldest.id === survivor.id) return custody;
  const { replaced, promoted: _used, ...rest } = custody;
  const isRevert = ledger?.generations.some(({ id, fingerprint }) => id === survivor.id && fingerprint === replaced);
  return isRevert ? rest : { ...rest, replaced: oldest.fingerprint };
}

/** For a step towards `target`. A way back at the new generation's counts would drain good workers. */
export function notingOutgoing(
  custody: Custody | undefined,
  { ledger }: ProjectGraph,
  after: RolloutState,
  target: string | null,
): Custody | undefined {
  const { outgoing: _earlier, ...rest } = custody ?? {};
  const generation = after.generations.length > 1 ? standingGeneration({ state: after })?.id : undefined;
  const replicas = ledger && generation && generation !== target && countsWantedOf(generation, ledger.state, custody);
  const isNeeded = generation && replicas && !isDeepStrictEqual(replicas, after.desired);
  return isNeeded ? { ...rest, outgoing: { generation, replicas } } : unlessEmpty(rest);
}
