import { posix } from 'node:path';
import type { History } from '../../generators/adopt/adoption.js';
import { Diagnostics, InputError } from '../../generators/base/diagnostics.js';
import { LEDGER_FOLDER } from '../../generators/config/config.js';
import type { ObjectName } from '../../generators/kube/manifest.js';
import { ledgerFolderName, parseGeneration, STATE_FILE } from '../../generators/ledger/ledger-files.js';
import type { Generation } from '../../generators/ledger/ledger.js';
import { checkNoBotFollows } from '../git/bot-branch.js';
import { currentBranch, remoteBranches, upstreamOf } from '../git/branches.js';
import { openRepository, type Repository } from '../git/repository.js';
import { messageOf, say } from '../system/terminal.js';

/** How far back to look. What matters is at most a rollout or two old. */
const MAX_COMMITS = '--max-count=1000';

interface Remote {
  /** The tip of the branch that the source is on. */
  readonly source?: string;
  readonly others: readonly string[];
}

async function askRemote(repository: Repository, ref: string | undefined, botBranch?: string): Promise<Remote> {
  const { git } = repository;
  const branch = ref ?? (await currentBranch(git));
  const upstream = branch && (await upstreamOf(git, branch));
  if (!upstream) return { others: [] };
  try {
    const branches = [upstream.branch, ...(botBranch ? [botBranch] : [])];
    const [source, ...others] = await remoteBranches(repository, upstream.remote).tips(branches);
    return { source, others: others.filter((tip) => tip !== undefined) };
  } catch (error) {
    say(`warning: could not check that this checkout is up to date: ${messageOf(error)}`);
    return { others: [] };
  }
}

function generationIn(text: string): Generation | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return new Diagnostics().attempt(() => parseGeneration({ value, origin: { file: 'history' } }));
  } catch {
    // A version that was committed with conflict markers.
    return undefined;
  }
}

/** The past of a folder's ledgers, on every branch and on the remote. A folder outside Git has none. */
export class LedgerHistory {
  static async open(folder: string, { ref, branch }: { ref?: string; branch?: string }): Promise<LedgerHistory> {
    const repository = await openRepository(folder).catch(() => undefined);
    return new LedgerHistory(repository, repository ? await askRemote(repository, ref, branch) : { others: [] });
  }

  private constructor(
    private readonly repository: Repository | undefined,
    private readonly remote: Remote,
  ) {}

  /** The same for another folder, by its path from the top. */
  at(prefix: string): LedgerHistory {
    return new LedgerHistory(this.repository && { ...this.repository, prefix }, this.remote);
  }

  /** Where a bot's branch has the ledger, the work tree's is stale by design, and a new one there would be ignored. */
  async checkNotOnBotBranch(): Promise<void> {
    const branch = this.repository && (await currentBranch(this.repository.git));
    if (this.repository && branch) await checkNoBotFollows(this.repository.git, branch, this.repository.prefix);
  }

  /** A checkout that lacks the latest steps looks like a rewound ledger, and needs no repair. */
  async checkUpToDate(): Promise<void> {
    if (!this.repository || !this.remote.source) return;
    const { git, prefix } = this.repository;
    const missing = Number(
      await git('rev-list', '--count', `HEAD..${this.remote.source}`, '--', `:(literal)${prefix}`),
    );
    if (missing === 0) return;
    throw new InputError(
      `this checkout lacks ${missing} of the remote's commits to this folder: run git pull, and adopt only if it is still needed then`,
    );
  }

  async of(graph: ObjectName, ids: readonly string[]): Promise<History> {
    const steps = await this.#log(graph, STATE_FILE, '--patch', '--unified=0', '--text', '--no-ext-diff', '--no-color');
    const sequences = [...steps.matchAll(/^[-+]\s*"sequence": (\d{1,15}),/gm)].map(([, count]) => Number(count));
    const generations: Generation[] = [];
    for (const id of ids) {
      const changes = await this.#log(graph, `generation-${id}.json`, '--raw', '--no-abbrev');
      const blobs = [...changes.matchAll(/^:\d+ \d+ (\w+) (\w+) /gm)].flatMap((ids) => ids.slice(1).reverse());
      for (const blob of new Set(blobs.filter((each) => /[^0]/.test(each)))) {
        const generation = generationIn((await this.repository?.git('cat-file', 'blob', blob)) ?? '');
        if (generation) generations.push(generation);
      }
    }
    return { sequence: Math.max(0, ...sequences), generations };
  }

  async #log(graph: ObjectName, file: string, ...format: string[]): Promise<string> {
    if (!this.repository) return '';
    const { git, prefix } = this.repository;
    const { source, others } = this.remote;
    const path = `:(literal)${posix.join(prefix, LEDGER_FOLDER, ledgerFolderName(graph), file)}`;
    // With --branch, a step can be part of a merge commit.
    const walk = ['--all', ...(source ? [source] : []), ...others, '--full-history', '--diff-merges=first-parent'];
    return git('log', ...walk, MAX_COMMITS, '--no-show-signature', '--no-renames', '--format=', ...format, '--', path);
  }
}
