import { InputError } from '../../generators/base/diagnostics.js';
import { fastForward } from './fast-forward.js';
import { gitIn, type Git } from './git.js';
import { refusalIn } from './push-refused.js';
import { isShallow, openRepository, tipOf, type Repository } from './repository.js';

/** Where branches live: in this repository, or on its remote. */
export interface Branches {
  /** The commit at each branch's tip, made available locally; undefined for one that does not exist. */
  tips(branches: readonly string[]): Promise<(string | undefined)[]>;
  /** Moves the branch forward to `commit`, and fails unless it is still at `expected`. */
  move(branch: string, commit: string, expected: string | undefined): Promise<void>;
  /** Fetches what a shallow clone lacks of the branches last asked for, where there is a remote to ask. */
  completeHistory?(): Promise<void>;
}

export function refOf(branch: string): string {
  return `refs/heads/${branch}`;
}

/** The branch that is checked out, if there is one. */
export async function currentBranch(git: Git): Promise<string | undefined> {
  return (await git('branch', '--show-current')) || undefined;
}

/** The remote and its branch that a local branch follows, if it follows one. */
export async function upstreamOf(git: Git, branch: string): Promise<{ remote: string; branch: string } | undefined> {
  const format = '--format=%(upstream:remotename) %(upstream:remoteref)';
  const [remote, ref] = (await git('for-each-ref', format, refOf(branch))).split(' ');
  // A remote named "." is this repository itself.
  return remote && remote !== '.' && ref ? { remote, branch: ref.replace(refOf(''), '') } : undefined;
}

export function localBranches({ git }: Repository): Branches {
  return {
    tips: (branches) => Promise.all(branches.map((branch) => tipOf(git, refOf(branch)))),
    async move(branch, commit, expected) {
      const found = await git('for-each-ref', '--format=%(objectname) %(worktreepath)', refOf(branch));
      const [, tip, workTree] = /^(\w+) (.*)$/m.exec(found) ?? [];
      if (tip !== expected) throw new InputError(`${branch} has moved`);
      if (!workTree) await git('update-ref', refOf(branch), commit, expected ?? '');
      else await fastForward(await openRepository(workTree), commit);
    },
  };
}

interface RemoteOptions {
  /** It ends a read. A push is left to finish. */
  readonly abort?: AbortSignal;
  /** Fetches as Git's own maintenance does. A remote-tracking ref that moves under a user's `git pull` makes it fail. */
  readonly inBackground?: boolean;
}

export function remoteBranches(
  { git, top }: Repository,
  remote: string,
  { abort, inBackground }: RemoteOptions = {},
): Branches {
  const tracking = `${inBackground ? 'refs/prefetch' : 'refs'}/remotes/${remote}`;
  const read = gitIn(top, {}, abort);
  let fetched = new Set<string | undefined>();
  let existing: readonly string[] = [];
  let isComplete = false;
  async function fetch(branches: readonly string[], ...flags: string[]): Promise<void> {
    // Without a ref to show what we have, Git would send it all again each time.
    const refspecs = branches.map((branch) => `+${refOf(branch)}:${tracking}/${branch}`);
    await read('fetch', '--progress', '--no-tags', '--no-write-fetch-head', '--refmap=', ...flags, remote, ...refspecs);
  }
  return {
    async tips(branches) {
      const refs = branches.map(refOf);
      const lines = (await read('ls-remote', remote, ...refs)).split('\n').map((line) => line.split('\t'));
      const tips = refs.map((ref) => lines.find(([, name]) => name === ref)?.[0]);
      const moved = branches.filter((_branch, at) => tips[at] && !fetched.has(tips[at]));
      if (moved.length > 0) await fetch(moved);
      existing = branches.filter((_branch, at) => tips[at]);
      fetched = new Set(tips);
      return tips;
    },
    async move(branch, commit, expected) {
      // The commit descends from `expected`, so this is a fast-forward. The lease also catches a branch that was rewound.
      const lease = `--force-with-lease=${refOf(branch)}:${expected ?? ''}`;
      await git('push', '--porcelain', lease, remote, `${commit}:${refOf(branch)}`).catch((error: unknown) => {
        throw refusalIn(error, branch) ?? error;
      });
      fetched.add(commit);
    },
    async completeHistory() {
      if (!isComplete && (await isShallow(git))) await fetch(existing, '--unshallow');
      isComplete = true;
    },
  };
}
