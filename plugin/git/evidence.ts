import { posix } from 'node:path';
import { Diagnostics } from '../../generators/base/diagnostics.js';
import { groupBy } from '../../generators/base/records.js';
import { LEDGER_FOLDER } from '../../generators/config/config.js';
import { namespacedName, type ObjectName } from '../../generators/kube/manifest.js';
import { ledgerPathIn, STATE_FILE } from '../../generators/ledger/ledger-files.js';
import { shareAnObject } from '../../generators/ledger/ledger.js';
import { copyMessage, provenanceOf } from '../../generators/policy/custody.js';
import {
  graphsOnlyIn,
  HELD_FOR_CHART,
  needsEvidence,
  weighRemoval,
  type RemovalEvidence,
} from '../../generators/policy/removal.js';
import { hold } from '../../generators/project/absence.js';
import type { Project, ProjectGraph, Twin } from '../../generators/project/project.js';
import { readLedgers } from '../folder/ledger-store.js';
import { chartFoldersIn, mentions, plainDefinersOf } from './definers.js';
import { compareFolders, mayBeSource, mayDefine, type SoundFolder } from './departure.js';
import { readFolderAt, type FolderAt } from './folder-at.js';
import { isShallow, type Repository } from './repository.js';
import { ledgerFolderOf, TreeSnapshot } from './snapshot.js';

/** The files to judge, and the history behind them. */
export interface Standpoint {
  readonly repository: Repository;
  /** A tree that need not be committed yet. */
  tree(): Promise<string>;
  /** The commit that the tree follows. Absent before the first one. */
  readonly tip?: string;
  /** Fetches what a shallow clone lacks. */
  completeHistory?(): Promise<void>;
  /** By path, the text of a folder's files that someone may have forgotten to commit. */
  untrackedIn?(folder: string): Promise<Map<string, string>>;
}

/** Each costs a build of the folder. A graph that went longer ago than this is left to `retire`. */
const MAX_COMMITS_BACK = 20;

function isSound(folder: FolderAt | undefined): folder is SoundFolder {
  return folder?.build !== undefined;
}

function builds(folder: FolderAt | undefined, graph: ObjectName): boolean {
  return folder?.build?.graphs.some((built) => namespacedName(built) === namespacedName(graph)) ?? false;
}

function memoized<Value>(cache: Map<string, Value>, key: string, make: () => Value): Value {
  const value = cache.get(key) ?? make();
  cache.set(key, value);
  return value;
}

/** Asks a repository whose ledgers a folder holds, and why graphs are missing from it. It reads only what it must. */
export class Evidence {
  readonly #opened: TreeSnapshot[] = [];
  readonly #snapshots = new Map<string, Promise<TreeSnapshot>>();
  readonly #folders = new Map<string, Promise<FolderAt | undefined>>();
  #tree?: Promise<string>;
  /** The ledgers' state files, by the name of their folder. */
  #states?: Map<string, string[]>;

  constructor(private readonly standpoint: Standpoint) {}

  /** The project of the folder at `path`, with each graph's provenance and absence. */
  async weigh<Weighed extends Project>(project: Weighed, path: string): Promise<Weighed> {
    const graphs: ProjectGraph[] = [];
    for (const graph of project.graphs)
      graphs.push(await this.#weighGraph(graph, path, project.config.helm !== undefined));
    return { ...project, graphs };
  }

  dispose(): void {
    for (const snapshot of this.#opened) snapshot.dispose();
  }

  async #weighGraph(graph: ProjectGraph, path: string, usesChart: boolean): Promise<ProjectGraph> {
    const { ledger, source } = graph;
    if (ledger?.custody?.folder === path && !needsEvidence(graph)) return graph;
    const twins = await this.#twinsOf(graph, path);
    const absence = usesChart && needsEvidence(graph) ? HELD_FOR_CHART : graph.absence;
    const evidence = needsEvidence(graph) && !usesChart ? await this.#removalEvidence(graph, path, twins) : undefined;
    const provenance = provenanceOf(ledger?.custody, twins, evidence?.departure === 'never');
    if (source) return { ...graph, provenance };
    const { copyOf } = provenance;
    const asCopy = copyOf && hold('this ledger belongs to another folder', copyMessage(graph, path, copyOf));
    return { ...graph, provenance, absence: asCopy || (evidence ? weighRemoval(graph, evidence) : absence) };
  }

  /** A ledger with nothing beside it was left behind by a move, and is nobody's twin. */
  async #twinsOf(graph: ObjectName, path: string): Promise<Twin[]> {
    const snapshot = await this.#snapshot();
    this.#states ??= groupBy(
      [...snapshot.files.keys()].filter((file) => file.endsWith(`/${STATE_FILE}`)),
      (file) => file.split('/').slice(-3, -1).join('/'),
    );
    const twins: Twin[] = [];
    for (const file of this.#states.get(ledgerPathIn('.', graph)) ?? []) {
      const folder = posix.dirname(posix.dirname(posix.dirname(file)));
      if (folder === path) continue;
      const found = await this.#folder(folder);
      if (isSound(found) && !found.build.hasConfig && !builds(found, graph)) continue;
      const root = snapshot.dir;
      const ledgers = readLedgers(posix.join(root, ledgerFolderOf(folder)), { root }, new Diagnostics());
      const { custody, generations = [] } =
        ledgers.find((each) => namespacedName(each) === namespacedName(graph)) ?? {};
      twins.push({ folder, custody, generationIds: generations.map(({ id }) => id), builds: builds(found, graph) });
    }
    return twins;
  }

  async #removalEvidence(
    graph: ProjectGraph,
    path: string,
    twins: readonly Twin[],
  ): Promise<RemovalEvidence | undefined> {
    const now = await this.#folder(path);
    if (!isSound(now)) return undefined;
    const found = await this.#findDeparture(graph, path, now);
    const [before, after = now] = typeof found === 'string' ? [] : found;
    const untracked = (await this.standpoint.untrackedIn?.(path)) ?? [];
    const elsewhere = [...untracked].flatMap(([file, text]) =>
      mayBeSource(file) && mayDefine(file, text, graph) ? `${file}, which is not committed,` : [],
    );
    for (const snapshot of new Set([now.snapshot, after.snapshot])) {
      for (const [file, readers] of await this.#definersOf(graph, snapshot)) {
        const folders = before?.files.has(file) ? readers.filter((folder) => folder === path) : readers;
        if (!(await this.#buildNamesake(folders, snapshot, graph, twins))) elsewhere.push(file);
      }
    }
    if (typeof found === 'string') return { departure: found, elsewhere, lenders: [] };
    const hasMoved = after.snapshot.changedIn(now.snapshot).some(mayBeSource);
    return {
      departure: await compareFolders(...found, 'one'),
      since: hasMoved ? await compareFolders(found[0], now, 'many') : undefined,
      elsewhere,
      lenders: await this.#lendersTo(found[0], now),
    };
  }

  /** A chart's template does not spell out its graph's name, so a folder that uses one is asked what it builds. */
  async #definersOf(graph: ObjectName, snapshot: TreeSnapshot): Promise<Map<string, string[]>> {
    const definers = await plainDefinersOf(graph, snapshot);
    for (const path of await chartFoldersIn(snapshot)) {
      if (builds(await this.#folder(path, snapshot.tree), graph) || (await mentions(snapshot, path, graph)))
        definers.set(`the chart of ${path}`, [path]);
    }
    return definers;
  }

  /** The folders that already built a graph which this one has gained since. */
  async #lendersTo(before: SoundFolder, now: SoundFolder): Promise<string[]> {
    const lenders: string[] = [];
    for (const gained of graphsOnlyIn(now.build, before.build)) {
      for (const path of [...(await this.#definersOf(gained, before.snapshot)).values()].flat())
        if (builds(await this.#folder(path, before.snapshot.tree), gained)) lenders.push(path);
    }
    return lenders;
  }

  /** Whether one of these folders builds a graph of that name for another namespace or cluster, or with a prefix or suffix. */
  async #buildNamesake(
    folders: readonly string[],
    { tree }: TreeSnapshot,
    graph: ProjectGraph,
    twins: readonly Twin[],
  ): Promise<boolean> {
    const ownUids = graph.ledger?.custody?.uids;
    for (const path of folders) {
      const folder = await this.#folder(path, tree);
      const uids = twins.find((twin) => twin.folder === path)?.custody?.uids;
      const isOnOtherCluster = ownUids !== undefined && uids !== undefined && !shareAnObject(ownUids, uids);
      if (
        builds(folder, graph) ? isOnOtherCluster : folder?.build?.graphs.some(({ name }) => name.includes(graph.name))
      )
        return true;
    }
    return false;
  }

  /** The folder just before the commit that dropped the graph, and as it was first sound after that. */
  async #findDeparture(
    graph: ObjectName,
    path: string,
    now: SoundFolder,
  ): Promise<[SoundFolder, SoundFolder] | 'never' | 'unknown'> {
    const { tip, completeHistory } = this.standpoint;
    const { git } = this.standpoint.repository;
    if (!tip) return 'never';
    await completeHistory?.();
    const inputs = [...now.snapshot.inputsOf(path)].map((input) => `:(literal)${input}`);
    const walk = ['rev-list', '--first-parent', `--max-count=${MAX_COMMITS_BACK}`, tip];
    const commits = (await git(...walk, '--', ...inputs, `:(exclude,glob)**/${LEDGER_FOLDER}/**`))
      .split('\n')
      .filter(Boolean);
    let after = now;
    let later: FolderAt | undefined = now;
    for (const commit of [undefined, ...commits]) {
      const parent = commit ? (await git('rev-list', '--parents', '--max-count=1', commit)).split(' ')[1] : tip;
      if (!parent) return (await isShallow(git)) ? 'unknown' : 'never';
      const before = await this.#folder(path, parent);
      if (commit && isSound(later)) after = { ...later, snapshot: await this.#snapshot(commit) };
      if (isSound(before) && builds(before, graph)) return [before, after];
      if (!before) return 'never';
      later = before;
    }
    return 'unknown';
  }

  async #snapshot(revision?: string): Promise<TreeSnapshot> {
    const tree = revision ?? (await (this.#tree ??= this.standpoint.tree()));
    return memoized(this.#snapshots, tree, async () => {
      const snapshot = new TreeSnapshot(this.standpoint.repository, tree);
      this.#opened.push(snapshot);
      await snapshot.open();
      return snapshot;
    });
  }

  async #folder(path: string, revision?: string): Promise<FolderAt | undefined> {
    const snapshot = await this.#snapshot(revision);
    return memoized(this.#folders, `${snapshot.tree}:${path}`, () => readFolderAt(snapshot, path));
  }
}

export async function withEvidence<Result>(
  standpoint: Standpoint,
  work: (evidence: Evidence) => Promise<Result>,
): Promise<Result> {
  const evidence = new Evidence(standpoint);
  return work(evidence).finally(() => evidence.dispose());
}
