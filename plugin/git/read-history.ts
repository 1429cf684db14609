import * as z from 'zod';
import { InputError } from '../../generators/base/diagnostics.js';
import { isAtOrBelow } from '../../generators/config/fleet-config.js';
import { REMOVAL, whatChanges } from '../../generators/history/course.js';
import { foldHistory, type GraphHistory } from '../../generators/history/fold.js';
import { generationIn, releasedSteps } from '../../generators/history/released-steps.js';
import {
  paragraphsOf,
  parseParagraph,
  stepsIn,
  type Commit,
  type RecordedStep,
} from '../../generators/history/step-format.js';
import { logWithFiles } from './changed-files.js';
import { entriesOf, type Git } from './git.js';

export interface HistoryQuery {
  /** A folder, from the top of the repository. */
  readonly path: string;
  readonly recursive?: boolean;
  /** Each as name or namespace/name. */
  readonly graphs?: readonly string[];
  /** In epoch milliseconds. */
  readonly since?: number;
}

export interface History {
  readonly graphs: readonly GraphHistory[];
  /** By id. It has each `sourceEdit`, unless a rewrite or a shallow clone has taken that commit. */
  readonly commits: ReadonlyMap<string, Commit>;
}

const IDS_AT_ONCE = 2000;
const COMMIT_FIELDS = /^(\w+) (\d*) ([^\n]*)\n/;
const GenerationFile = z.object({ generation: z.object({ id: z.string(), source: z.unknown() }) });

async function inBatches<Item>(ids: Iterable<string>, read: (ids: string[]) => Promise<Item[]>): Promise<Item[]> {
  const [rest, batches] = [[...new Set(ids)], [] as Item[][]];
  while (rest.length > 0) batches.push(await read(rest.splice(0, IDS_AT_ONCE)));
  return batches.flat();
}

export async function readCommits(git: Git, ...args: string[]): Promise<Commit[]> {
  const flags = ['-z', '--no-show-signature', '--encoding=UTF-8', '--format=%H %ct %aN%n%B'];
  return entriesOf(await git('log', ...flags, ...args, '--')).map((entry) => {
    const fields = COMMIT_FIELDS.exec(entry) ?? [''];
    const message = entry.slice(fields[0].length);
    return { id: fields[1] ?? '', at: Number(fields[2]) * 1000, author: fields[3] ?? '', message };
  });
}

/** A file that cannot be read only costs its rollout the name of what changed. */
function sourceIn(json: string): [string, unknown][] {
  try {
    const { id, source } = GenerationFile.parse(JSON.parse(json)).generation;
    return [[id, source]];
  } catch {
    return [];
  }
}

/** Only these need Git to compare trees, which costs several times as much as reading messages. */
async function readReleasedSteps(
  git: Git,
  released: readonly string[],
  commits: ReadonlyMap<string, Commit>,
  path: string,
): Promise<RecordedStep[]> {
  const newest = released.at(-1);
  if (!newest) return [];
  // In this order a person's commit comes when it was merged, however long before that it was made.
  const flags = ['--topo-order', '--full-history', '--diff-merges=first-parent'];
  const log = (await logWithFiles(git, ...flags, newest, '--', `:(literal)${path}`)).reverse();
  const blobs = log.flatMap(({ files }) => files.flatMap((file) => (generationIn(file.path) && file.blob) || []));
  const sources = new Map(
    await inBatches(blobs, async (ids) => (await git('show', ...ids)).split(/^(?=\{)/m).flatMap(sourceIn)),
  );
  const changeOf = ({ asked, before }: RecordedStep): string | undefined => {
    if (asked === null) return REMOVAL;
    const [old, wanted] = [before.find((id) => id !== asked), asked].map((id) => id && sources.get(id));
    return old && wanted ? whatChanges(old, wanted) : undefined;
  };
  return releasedSteps(log, commits, new Set(released)).map((step) => ({ ...step, change: changeOf(step) }));
}

/** Oldest first. */
async function readSteps(git: Git, commits: ReadonlyMap<string, Commit>, path: string): Promise<RecordedStep[]> {
  const steps: RecordedStep[] = [];
  const released: string[] = [];
  for (const commit of commits.values()) {
    const own = stepsIn(commit);
    for (const step of own) steps.push(step);
    if (own.length === 0 && parseParagraph(paragraphsOf(commit)[0] ?? '').action) released.push(commit.id);
  }
  const older = await readReleasedSteps(git, released, commits, path);
  if (older.length === 0) return steps;
  const places = new Map([...commits.values()].map((commit, place) => [commit, place]));
  return [...older, ...steps].sort((left, right) => (places.get(left.commit) ?? 0) - (places.get(right.commit) ?? 0));
}

function isNamed(graph: string, name: string): boolean {
  return graph === name || graph.endsWith(`/${name}`);
}

/** A graph that has taken no step yet has a ledger all the same. */
async function checkNames(git: Git, tip: string, query: HistoryQuery, steps: readonly RecordedStep[]): Promise<void> {
  const unseen = query.graphs?.filter((name) => !steps.some(({ graph }) => isNamed(graph, name))) ?? [];
  if (unseen.length === 0) return;
  const folders = await git('--literal-pathspecs', 'ls-tree', '-r', '-d', '-z', '--name-only', tip, '--', query.path);
  const recorded = entriesOf(folders).flatMap(
    (path) => /\.wavegate\/([^/]+)$/.exec(path)?.[1]?.replace('.', '/') ?? [],
  );
  const unknown = unseen.find((name) => !recorded.some((graph) => isNamed(graph, name)));
  if (unknown !== undefined) throw new InputError(`--graph ${unknown}: no such graph in ${query.path}, now or before`);
}

/** The rollouts that the history of a commit tells of. `git` works at the top of the repository. */
export async function readHistory(git: Git, tip: string, query: HistoryQuery): Promise<History> {
  const { path, recursive, graphs: names, since } = query;
  const commits = new Map<string, Commit>();
  for (const commit of (await readCommits(git, '--date-order', tip)).reverse()) commits.set(commit.id, commit);
  const steps = (await readSteps(git, commits, path)).filter(
    ({ folder, graph }) =>
      (recursive ? isAtOrBelow(folder, path) : folder === path) &&
      (names?.some((name) => isNamed(graph, name)) ?? true),
  );
  await checkNames(git, tip, query, steps);
  const graphs = foldHistory(steps, since);
  const named = graphs.flatMap(({ rollouts }) => rollouts.flatMap((rollout) => [rollout, ...rollout.events]));
  // Wavegate's own branch does not descend from the source's later commits.
  const elsewhere = named.flatMap(({ sourceEdit }) => (sourceEdit && !commits.has(sourceEdit) ? sourceEdit : []));
  for (const commit of await inBatches(elsewhere, (ids) =>
    readCommits(git, '--no-walk', '--ignore-missing', ...ids, tip),
  ))
    commits.set(commit.id, commit);
  return { graphs, commits };
}
