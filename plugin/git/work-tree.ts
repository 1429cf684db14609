import { copyFileSync, existsSync, lstatSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { LoadedProject } from '../folder/load-project.js';
import { confine } from '../system/files.js';
import { withEvidence } from './evidence.js';
import { textsIn } from './folder-at.js';
import { entriesOf, gitIn } from './git.js';
import { openRepository, resolveCommit, type Repository } from './repository.js';
import { makeScratch } from './scratch.js';

/** An untracked file above this is no manifest, and may be a model's weights. */
const MAX_UNTRACKED_BYTES = 4 * 2 ** 20;

async function untrackedFiles({ git, top }: Repository, folder: string): Promise<{ file: string; isLarge: boolean }[]> {
  const files = entriesOf(await git('ls-files', '--others', '--exclude-standard', '-z', '--', `:(literal)${folder}`));
  const sizeOf = (file: string): number => lstatSync(join(top, file), { throwIfNoEntry: false })?.size ?? 0;
  return files.map((file) => ({ file, isLarge: sizeOf(file) > MAX_UNTRACKED_BYTES }));
}

export async function untrackedTexts(repository: Repository, folder: string): Promise<Map<string, string>> {
  if (repository.top === repository.gitDir) return new Map();
  const files = (await untrackedFiles(repository, folder)).flatMap(({ file, isLarge }) => (isLarge ? [] : file));
  return textsIn(repository.top, files);
}

/** The tree that committing everything would give. The user's own index and objects are left as they are. */
async function treeOfWorkTree(repository: Repository, index: string): Promise<string> {
  const usersIndex = join(repository.gitDir, 'index');
  if (existsSync(usersIndex)) copyFileSync(usersIndex, index);
  const git = gitIn(repository.top, { ...repository.variables, GIT_INDEX_FILE: index });
  const large = (await untrackedFiles(repository, '.')).filter(({ isLarge }) => isLarge);
  const paths = ['.', ...large.map(({ file }) => `:(exclude,literal)${file}`)];
  // It fails for a file that cannot be committed, such as a nested repository, but only after adding all the others.
  await git('add', '--all', '--ignore-errors', '--verbose', '--', ...paths).catch(() => undefined);
  return git('write-tree');
}

/** What `advance` would find if the work tree were committed. Outside a repository, the ledgers' own word stands. */
export async function weighAllInWorkTree(projects: readonly LoadedProject[]): Promise<LoadedProject[]> {
  const first = projects[0]?.source.folder;
  const users = first === undefined ? undefined : await openRepository(first).catch(() => undefined);
  if (!users) return [...projects];
  const tip = await resolveCommit(users.git, 'HEAD').catch(() => undefined);
  const objects = await users.git('rev-parse', '--path-format=absolute', '--git-path', 'objects');
  const scratch = makeScratch();
  const variables = { GIT_OBJECT_DIRECTORY: scratch, GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(objects) };
  const repository = { ...users, variables };
  const standpoint = { repository, tip, tree: () => treeOfWorkTree(repository, join(scratch, 'index')) };
  return withEvidence(standpoint, async (evidence) => {
    const weighed: LoadedProject[] = [];
    for (const project of projects)
      weighed.push(await evidence.weigh(project, relative(repository.top, confine(project.source.folder, {})) || '.'));
    return weighed;
  }).finally(() => rmSync(scratch, { recursive: true, force: true }));
}

export async function weighInWorkTree(project: LoadedProject): Promise<LoadedProject> {
  return (await weighAllInWorkTree([project]))[0] ?? project;
}

export async function isCommitted(folder: string): Promise<boolean> {
  return (await gitIn(folder)('ls-tree', 'HEAD').catch(() => '')) !== '';
}
