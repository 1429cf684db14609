import { posix } from 'node:path';
import { setImmediate as yieldToRequests } from 'node:timers/promises';
import { Diagnostics } from '../../generators/base/diagnostics.js';
import { shortHash } from '../../generators/base/digest.js';
import type { Config } from '../../generators/config/config.js';
import { groupOf, isAtOrBelow, type Group } from '../../generators/config/fleet-config.js';
import { desiredGenerationId, isRecorded, isRejected } from '../../generators/project/desired-generation.js';
import type { ProjectGraph } from '../../generators/project/project.js';
import { rollerOf } from '../../generators/project/roller.js';
import { isAtRest, resolveGoal } from '../../generators/project/rollout.js';
import { findWavegateFolders } from '../folder/find-folders.js';
import { loadProject } from '../folder/load-project.js';
import { readFleet } from '../folder/read-fleet.js';

/** In order of precedence for a folder with several graphs: the first is the most worth a look. */
const PHASES = ['paused', 'unrecorded', 'pending', 'surge', 'drain', 'cleanup', 'settle', 'operator'] as const;
type Phase = (typeof PHASES)[number];

/** What a folder without graphs has for a generation and a phase. Unlike "", it is a visible label value. */
const NONE = 'none';
const LONGEST_NAME = 63;

interface GraphElement {
  readonly name: string;
  readonly namespace: string;
  readonly generation: string;
  readonly phase: Phase;
}

/** The template parameters of one Application. */
export interface FolderElement {
  readonly path: string;
  readonly name: string;
  readonly namespace: string;
  readonly generation: string;
  readonly phase: Phase | typeof NONE;
  readonly graphs: readonly GraphElement[];
  /** Absent rather than empty, so that a template fails, and does not send the folder to another cluster. */
  readonly group?: string;
  readonly context?: string;
}

/** It depends on the path alone: Argo CD deletes an Application whose name changes. */
export function applicationNameForPath(path: string): string {
  const name = path
    .toLowerCase()
    .match(/[a-z0-9]+/g)
    ?.join('-');
  if (name === undefined) return path === '.' ? 'root' : shortHash(path);
  const suffix = `-${shortHash(path)}`;
  return name.length <= LONGEST_NAME ? name : name.slice(0, LONGEST_NAME - suffix.length) + suffix;
}

function phaseOf(graph: ProjectGraph, config: Config): Phase {
  if (rollerOf(graph).delegate) return 'operator';
  if (!graph.ledger) return 'unrecorded';
  if (graph.ledger.state.paused) return 'paused';
  if (graph.source && !isRecorded(graph) && !isRejected(graph)) return 'pending';
  const { state } = graph.ledger;
  // A rescale ends with its surge or its drain.
  return isAtRest({ state, goal: resolveGoal(graph, config) }) ? 'settle' : state.phase;
}

function elementOf(top: string, path: string, group: Group | undefined): FolderElement {
  const project = loadProject(posix.join('.', path, '/'), { root: top, cwd: top });
  const graphs = project.graphs.map((graph) => ({
    name: graph.name,
    namespace: graph.namespace,
    generation: desiredGenerationId(graph) ?? NONE,
    phase: phaseOf(graph, project.config),
  }));
  const ids = graphs.map(({ generation }) => generation);
  return {
    path,
    name: applicationNameForPath(path),
    namespace: project.config.namespace,
    generation: ids.length > 1 ? shortHash(ids.join()) : (ids[0] ?? NONE),
    phase: PHASES.find((phase) => graphs.some((graph) => graph.phase === phase)) ?? NONE,
    graphs,
    ...(group && { group: group.name }),
    ...(group?.context && { context: group.context }),
  };
}

/** An element for every Wavegate folder at or below `under`, or an InputError with the faults of them all. */
export async function listElements(top: string, under: string, fleetFile?: string): Promise<FolderElement[]> {
  const paths = findWavegateFolders(top).filter((path) => isAtOrBelow(path, under));
  const fleet = paths.length > 0 ? readFleet(top, under, fleetFile) : undefined;
  // No older version stands in for a broken fleet file: a wrong group or context moves or deletes an Application.
  const diagnostics = new Diagnostics(fleet?.faults);
  const byName = new Map<string, FolderElement>();
  for (const path of paths) {
    await yieldToRequests();
    const element = diagnostics.attempt(() => elementOf(top, path, groupOf(fleet, path)));
    if (!element) continue;
    const rival = byName.get(element.name);
    if (rival)
      diagnostics.error({
        message: `${rival.path} and ${path} would both be named ${element.name}: rename the newer folder`,
      });
    byName.set(element.name, element);
  }
  diagnostics.throwErrors();
  return [...byName.values()];
}
