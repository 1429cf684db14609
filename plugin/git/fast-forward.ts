import { existsSync, lstatSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { InputError } from '../../generators/base/diagnostics.js';
import { LEDGER_FOLDER } from '../../generators/config/config.js';
import { say } from '../system/terminal.js';
import { entriesOf, GitFailure, type Git } from './git.js';
import { contains, resolveCommit, uncommittedFiles, type Repository } from './repository.js';
import { OWNER, ownerOf } from './scratch.js';

/** Git writes the files, then the index, then the branch. A note of the commit lets the next run tell them from edits. */
const NOTE_PREFIX = 'wavegate-forward-';

/** Brings the branch and its work tree up to `commit`, and keeps whatever else is changed or staged there. */
export async function fastForward({ git, gitDir }: Repository, commit: string): Promise<void> {
  const note = join(gitDir, `${NOTE_PREFIX}${OWNER}-${commit}`);
  writeFileSync(note, '');
  await git('merge', '--ff-only', '--no-autostash', '--quiet', commit).catch((error: unknown) => {
    const wasKilled = error instanceof GitFailure && !error.exit?.exitCode;
    if (!wasKilled) rmSync(note, { force: true });
    throw error;
  });
  rmSync(note, { force: true });
}

/** Nothing in a lock says whose it is, so only the user may delete one. */
async function checkUnlocked({ git, top }: Repository): Promise<void> {
  const locked = ['index', 'HEAD', 'ORIG_HEAD', await git('rev-parse', '--symbolic-full-name', 'HEAD')];
  const paths = await git('rev-parse', ...locked.flatMap((name) => ['--git-path', `${name}.lock`]));
  const locks = [...new Set(paths.split('\n'))].map((path) => resolve(top, path)).filter(existsSync);
  if (locks.length === 0) return;
  throw new InputError(
    `an earlier run was killed while Git held a lock: if no Git command is running, delete ${locks.join(' and ')}, and try again`,
  );
}

interface Change {
  readonly path: string;
  /** `A` for added, `D` for deleted. */
  readonly status: string;
  readonly blob: string;
}

async function changesUpTo(git: Git, commit: string): Promise<Change[]> {
  const raw = await git('diff-tree', '-r', '-z', 'HEAD', commit);
  const matches = [...raw.matchAll(/:\d+ \d+ \w+ (\w+) (\w)\0([^\0]+)\0/g)];
  return matches.map(([, blob = '', status = '', path = '']) => ({ path, status, blob }));
}

async function isAsGitLeftIt({ git, top }: Repository, { path, status, blob }: Change): Promise<boolean> {
  const file = lstatSync(join(top, path), { throwIfNoEntry: false });
  // Git removes a file, creates it and then fills it. Outside a ledger, either gap could be the user's doing.
  if (!file?.size && path.split('/').includes(LEDGER_FOLDER)) return true;
  if (!file) return status === 'D';
  return file.isFile() && blob === (await git('hash-object', '--', path));
}

/** Goes back rather than on, since a step that never reached its branch rests on evidence that is old by now. */
async function undo(repository: Repository, commit: string): Promise<void> {
  const { git, top } = repository;
  const stagedUnlike = async (revision: string): Promise<Set<string>> =>
    new Set(entriesOf(await git('diff-index', '--cached', '--name-only', '-z', revision, '--')));
  const [unlikeOld, unlikeNew] = [await stagedUnlike('HEAD'), await stagedUnlike(commit)];
  const uncommitted = new Set(await uncommittedFiles(git, '.'));
  for (const change of await changesUpTo(git, commit)) {
    const { path, status } = change;
    const hasStagedEdit = unlikeOld.has(path) && unlikeNew.has(path);
    if (!uncommitted.has(path) || hasStagedEdit || !(await isAsGitLeftIt(repository, change))) continue;
    if (status === 'A') {
      await git('update-index', '--force-remove', '--verbose', '--', path);
      rmSync(join(top, path), { force: true });
    } else await git('restore', '--staged', '--worktree', '--source=HEAD', '--', `:(literal)${path}`);
    say(`Put back ${path}, which an earlier run was killed while updating`);
  }
}

/** Takes back what a killed `fastForward` did to the work tree and the index. A file that the user changed is left. */
export async function undoKilledFastForwards(repository: Repository): Promise<void> {
  const { git, gitDir } = repository;
  for (const note of readdirSync(gitDir)) {
    if (!note.startsWith(NOTE_PREFIX) || ownerOf(note) === 'running') continue;
    await checkUnlocked(repository);
    // Git may have pruned it since.
    const commit = await resolveCommit(git, note.slice(note.lastIndexOf('-') + 1)).catch(() => undefined);
    if (commit && !(await contains(git, 'HEAD', commit))) await undo(repository, commit);
    rmSync(join(gitDir, note), { force: true });
  }
}
