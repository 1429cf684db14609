import type { ChangedFile, CommitFiles } from '../../generators/history/released-steps.js';
import type { Git } from './git.js';

const FLAGS = ['-z', '--raw', '--root', '--no-abbrev', '--no-renames', '--no-follow', '--no-show-signature'];

/** The commits that `git log` lists with these arguments, each with the files that it changed. */
export async function logWithFiles(git: Git, ...args: string[]): Promise<CommitFiles[]> {
  const words = (await git('log', ...FLAGS, '--format=%H %P', ...args)).split('\0');
  const commits: (CommitFiles & { files: ChangedFile[] })[] = [];
  for (let at = 0; at < words.length; at++) {
    const [id = '', ...rest] = words[at]?.trim().split(' ') ?? [];
    // A file is `:MODE MODE BLOB BLOB STATUS`, and then its path.
    if (id.startsWith(':'))
      commits.at(-1)?.files.push({ path: words[++at] ?? '', blob: rest[3] === 'D' ? undefined : rest[2] });
    else if (id) commits.push({ id, parents: rest, files: [] });
  }
  return commits;
}
