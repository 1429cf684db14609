import { rmSync, statSync } from 'node:fs';
import { dirname, posix } from 'node:path';
import { InputError } from '../../generators/base/diagnostics.js';
import { LEDGER_FOLDER } from '../../generators/config/config.js';
import { say } from '../system/terminal.js';
import { checkNoBotFollows } from './bot-branch.js';
import { currentBranch, localBranches, refOf, remoteBranches, upstreamOf, type Branches } from './branches.js';
import { fastForward, undoKilledFastForwards } from './fast-forward.js';
import { fleetNamingBranch, namedFleetFile, type FleetFlags } from './fleet-history.js';
import { gitIn } from './git.js';
import { contains, openRepository, tipOf, uncommittedFiles, type Repository } from './repository.js';
import { makeScratch } from './scratch.js';

export interface SourceRepositoryOptions extends FleetFlags {
  readonly push?: boolean;
  readonly ref?: string;
  readonly branch?: string;
  /** Nothing will be committed, so the state of the user's own checkout does not matter. */
  readonly readOnly?: boolean;
  /** It is read again and again, while the user goes on working in the clone. */
  readonly inBackground?: boolean;
}

/** The repository and the branch that a source is committed on. */
export interface SourceRepository {
  readonly repository: Repository;
  readonly branches: Branches;
  readonly sourceBranch: string;
  /** Wavegate's own branch, from --branch or else the fleet file. */
  readonly botBranch?: string;
  /** Brings the user's own checkout up to a commit that was pushed. */
  follow?(commit: string): Promise<void>;
  dispose?(): void;
}

/** The fleet file is read where the syncer's source is, so that every clone agrees on the branch. */
async function withBotBranch(
  source: SourceRepository,
  options: SourceRepositoryOptions,
  tip: string | undefined,
): Promise<SourceRepository> {
  const { repository, branches, sourceBranch } = source;
  const named = namedFleetFile(options, repository.top);
  if (options.branch !== undefined || !tip) return { ...source, botBranch: options.branch };
  const fleet = await fleetNamingBranch(repository.git, tip, named, branches.completeHistory);
  if (fleet?.branch !== sourceBranch) return { ...source, botBranch: fleet?.branch };
  const message = `${sourceBranch} is being read as the source: switch to the branch that people merge into, or name one here for Wavegate alone`;
  throw new InputError({ origin: fleet.origin, path: ['branch'], message });
}

async function cloneSourceRepository(
  url: string,
  path: string,
  options: SourceRepositoryOptions,
  abort?: AbortSignal,
): Promise<SourceRepository> {
  const { ref } = options;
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
    const source = { repository, branches: remoteBranches(repository, 'origin', { abort }), sourceBranch, dispose };
    return await withBotBranch(source, options, await tipOf(repository.git, refOf(sourceBranch)));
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
  const branches = remoteBranches(repository, remote, { abort, inBackground: options.inBackground });
  const [[remoteTip], localTip] = [await branches.tips([sourceBranch]), await tipOf(git, refOf(localBranch))];
  const source = await withBotBranch({ repository, branches, sourceBranch }, options, remoteTip);
  if (!options.readOnly && remoteTip && localTip && !(await contains(git, remoteTip, localTip))) {
    // The reflog tells commits that the remote has dropped from those that it never had.
    const tracking = `refs/remotes/${remote}/${sourceBranch}`;
    const lastPushed = await git('merge-base', '--fork-point', tracking, localTip).catch(() => undefined);
    if (lastPushed !== localTip) {
      throw new InputError(
        `${localBranch} has commits that the remote lacks, and the syncer cannot see them: push them first`,
      );
    }
    if (!source.botBranch) throw new InputError(`${sourceBranch} was rewritten on the remote: run git pull --rebase`);
  }
  async function follow(commit: string): Promise<void> {
    if (source.botBranch || localBranch !== (await currentBranch(git))) return;
    await fastForward(repository, commit).catch(() => {
      say(`warning: the commit is pushed, but your checkout of ${localBranch} could not follow it: run git pull`);
    });
  }
  return { ...source, follow };
}

export async function openSourceRepository(
  path: string,
  options: SourceRepositoryOptions,
  abort?: AbortSignal,
): Promise<SourceRepository> {
  if (options.repo) return cloneSourceRepository(options.repo, path, options, abort);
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
  }
  const local = { repository, branches: localBranches(repository), sourceBranch: branch };
  const source = options.push
    ? await followRemote(repository, branch, options, abort)
    : await withBotBranch(local, options, await tipOf(repository.git, refOf(branch)));
  if (!options.readOnly && !source.botBranch) await checkNoBotFollows(repository.git, branch, repository.prefix);
  return source;
}
