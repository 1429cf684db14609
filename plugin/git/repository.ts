import { InputError } from '../../generators/base/diagnostics.js';
import { messageOf } from '../system/terminal.js';
import { entriesOf, gitIn, type Git } from './git.js';

export interface Repository {
  /** The top of the work tree. */
  readonly top: string;
  readonly gitDir: string;
  /** The folder that it was opened at, relative to the top; `.` for the top itself. */
  readonly prefix: string;
  readonly git: Git;
  /** What Git needs in its environment, to find objects that are kept apart. */
  readonly variables?: Record<string, string>;
}

export async function openRepository(folder: string): Promise<Repository> {
  const places = await gitIn(folder)('rev-parse', '--show-toplevel', '--absolute-git-dir', '--show-prefix').catch(
    (error: unknown) => {
      throw new InputError(`${folder} must be in a Git work tree: ${messageOf(error)}`);
    },
  );
  const [top = '', gitDir = '', prefix = ''] = places.split('\n');
  return { top, gitDir, prefix: prefix.replace(/\/$/, '') || '.', git: gitIn(top) };
}

export async function resolveCommit(git: Git, revision: string): Promise<string> {
  return git('rev-parse', '--verify', '--end-of-options', `${revision}^{commit}`).catch(() => {
    throw new InputError(`${revision} names no commit in this repository`);
  });
}

/** The commit that a full ref name points at, if it exists. */
export async function tipOf(git: Git, ref: string): Promise<string | undefined> {
  const lines = await git('for-each-ref', '--format=%(objectname) %(refname)', ref);
  return lines
    .split('\n')
    .find((line) => line.endsWith(` ${ref}`))
    ?.split(' ')[0];
}

export async function isShallow(git: Git): Promise<boolean> {
  return (await git('rev-parse', '--is-shallow-repository')) === 'true';
}

export async function contains(git: Git, tip: string, commit: string): Promise<boolean> {
  return (await git('rev-list', '--count', `${tip}..${commit}`)) === '0';
}

/** The files under a path that are staged, changed or untracked. */
export async function uncommittedFiles(git: Git, path: string): Promise<string[]> {
  const flags = ['--porcelain', '-z', '--no-renames', '--untracked-files=all'];
  const status = await git('--no-optional-locks', 'status', ...flags, '--', `:(literal)${path}`);
  return entriesOf(status).map((entry) => entry.slice(3));
}

/**
 * When a path last changed in the history of a revision, in epoch milliseconds. A shallow clone may give a later time,
 * never an earlier one.
 */
export async function committedAt(git: Git, revision: string, path: string): Promise<number | undefined> {
  const seconds = await git('log', '-1', '--no-show-signature', '--format=%ct', revision, '--', `:(literal)${path}`);
  return seconds ? Number(seconds) * 1000 : undefined;
}
