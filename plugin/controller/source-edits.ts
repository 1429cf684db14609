import { existsSync } from 'node:fs';
import { join, posix, relative } from 'node:path';
import { Diagnostics } from '../../generators/base/diagnostics.js';
import { isAtOrBelow } from '../../generators/config/fleet-config.js';
import { isLedgerFile, type CommitFiles } from '../../generators/history/released-steps.js';
import { SUBJECT_PREFIX } from '../../generators/history/step-format.js';
import type { Entry } from '../../generators/history/step-message.js';
import { namespacedName } from '../../generators/kube/manifest.js';
import { KUSTOMIZATION_FILES } from '../folder/kustomization.js';
import { checkKustomizeInputs } from '../folder/kustomize-inputs.js';
import type { LoadedProject } from '../folder/load-project.js';
import { logWithFiles } from '../git/changed-files.js';
import type { Workspace } from '../git/workspace.js';

const MOST_COMMITS_SEARCHED = 200;
const MOST_TAGS_SEARCHED = 5;

/** By folder and graph. It spares all but the first step of a rollout a search. */
const found = new WeakMap<Workspace, Map<string, { asked: string | null; commit?: string }>>();

/** The folder, and the Kustomize bases, chart and values that it takes from elsewhere. */
function inputsOf({ dir }: Workspace, { path, config: { helm } }: LoadedProject): string[] {
  const ofHelm = helm ? [helm.chart, ...(helm.values ?? [])].map((other) => posix.join(path, other, '.')) : [];
  const isKustomized = KUSTOMIZATION_FILES.some((name) => existsSync(join(dir, path, name)));
  const { kustomizations = [], objectFiles = [] } =
    (isKustomized && new Diagnostics().attempt(() => checkKustomizeInputs(join(dir, path), { cwd: dir, root: dir }))) ||
    {};
  const bases = kustomizations.map(({ origin }) => posix.dirname(origin.file));
  return [path, ...ofHelm, ...bases, ...[...objectFiles].map((file) => relative(dir, file))];
}

/** Gives the newest commits first, with only their files that can be part of the project's source. */
function editsOf(commits: readonly CommitFiles[], inputs: readonly string[]): CommitFiles[] {
  const isSource = (path: string): boolean =>
    !isLedgerFile(path) && !path.endsWith('.md') && inputs.some((input) => isAtOrBelow(path, input));
  return commits.map((commit) => ({ ...commit, files: commit.files.filter(({ path }) => isSource(path)) }));
}

/** A search for the new tag tells the commit that brought it from a later one that changed, say, a count. */
async function search(
  workspace: Workspace,
  entries: readonly Entry[],
): Promise<Map<string | undefined, CommitFiles[]>> {
  const { git } = workspace.repository;
  const peoples = ['--no-merges', '--basic-regexp', '--invert-grep', `--grep=^${SUBJECT_PREFIX}`];
  const listed = await logWithFiles(git, ...peoples, `-${MOST_COMMITS_SEARCHED}`, workspace.sourceTip, '--');
  // The oldest commit of a shallow clone seems to add every file.
  const recent = listed.filter(({ parents }) => parents.length > 0);
  const byTag = new Map<string | undefined, CommitFiles[]>([[undefined, recent]]);
  const tags = new Set(entries.flatMap(({ course }) => course?.newTags || []));
  for (const tag of recent.length > 1 ? [...tags].slice(0, MOST_TAGS_SEARCHED) : []) {
    const pickaxe = ['--no-walk=unsorted', '--no-textconv', `-S${tag.split(',')[0]}`];
    byTag.set(tag, await logWithFiles(git, ...pickaxe, ...recent.map(({ id }) => id), '--'));
  }
  return byTag;
}

/** Gives each step of a rollout the last commit that edited its graph's source, where one is found. */
export async function withSourceEdits(
  workspace: Workspace,
  projects: readonly LoadedProject[],
  entries: readonly Entry[],
): Promise<Entry[]> {
  const known = found.get(workspace) ?? new Map<string, { asked: string | null; commit?: string }>();
  found.set(workspace, known);
  const keyOf = ({ path, graph }: Entry): string => `${path} ${namespacedName(graph)}`;
  const starting = entries.filter((entry) => entry.course && entry.course.asked !== known.get(keyOf(entry))?.asked);
  // A step never waits for its history: a partial clone may be unable to fetch what a search reads.
  const byTag = starting.length > 0 ? await search(workspace, starting).catch(() => undefined) : undefined;
  for (const project of projects) {
    const own = starting.filter(({ path }) => path === project.path);
    if (own.length === 0) continue;
    const inputs = inputsOf(workspace, project);
    const edits = new Map([...(byTag ?? [])].map(([tag, commits]) => [tag, editsOf(commits, inputs)]));
    const graphFiles = new Set(project.graphs.map(({ source }) => source?.origin.file));
    for (const entry of own) {
      const { graph, course } = entry;
      const isOwn = (path: string): boolean =>
        !graph.source || path === graph.source.origin.file || !graphFiles.has(path);
      const candidates = [course?.newTags, undefined].flatMap((tag) => edits.get(tag) ?? []);
      const commit = candidates.find(({ files }) => files.some(({ path }) => isOwn(path)))?.id;
      known.set(keyOf(entry), { asked: course?.asked ?? null, commit });
    }
  }
  return entries.map((entry) => {
    const sourceEdit = entry.course && known.get(keyOf(entry))?.commit;
    if (entry.course?.isOver) known.delete(keyOf(entry));
    return { ...entry, sourceEdit };
  });
}
