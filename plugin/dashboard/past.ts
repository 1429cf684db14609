import { posix } from 'node:path';
import { LEDGER_FOLDER } from '../../generators/config/config.js';
import type { GraphHistory, PastRollout } from '../../generators/history/fold.js';
import { stepsIn, SUBJECT_PREFIX, type Commit, type RecordedStep } from '../../generators/history/step-format.js';
import { namespacedName } from '../../generators/kube/manifest.js';
import { BranchProjects } from '../controller/branch-projects.js';
import type { ProjectSource } from '../controller/holdings.js';
import type { Git } from '../git/git.js';
import { readCommits, readHistory } from '../git/read-history.js';
import { openRepository, resolveCommit } from '../git/repository.js';
import { messageOf } from '../system/terminal.js';
import type { Located } from './board.js';

/** What Git tells of one graph. */
export interface Past extends Partial<Pick<GraphHistory, 'rollouts' | 'events' | 'scales'>> {
  /** Those of its newest rollout. */
  readonly steps?: readonly RecordedStep[];
  /** By id, the commits that asked for its rollouts. */
  readonly edits?: ReadonlyMap<string, Commit>;
  /** Of its folder, by a person. It stands in until a step names the commit that it follows. */
  readonly lastEdit?: Commit;
  readonly failure?: string;
}

interface Place {
  readonly git: Git;
  readonly folder: string;
  readonly tip: string;
  readonly sourceTip: string;
}

const MOST_REMEMBERED = 50;

async function placeOf(source: ProjectSource, { project }: Located): Promise<Place> {
  if (source instanceof BranchProjects) {
    const { repository, tips, sourceTip } = source.workspace;
    return { git: repository.git, folder: project.path, tip: tips.at(-1) ?? sourceTip, sourceTip };
  }
  const { git, prefix } = await openRepository(project.source.folder);
  const tip = await resolveCommit(git, 'HEAD');
  return { git, folder: prefix, tip, sourceTip: tip };
}

function stepsOf(rollout: PastRollout | undefined, own: readonly RecordedStep[]): RecordedStep[] {
  const { startedAt = Infinity, endedAt = Infinity, commits = 0 } = rollout ?? {};
  return own.filter(({ commit }) => commit.at >= startedAt && commit.at <= endedAt).slice(-commits);
}

async function readPast({ git, folder, tip, sourceTip }: Place, name: string): Promise<Past> {
  const pathspecs = [`:(literal)${folder}`, `:(exclude,literal)${posix.join(folder, LEDGER_FOLDER)}`];
  const [{ graphs, commits }, lastEdit] = await Promise.all([
    readHistory(git, tip, { path: folder }),
    git('rev-list', '-1', '--invert-grep', `--grep=^${SUBJECT_PREFIX}`, sourceTip, '--', ...pathspecs),
  ]);
  const history = graphs.find(({ graph }) => graph === name);
  const newest = history?.rollouts.at(-1);
  const own = [...commits.values()]
    .filter(({ at }) => at >= (newest?.startedAt ?? Infinity))
    .flatMap(stepsIn)
    .filter((step) => step.folder === folder && step.graph === name);
  const named = new Set(
    history?.rollouts.flatMap((each) => [each, ...each.events]).map(({ sourceEdit }) => sourceEdit),
  );
  return {
    ...history,
    steps: stepsOf(newest, own),
    edits: new Map([...commits].filter(([id]) => named.has(id))),
    lastEdit: lastEdit ? (await readCommits(git, '-1', lastEdit))[0] : undefined,
  };
}

/** Reads a graph's past once for each commit, and only when its page is open. */
export function pastReader(source: ProjectSource): (located: Located) => Promise<Past> {
  const remembered = new Map<string, Promise<Past>>();
  return async (located) => {
    try {
      const [place, name] = [await placeOf(source, located), namespacedName(located.graph)];
      const key = JSON.stringify([place.tip, place.sourceTip, place.folder, name]);
      if (remembered.size >= MOST_REMEMBERED) remembered.clear();
      const past = remembered.get(key) ?? readPast(place, name);
      remembered.set(key, past);
      return await past;
    } catch (error) {
      remembered.clear();
      return { failure: messageOf(error) };
    }
  };
}
