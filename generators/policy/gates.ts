import { formatDiagnostic } from '../base/diagnostics.js';
import type { Fleet, Group } from '../config/fleet-config.js';
import { opensAt } from '../config/window.js';
import { imageTagsOf } from '../graph/image-tags.js';
import { namespacedName, type ObjectName } from '../kube/manifest.js';
import { someOf } from '../nodes/node.js';
import type { Wait } from '../planner/decision.js';
import { isRecorded, isRejected } from '../project/desired-generation.js';
import type { FolderProject, ProjectGraph } from '../project/project.js';
import { rollerOf } from '../project/roller.js';

// What holds the start of a rollout: a broken fleet file, `after` and `window`.

/** How a graph was last seen on its cluster. */
export interface Health {
  readonly sequence: number;
  readonly problem?: string;
}

/** A folder of a group that does not load. Its ledgers' workers still run. */
export interface UnloadedFolder {
  readonly path: string;
  readonly group: Group;
  readonly gpus: number;
}

/** A fleet, on all its clusters. */
export interface FleetView extends Pick<Fleet, 'faults'> {
  readonly projects: readonly FolderProject[];
  readonly unloaded: readonly UnloadedFolder[];
  /** By `healthKey`. It lacks the graphs of a cluster that cannot be read. Without it, only Git is judged. */
  readonly health?: ReadonlyMap<string, Health>;
}

export interface Hindrance extends Wait {
  /** The graphs that it waits for. */
  readonly waitsFor?: readonly string[];
}

export const MAX_GRAPHS_NAMED = 3;

export function healthKey({ path }: FolderProject, graph: ObjectName): string {
  return `${path} ${namespacedName(graph)}`;
}

/** Whether the source asks for workers that no step has begun on, other than those that the last rollout replaced. */
export function awaitsStart(graph: ProjectGraph): boolean {
  const { source, ledger } = graph;
  if (!source || !ledger?.generations.length || rollerOf(graph).delegate) return false;
  return !isRecorded(graph) && !isRejected(graph) && ledger.custody?.replaced !== source.fingerprint;
}

function whyUnfinished(project: FolderProject, graph: ProjectGraph, { health }: FleetView): string | undefined {
  const { source, ledger, absence } = graph;
  if (!source) return absence?.kind === 'held' ? 'is missing from its source' : undefined;
  if (isRejected(graph)) return 'has failed';
  if (!ledger || !isRecorded(graph)) return 'has yet to start';
  if (ledger.generations.length > 1) return 'is rolling';
  const seen = health?.get(healthKey(project, graph));
  return health && seen?.sequence !== ledger.state.sequence ? 'cannot be seen on its cluster' : seen?.problem;
}

/** Each graph or folder that keeps the groups after `name` waiting, and why. */
export function unfinishedIn(name: string, fleet: FleetView): [string, string][] {
  const graphs = fleet.projects.flatMap((project) =>
    (project.group?.name === name ? project.graphs : []).flatMap((graph): [string, string][] => {
      const why = whyUnfinished(project, graph, fleet);
      return why ? [[`${namespacedName(graph)} of ${name}`, why]] : [];
    }),
  );
  const folders = fleet.unloaded.filter(({ group }) => group.name === name);
  return [...folders.map(({ path }): [string, string] => [path, 'has an error']), ...graphs];
}

/** Whether workers of these image tags have failed in a group that this one comes after. */
export function wasRejectedEarlier(
  { source }: ProjectGraph,
  group: Group | undefined,
  { projects }: FleetView,
): boolean {
  const tags = imageTagsOf(source?.workerSource);
  return projects
    .filter((project) => project.group && group?.after.includes(project.group.name))
    .some(({ graphs }) =>
      graphs.some((graph) => isRejected(graph) && imageTagsOf(graph.source?.workerSource) === tags),
    );
}

const WAY_PAST = 'To start it now, run "wavegate promote".';

/** For a graph that awaits its start. `unfinished` is `unfinishedIn`, which a caller may remember. */
export function gateOf(
  { source, ledger }: ProjectGraph,
  group: Group | undefined,
  { faults: [fault] }: FleetView,
  now: number,
  unfinished: (group: string) => readonly [string, string][],
): Hindrance | undefined {
  if (fault) {
    const message = `No rollout starts until the fleet file is mended: ${formatDiagnostic(fault)}.`;
    return { kind: 'wait', reason: 'FleetBroken', message };
  }
  const promoted = ledger?.custody?.promoted;
  const past = promoted?.fingerprint === source?.fingerprint ? (promoted?.past ?? []) : [];
  const blockers = past.includes('WaitingForGroup') ? [] : (group?.after.flatMap(unfinished) ?? []);
  if (blockers.length > 0) {
    const reasons = someOf(
      blockers.map((words) => words.join(' ')),
      MAX_GRAPHS_NAMED,
    );
    const message = `It starts after ${group?.after.join(' and ')}, but ${reasons}. ${WAY_PAST}`;
    return {
      kind: 'wait',
      reason: 'WaitingForGroup',
      message,
      waitsFor: blockers.slice(0, MAX_GRAPHS_NAMED).map(([name]) => name),
    };
  }
  const retryAt = group?.window && !past.includes('OutsideWindow') ? opensAt(group.window, now) : 0;
  if (retryAt <= now) return undefined;
  const when = retryAt < Infinity ? `at ${new Date(retryAt).toISOString()}` : 'never again';
  const message = `It starts in the window of ${group?.name}, which opens ${when}. ${WAY_PAST}`;
  return { kind: 'wait', reason: 'OutsideWindow', message, retryAt };
}

/** With `frontend: first`, a commit that changes both would change the whole request path at once. */
export function gateWarnings({ path, group, config, graphs }: FolderProject): string[] {
  const gates = [group?.after.length && 'after', group?.window && 'window'].filter(Boolean);
  if (gates.length === 0 || graphs.length === 0 || config.rollout?.frontend === 'last') return [];
  return [
    `${path}: its frontends do not wait for the ${gates.join(' and ')} of group ${group?.name}: set rollout.frontend to last`,
  ];
}

/** For a plan, which has no clock and no cluster. */
export function gateNotes(graph: ProjectGraph, group: Group | undefined): string[] {
  const { after = [], window } = (awaitsStart(graph) && group) || {};
  return [
    ...(after.length > 0 ? [`It starts once the rollouts of ${after.join(' and ')} have ended.`] : []),
    ...(window ? [`It starts only within ${window.seconds} s of "${window.cron}", ${window.timeZone} time.`] : []),
  ];
}
