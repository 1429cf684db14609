import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { sum } from '../../generators/base/arithmetic.js';
import { Diagnostics, InputError, type Diagnostic } from '../../generators/base/diagnostics.js';
import { compareText, groupBy } from '../../generators/base/records.js';
import { LEDGER_FOLDER } from '../../generators/config/config.js';
import { FLEET_FILE, groupOf, relatedGroups, type Fleet } from '../../generators/config/fleet-config.js';
import { namespacedName, type ObjectName } from '../../generators/kube/manifest.js';
import { recordedGpus } from '../../generators/policy/claims.js';
import { gateWarnings, type UnloadedFolder } from '../../generators/policy/gates.js';
import { uncountedGpuWarnings } from '../../generators/policy/uncounted-gpus.js';
import { shapesOf } from '../../generators/project/rollout.js';
import type { Contexts } from '../cluster/contexts.js';
import { findWavegateFolders } from '../folder/find-folders.js';
import { graphsWithLedgers, readLedgers } from '../folder/ledger-store.js';
import type { LoadedProject } from '../folder/load-project.js';
import { GitFailure } from '../git/git.js';
import type { StepClock } from './step-clock.js';

/** The folders that a command was given, and those that their pools and their `after` make it read too. */
export interface Holdings {
  readonly projects: readonly LoadedProject[];
  /** The paths of the projects that it was given. */
  readonly steppedPaths: ReadonlySet<string>;
  /** Of those folders. One that is broken does not stop the others. */
  readonly errors: readonly InputError[];
  readonly fleet?: Fleet;
  readonly unloaded: readonly UnloadedFolder[];
  /** Whether the folders that it was given are on more than one cluster. */
  readonly spansClusters?: boolean;
}

/** The files as they are, or a branch. */
export interface ProjectSource {
  readonly holdings: Holdings;
  /** Reads it again. It may leave that out if it has begun to since `notBefore`, in epoch milliseconds. */
  sync(notBefore?: number): Promise<void>;
  newClock(): StepClock;
  /** Whether the last sync ended at this commit. */
  knows?(revision: string): boolean;
  /** The branch that holds the ledger, if it is not the source's. */
  readonly botBranch?: string;
  close(): void;
}

/** Paths are relative to `top`. */
export interface FolderScope {
  readonly top: string;
  readonly path: string;
  readonly recursive?: boolean;
  readonly fleet?: Fleet;
  /** Without them, clusters are told apart by their contexts' names. */
  readonly contexts?: Contexts;
  load(path: string, isStepped: boolean, spansClusters: boolean): Promise<LoadedProject>;
}

function foldersUnder(top: string, path: string): string[] {
  return findWavegateFolders(join(top, path)).map((folder) => posix.join(path, folder));
}

function relatedFolders({ top, fleet }: FolderScope, stepped: readonly string[]): string[] {
  const own = new Set(stepped.flatMap((path) => groupOf(fleet, path) ?? []));
  const names = relatedGroups(own);
  const groups = fleet?.groups.filter(({ name }) => names.has(name)) ?? [];
  return groups.flatMap(({ path }) => (existsSync(join(top, path, '/')) ? foldersUnder(top, path) : []));
}

/** Equal for the folders of one cluster. */
type ClusterOf = (path: string) => string | undefined;

async function identifyClusters({ fleet, contexts }: FolderScope): Promise<ClusterOf> {
  const named = new Set(fleet?.groups.flatMap(({ context }) => context ?? []));
  const identities = new Map<string | undefined, string>();
  if (contexts && named.size > 0)
    for (const context of [undefined, ...named]) identities.set(context, await contexts.identify(context));
  return (path) => {
    const context = groupOf(fleet, path)?.context;
    return identities.get(context) ?? context;
  };
}

/** The folders that the fleet file puts on the cluster of a stepped one, with a ledger of the same graph. */
function rivalFolders({ top, fleet }: FolderScope, stepped: ReadonlySet<string>, clusterOf: ClusterOf): string[] {
  const claimsOf = (path: string): string[] =>
    graphsWithLedgers(join(top, path, LEDGER_FOLDER)).map((graph) => `${namespacedName(graph)} ${clusterOf(path)}`);
  const clusters = new Set([...stepped].map(clusterOf));
  const others = (fleet?.groups ?? [])
    .filter(({ context, path }) => context && clusters.has(clusterOf(path)) && existsSync(join(top, path, '/')))
    .flatMap(({ path }) => foldersUnder(top, path))
    .filter((path) => !stepped.has(path));
  const claims = new Set(others.length > 0 ? [...stepped].flatMap(claimsOf) : []);
  return others.filter((path) => claimsOf(path).some((claim) => claims.has(claim)));
}

function gpusInLedgers(top: string, path: string): number {
  const diagnostics = new Diagnostics();
  const ledgers = diagnostics.attempt(() => readLedgers(join(top, path, LEDGER_FOLDER), { root: top }, diagnostics));
  return sum(ledgers ?? [], ({ state, generations }) => recordedGpus(state, shapesOf(generations)));
}

/** Two folders with one graph are for two clusters, and a step on the other cluster's evidence would be unsafe. */
function contests(
  graphsByPath: ReadonlyMap<string, readonly ObjectName[]>,
  clusterOf: ClusterOf,
): { paths: string[]; error: InputError }[] {
  const claims = [...graphsByPath].flatMap(([path, graphs]) =>
    graphs.map((graph) => ({ path, graph: namespacedName(graph) })),
  );
  const byGraph = groupBy(claims, ({ path, graph }) => `${graph} ${clusterOf(path)}`);
  return [...byGraph.values()].flatMap((claimants) => {
    const paths = claimants.map(({ path }) => path);
    const message = `${paths.join(' and ')} both hold graph ${claimants[0]?.graph}: give the path of one cluster's folders, or give each the context of its own cluster in ${FLEET_FILE}`;
    return paths.length > 1 ? { paths, error: new InputError(message) } : [];
  });
}

export async function gatherHoldings(scope: FolderScope): Promise<Holdings> {
  const { top, fleet } = scope;
  const stepped = new Set(scope.recursive ? foldersUnder(top, scope.path) : [scope.path]);
  if (stepped.size === 0)
    throw new InputError(`there is no Wavegate folder under ${scope.path}: run \`wavegate init\` in one`);
  const clusterOf = await identifyClusters(scope);
  const spansClusters = new Set([...stepped].map(clusterOf)).size > 1;
  const others = [...relatedFolders(scope, [...stepped]), ...rivalFolders(scope, stepped, clusterOf)];
  const paths = [...new Set([...stepped, ...others])].sort(compareText);
  const [loaded, graphsByPath] = [new Map<string, LoadedProject>(), new Map<string, readonly ObjectName[]>()];
  const errors: InputError[] = [];
  for (const path of paths) {
    try {
      const project = await scope.load(path, stepped.has(path), spansClusters);
      loaded.set(path, { ...project, group: groupOf(fleet, path) });
      graphsByPath.set(
        path,
        project.graphs.filter(({ source, provenance }) => source ?? !provenance?.copyOf),
      );
    } catch (error) {
      if (!(error instanceof InputError) || error instanceof GitFailure) throw error;
      if (stepped.has(path)) errors.push(error);
      // A folder that does not load still claims the graphs of its ledgers.
      graphsByPath.set(path, graphsWithLedgers(join(top, path, LEDGER_FOLDER)));
    }
  }
  for (const contest of contests(graphsByPath, clusterOf)) {
    if (contest.paths.some((path) => stepped.has(path))) errors.push(contest.error);
    for (const path of contest.paths) loaded.delete(path);
  }
  const unloaded = paths.flatMap((path) => {
    const group = loaded.has(path) ? undefined : groupOf(fleet, path);
    return group ? { path, group, gpus: gpusInLedgers(top, path) } : [];
  });
  const steppedPaths = new Set([...stepped].flatMap((path) => loaded.get(path)?.path ?? []));
  return { projects: [...loaded.values()], steppedPaths, errors, fleet, unloaded, spansClusters };
}

export function steppedProjects({ projects, steppedPaths }: Holdings): LoadedProject[] {
  return projects.filter(({ path }) => steppedPaths.has(path));
}

/** Each folder's warnings, and those of its group. */
export function warningsOf(holdings: Holdings): Diagnostic[] {
  return steppedProjects(holdings).flatMap((project) => [
    ...project.warnings,
    ...[...gateWarnings(project), ...uncountedGpuWarnings(project)].map((message) => ({ message })),
  ]);
}
