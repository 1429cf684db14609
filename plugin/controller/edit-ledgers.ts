import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { InputError } from '../../generators/base/diagnostics.js';
import type { Fleet } from '../../generators/config/fleet-config.js';
import type { LedgerChange, ProjectChange } from '../../generators/rollout/next-change.js';
import { findWavegateFolders } from '../folder/find-folders.js';
import type { LoadedProject } from '../folder/load-project.js';
import { isNamed, noSuchGraph, type FolderGraph } from '../folder/select-graphs.js';
import { committedFleet } from '../git/fleet-history.js';
import { Workspace, type WorkspaceOptions } from '../git/workspace.js';
import { say, sayWarningsOnce } from '../system/terminal.js';
import { commitChanges, commitLine, UnwritableFolders } from './commit-changes.js';
import { FolderFaults } from './folder-faults.js';
import { loadCommittedProject } from './projects.js';

export interface EditOptions extends WorkspaceOptions {
  readonly graph?: string[];
  readonly reason?: string;
  readonly recursive?: boolean;
}

/** The commit that an edit is decided on. Paths are from the top of the repository. */
export interface EditContext {
  readonly fleet: Fleet | undefined;
  /** Someone else committed first, and this is the commit after theirs. */
  readonly isRetry: boolean;
  foldersUnder(path: string): string[];
  load(path: string): Promise<LoadedProject>;
}

/** Why a graph is left as it is. The command fails if every graph is, unless one `isDone`. */
export interface Declined {
  readonly message: string;
  readonly isDone?: boolean;
}

type Edit = (selected: FolderGraph, context: EditContext) => LedgerChange | Declined | Promise<LedgerChange | Declined>;

/** Which of the graphs that one --graph names are meant. */
type Narrow = (named: FolderGraph[], name: string) => FolderGraph[];

async function contextOf(workspace: Workspace, isRetry: boolean): Promise<EditContext> {
  const loaded = new Map<string, Promise<LoadedProject>>();
  return {
    fleet: await committedFleet(workspace),
    isRetry,
    foldersUnder(path) {
      const top = join(workspace.dir, path, '/');
      return existsSync(top) ? findWavegateFolders(top).map((below) => posix.join(path, below)) : [];
    },
    load(path) {
      const project = loaded.get(path) ?? loadCommittedProject(workspace, path);
      loaded.set(path, project);
      return project;
    },
  };
}

function select(all: FolderGraph[], names: string[] | undefined, narrow: Narrow, faults: FolderFaults): FolderGraph[] {
  if (!names) return all;
  // It may be in a folder that did not load.
  const mayBeHidden = faults.errors.length > 0;
  const meant = names.flatMap((name) => {
    const named = all.filter(({ graph }) => isNamed(graph, name));
    if (named.length > 0) return narrow(named, name);
    const graphs = all.map(({ graph }) => graph);
    const unknown = noSuchGraph(name, graphs, faults.isRecursive);
    if (!mayBeHidden) throw unknown;
    faults.errors.push(...unknown.faults);
    return [];
  });
  return all.filter((each) => meant.includes(each));
}

async function editOnce(
  workspace: Workspace,
  options: EditOptions,
  context: EditContext,
  edit: Edit,
  narrow: Narrow,
): Promise<void> {
  const faults = new FolderFaults(options.recursive);
  const paths = options.recursive ? context.foldersUnder(workspace.path) : [workspace.path];
  if (paths.length === 0)
    throw new InputError(`there is no Wavegate folder under ${workspace.path}: run \`wavegate init\` and commit`);
  const projects = await faults.each(paths, (path) => path, context.load);
  const all = projects.flatMap((project) => project.graphs.map((graph) => ({ project, graph })));
  const outcomes = await faults.each(
    select(all, options.graph, narrow, faults),
    ({ project }) => project.path,
    async (selected) => ({ ...(await edit(selected, context)), path: selected.project.path }),
  );
  const changes = outcomes.filter((outcome) => 'graph' in outcome);
  const declined = outcomes.filter((outcome) => 'message' in outcome);
  const remarks = declined.map(({ path, message }) => ({ message: faults.about(path, message) }));
  if (changes.length === 0 && declined.length > 0 && !declined.some(({ isDone }) => isDone))
    throw new InputError([...faults.errors, ...remarks]);
  for (const { message } of remarks) say(message);
  await commitAndSay(workspace, projects, changes, faults, options.reason);
  faults.throwErrors();
}

/** Commits what `edit` asks for each selected graph, as one commit. */
export async function editLedgers(
  path: string,
  options: EditOptions,
  edit: Edit,
  narrow: Narrow = (named) => named,
): Promise<void> {
  const workspace = await Workspace.open(path, options);
  try {
    await workspace.transact(async (isRetry) => {
      await workspace.sync();
      // Only the cluster can say whether the source's own ledger is fit to start such a branch from.
      if (!workspace.hasBranch)
        throw new InputError(`there is no branch ${workspace.branch}: ${branchAdvice(options)}`);
      const context = await contextOf(workspace, isRetry);
      sayWarningsOnce(context.fleet?.faults ?? []);
      await editOnce(workspace, options, context, edit, narrow);
    });
  } finally {
    workspace.close();
  }
}

function branchAdvice({ branch, push }: EditOptions): string {
  if (branch) return 'give the name that `wavegate advance --branch` is given';
  return `the fleet file names it, so ${push ? 'let `wavegate advance` make it' : "add --push to work on the remote's"}`;
}

/** For changes that a person asked for. */
export async function commitAndSay(
  workspace: Workspace,
  projects: readonly LoadedProject[],
  edits: readonly ProjectChange[],
  faults: FolderFaults,
  reason?: string,
): Promise<void> {
  const { dryRun, push } = workspace.options;
  // On one line, and behind a dash, a person's words cannot pass for a trailer.
  const why = reason ? [`reason: ${reason.replace(/\s+/g, ' ')}`] : [];
  const changes = edits.map((change) => ({ ...change, evidence: [...change.evidence, ...why] }));
  if (changes.length === 0) return;
  const changed = projects.filter((project) => changes.some(({ path }) => path === project.path));
  try {
    if (!dryRun) await commitChanges(workspace, changed, changes);
  } catch (error) {
    if (!faults.isRecursive || !(error instanceof UnwritableFolders)) throw error;
    for (const [path, fault] of error.byPath) faults.note(path, fault);
    const rest = edits.filter(({ path }) => !error.byPath.has(path));
    return commitAndSay(workspace, changed, rest, faults, reason);
  }
  for (const change of changes) say(faults.about(change.path, commitLine(change, dryRun)));
  if (!dryRun && !push) say('It takes effect once you push.');
}
