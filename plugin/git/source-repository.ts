import { rmSync, statSync } from 'node:fs';
import { dirname, posix } from 'node:path';
import { InputError } from '../../generators/base/diagnostics.js';
import { LEDGER_FOLDER } from '../../generators/config/config.js';
import { say } from '../system/terminal.js';
import { checkNoBotFollows } from './bot-branch.js';
import { currentBranch, localBranches, refOf, remoteBranches, upstreamOf, type Branches } from './branches.js';
import { fastForward, undoKilledFastForwards } from './fast-forward.js';
import { gitIn } from './git.js';
import { contains, openRepository, tipOf, uncommittedFiles, type Repository } from './repository.js';
import { makeScratch } from './scratch.js';

export interface SourceRepositoryOptions {
  readonly push?: boolean;
  readonly repo?: string;
  readonly ref?: string;
  readonly branch?: string;
  /** Nothing will be committed, so the state of the user's own checkout does not matter. */
  readonly readOnly?: boolean;
}

/** The repository and the branch that a source is committed on. */
export interface SourceRepository {
  readonly repository: Repository;
  readonly branches: Branches;
  readonly sourceBranch: string;
  /** Brings the user's own checkout up to a commit that was pushed. */
  follow?(commit: string): Promise<void>;
  dispose?(): void;
}

async function cloneSourceRepository(
  url: string,
  path: string,
  ref: string | undefined,
  abort?: AbortSignal,
): Promise<SourceRepository> {
  const prefix = posix.normalize(path).replace(/\/$/, '');
  if (posix.isAbsolute(prefix) || prefix.split('/').includes('..')) {
    throw new InputError(`${path}: with --repo, give a path inside that repository`);
  }
  const gitDir = makeScratch();
  const dispose = (): void => rmSync(gitDir, { recursive: true, force: true });
  try {
    const flags = ['--bare', '--progress', '--single-branch', '--origin=origin', ...(ref ? [`--branch=${ref}`] : [])];
    await gitIn('.', {}, abort)('clone', ...flags, '--', url, gitDir);
    const repository = { top: gitDir, gitDir, prefix, git: gitIn(gitDir) };
    const sourceBranch = ref ?? (await repository.git('symbolic-ref', '--short', 'HEAD'));
    return { repository, branches: remoteBranches(repository, 'origin', abort), sourceBranch, dispose };
  } catch (error) {
    dispose();
    throw error;
  }
}

/** The syncer sees only commits, so nothing else may go into a decision. */
async function checkUncommitted({ git, prefix }: Repository): Promise<void> {
  const files = await uncommittedFiles(git, prefix);
  const inLedger = files.find((file) => file.split('/').includes(LEDGER_FOLDER));
  if (inLedger) throw new InputError(`${inLedger} has uncommitted changes: commit the ledger, or restore it with Git`);
  if (files.length > 0) say(`warning: only committed files count, and ${files[0]} has uncommitted changes`);
}

async function followRemote(
  repository: Repository,
  localBranch: string,
  options: SourceRepositoryOptions,
  abort?: AbortSignal,
): Promise<SourceRepository> {
  const { git } = repository;
  const { remote = 'origin', branch: sourceBranch = localBranch } = (await upstreamOf(git, localBranch)) ?? {};
  const branches = remoteBranches(repository, remote, abort);
  const [[remoteTip], localTip] = [await branches.tips([sourceBranch]), await tipOf(git, refOf(localBranch))];
  if (!options.readOnly && remoteTip && localTip && !(await contains(git, remoteTip, localTip))) {
    // The reflog tells commits that the remote has dropped from those that it never had.
    const tracking = `refs/remotes/${remote}/${sourceBranch}`;
    const lastPushed = await git('merge-base', '--fork-point', tracking, localTip).catch(() => undefined);
    if (lastPushed !== localTip) {
      throw new InputError(
        `${localBranch} has commits that the remote lacks, and the syncer cannot see them: push them first`,
      );
    }
    if (!options.branch) throw new InputError(`${sourceBranch} was rewritten on the remote: run git pull --rebase`);
  }
  async function follow(commit: string): Promise<void> {
    if (options.branch || localBranch !== (await currentBranch(git))) return;
    await fastForward(repository, commit).catch(() => {
      say(`warning: the commit is pushed, but your checkout of ${localBranch} could not follow it: run git pull`);
    });
  }
  return { repository, branches, sourceBranch, follow };
}

export async function openSourceRepository(
  path: string,
  options: SourceRepositoryOptions,
  abort?: AbortSignal,
): Promise<SourceRepository> {
  if (options.repo) return cloneSourceRepository(options.repo, path, options.ref, abort);
  const found = path === '-' ? undefined : statSync(path, { throwIfNoEntry: false });
  if (!found) throw new InputError(`${path}: no such folder; give a folder in a Git work tree`);
  // The syncer renders the whole folder, and a ConfigMap in another file is part of the hash.
  const repository = await openRepository(found.isDirectory() ? path : dirname(path));
  const branch = options.ref ?? (await currentBranch(repository.git));
  if (!branch)
    throw new InputError('no branch is checked out: switch to the one that the syncer follows, or name it with --ref');
  if (!options.readOnly) {
    await undoKilledFastForwards(repository);
    await checkUncommitted(repository);
    if (!options.branch) await checkNoBotFollows(repository.git, branch, repository.prefix);
  }
  if (options.push) return followRemote(repository, branch, options, abort);
  return { repository, branches: localBranches(repository), sourceBranch: branch };
}
