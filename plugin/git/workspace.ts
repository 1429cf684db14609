import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { InputError } from '../../generators/base/diagnostics.js';
import type { Syncer } from '../../generators/config/config.js';
import { overlayBotFiles, sourceTrailers } from './bot-branch.js';
import { Checkout } from './checkout.js';
import { entriesOf, type Git } from './git.js';
import { committedAt, contains, type Repository } from './repository.js';
import { openSourceRepository, type SourceRepository, type SourceRepositoryOptions } from './source-repository.js';

export interface WorkspaceOptions extends SourceRepositoryOptions {
  readonly out?: string;
  readonly for?: Syncer;
  readonly dryRun?: boolean;
}

/** Someone else committed first, so the decision must be made again. */
export class PushConflict extends Error {}

const MAX_ATTEMPTS = 10;
const SUBMODULE_MODE = '160000';

/** Without it, two runs that take one step in one second build the same commit, and each takes it for its own. */
function attemptTrailer(): string {
  return `Wavegate-Attempt: ${randomBytes(6).toString('hex')}`;
}

function outDirOf({ out, branch }: WorkspaceOptions, path: string): string | undefined {
  if (out === undefined) return branch && posix.join('rendered', path);
  const dir = posix.normalize(out).replace(/\/$/, '');
  if (posix.isAbsolute(dir) || dir.split('/').includes('..') || `${path}/`.startsWith(`${dir}/`) || dir === '.') {
    throw new InputError(`--out ${out}: give a folder of its own, relative to the top of the repository`);
  }
  return dir;
}

/** Who commits, and whether they sign. `commit-tree` does not read the last for itself. */
async function committerFlags(git: Git): Promise<{ config: string[]; sign: string[] }> {
  const [name, email, signs] = await Promise.all([
    git('config', '--default=Wavegate', 'user.name'),
    git('config', '--default=wavegate@localhost', 'user.email'),
    git('config', '--default=false', '--type=bool', 'commit.gpgSign'),
  ]);
  const sign = signs === 'true' ? ['--gpg-sign'] : [];
  return { config: ['-c', `user.name=${name}`, '-c', `user.email=${email}`], sign };
}

/**
 * The committed files that the syncer will see, in a private checkout. A change is published by one atomic move of the
 * branch, so a kill at any moment loses nothing, and of two writers only one succeeds.
 */
export class Workspace {
  readonly options: WorkspaceOptions;
  /** The folder that the user named, relative to the top. */
  readonly path: string;
  /** Where that folder's rendered output is committed, if it is. */
  readonly outDir: string | undefined;
  /** Their files are not in the checkout. */
  submodules: readonly string[] = [];
  readonly #sourceRepository: SourceRepository;
  readonly #checkout: Checkout;
  #committer?: Awaited<ReturnType<typeof committerFlags>>;
  /** The tips of the source's branch and of the one that we commit to. They are one branch without --branch. */
  #tips?: { source: string; own: string | undefined };
  /** For each file that we have committed since the last sync, the one commit's time. It is asked for once, not once a file. */
  readonly #published = new Map<string, { time?: number }>();
  /** True while the checkout may differ from those tips, as after a sync or a commit that failed midway. */
  #isDirty = false;

  static async open(path: string, options: WorkspaceOptions, abort?: AbortSignal): Promise<Workspace> {
    const sourceRepository = await openSourceRepository(path, options, abort);
    try {
      return new Workspace(sourceRepository, { ...options, branch: sourceRepository.botBranch });
    } catch (error) {
      sourceRepository.dispose?.();
      throw error;
    }
  }

  private constructor(sourceRepository: SourceRepository, options: WorkspaceOptions) {
    if (options.branch === sourceRepository.sourceBranch) {
      throw new InputError(
        `--branch ${options.branch} holds the source: name a branch for Wavegate alone, or drop the flag`,
      );
    }
    this.options = options;
    this.path = sourceRepository.repository.prefix;
    this.outDir = outDirOf(options, this.path);
    this.#sourceRepository = sourceRepository;
    this.#checkout = new Checkout(sourceRepository.repository);
  }

  get dir(): string {
    return this.#checkout.dir;
  }

  /** Git at work on the checkout, whose index has the bot's files laid over the source's. */
  get git(): Git {
    return this.#checkout.git;
  }

  get repository(): Repository {
    return this.#sourceRepository.repository;
  }

  /** The commit of the source's branch at the last sync. */
  get sourceTip(): string {
    if (!this.#tips) throw new Error('sourceTip before sync');
    return this.#tips.source;
  }

  /** The commits of both branches at the last sync or commit. */
  get tips(): string[] {
    return [this.#tips?.source ?? [], this.#tips?.own ?? []].flat();
  }

  get branch(): string {
    return this.options.branch ?? this.#sourceRepository.sourceBranch;
  }

  /** Whether the branch that we commit to existed at the last sync. */
  get hasBranch(): boolean {
    return this.#tips?.own !== undefined;
  }

  /** Catches up with the branches, and drops whatever was written and not published. True if the files changed. */
  async sync(): Promise<boolean> {
    const { branches, sourceBranch } = this.#sourceRepository;
    const [source, own] = await branches.tips([sourceBranch, this.branch]);
    if (!source)
      throw new InputError(
        `there is no commit on branch ${sourceBranch}: commit the source${this.options.push ? ' and push it' : ''}`,
      );
    if (!this.#isDirty && source === this.#tips?.source && own === this.#tips.own) return false;
    const wasDirty = this.#isDirty;
    this.#published.clear();
    this.#isDirty = true;
    await this.#checkout.switchTo(source);
    if (wasDirty) await this.#checkout.clean();
    if (own && own !== source) {
      await this.completeHistory();
      await overlayBotFiles(this.#checkout, source, own);
    }
    this.submodules = await this.#listSubmodules();
    this.#tips = { source, own };
    this.#isDirty = false;
    return true;
  }

  /** Runs `attempt` again whenever someone else commits before it does. Nothing is ever rebased: a retry must sync, and decide anew. */
  async transact<Result>(attempt: (isRetry: boolean) => Promise<Result>): Promise<Result> {
    for (let count = 0; count < MAX_ATTEMPTS; count++) {
      try {
        return await attempt(count > 0);
      } catch (error) {
        if (!(error instanceof PushConflict)) throw error;
      }
    }
    throw new InputError(`others committed to ${this.branch} first, ${MAX_ATTEMPTS} times in a row: try again`);
  }

  /** Commits what `write` does. It gives the paths that it touched. False if neither those nor `folders` would change. */
  async publish(
    message: string,
    write: () => readonly string[],
    folders: readonly string[] = [],
    trailers: readonly string[] = [],
  ): Promise<boolean> {
    if (!this.#tips) throw new Error('publish before sync');
    // Half a sync lacks the bot's ledgers and output, and a commit of it would take them from their clusters.
    if (this.#isDirty) throw new PushConflict();
    const { source, own } = this.#tips;
    this.#isDirty = true;
    const paths = await this.#writeOrUndo(write);
    const tree = await this.#checkout.stage(paths);
    const { git } = this.#sourceRepository.repository;
    // A change elsewhere in the source is not worth a commit on the bot's branch.
    const pathspecs = [...paths, ...folders].map((path) => `:(literal)${path}`);
    const files = entriesOf(await git('diff-tree', '-r', '-z', '--name-only', own ?? source, tree, '--', ...pathspecs));
    if (own && files.length === 0) {
      this.#isDirty = false;
      return false;
    }
    const { config, sign } = (this.#committer ??= await committerFlags(git));
    const isBots = this.options.branch !== undefined;
    const follows = isBots ? sourceTrailers(this.#sourceRepository.sourceBranch, this.path, source) : [];
    // The bot's branch is a copy of the source, its CI files included.
    const paragraphs = [
      message,
      ...(isBots ? ['[skip ci]'] : []),
      [...trailers, ...follows, attemptTrailer()].join('\n'),
    ];
    // A message for many graphs is more than one argument may hold.
    const file = this.#checkout.writeAside('message', `${paragraphs.join('\n\n')}\n`);
    const commit = await git(...config, 'commit-tree', ...sign, '-p', own ?? source, '-F', file, tree);
    if (!(await this.#move(commit, own))) throw new PushConflict();
    this.#tips = { source: this.options.branch ? source : commit, own: commit };
    const published = {};
    for (const path of files) this.#published.set(path, published);
    this.#isDirty = false;
    await this.#sourceRepository.follow?.(commit);
    return true;
  }

  /** Unshallows a shallow clone, if there is a remote that we fetch from. */
  async completeHistory(): Promise<void> {
    await this.#sourceRepository.branches.completeHistory?.();
  }

  /** When a file, by its path from the top, was last committed, in epoch milliseconds. */
  async committedAt(file: string): Promise<number | undefined> {
    const published = this.#published.get(file) ?? {};
    if (published.time !== undefined) return published.time;
    // In a shallow clone every file seems as new as the oldest commit, so no step would ever be late.
    await this.completeHistory();
    published.time = await committedAt(this.repository.git, this.#tips?.own ?? this.#tips?.source ?? 'HEAD', file);
    return published.time;
  }

  close(): void {
    this.#checkout.dispose();
    this.#sourceRepository.dispose?.();
  }

  async #writeOrUndo(write: () => readonly string[]): Promise<readonly string[]> {
    try {
      return write();
    } catch (error) {
      await this.#checkout.discard();
      this.#isDirty = false;
      throw error;
    }
  }

  async #move(commit: string, expected: string | undefined): Promise<boolean> {
    const { branches } = this.#sourceRepository;
    try {
      await branches.move(this.branch, commit, expected);
      return true;
    } catch (error) {
      // The branch itself tells a lost race from a refusal, and from a push whose answer was lost.
      const [tip] = await branches.tips([this.branch]).catch(() => [expected]);
      if (tip === expected) throw error;
      return tip !== undefined && contains(this.repository.git, tip, commit);
    }
  }

  async #listSubmodules(): Promise<string[]> {
    if (!existsSync(join(this.dir, '.gitmodules'))) return [];
    const entries = entriesOf(await this.#checkout.git('ls-files', '--stage', '-z'));
    return entries
      .filter((entry) => entry.startsWith(SUBMODULE_MODE))
      .map((entry) => entry.slice(entry.indexOf('\t') + 1));
  }
}
