import { posix } from 'node:path';
import { InputError } from '../../generators/base/diagnostics.js';
import { LEDGER_FOLDER } from '../../generators/config/config.js';
import { generationIn } from '../../generators/history/released-steps.js';
import { STATE_FILE } from '../../generators/ledger/ledger-files.js';
import { isWrittenText } from '../folder/out-folder.js';
import type { Checkout } from './checkout.js';
import { entriesOf, type Git } from './git.js';
import { contains, isShallow, resolveCommit } from './repository.js';

const SOURCE_TRAILER = 'Wavegate-Source';
const COPIED_TRAILER = 'Wavegate-Source-Commit';
const BOTS_OWN = ['--first-parent', '--basic-regexp', `--grep=^${SOURCE_TRAILER}: `];
const LEDGERS = `:(glob)**/${LEDGER_FOLDER}/**`;

async function ledgerFilesAdded(git: Git, from: string, to: string): Promise<string[]> {
  return entriesOf(await git('diff-tree', '-r', '-z', '--name-only', '--diff-filter=A', from, to, '--', LEDGERS));
}

function ledgersAmong(files: readonly string[]): string[] {
  return files.filter((file) => posix.basename(file) === STATE_FILE).map((file) => posix.dirname(file));
}

/** The folders of the ledgers that `to` has and `from` lacks. */
async function ledgersAdded(git: Git, from: string, to: string): Promise<string[]> {
  return ledgersAmong(await ledgerFilesAdded(git, from, to));
}

/** The empty ledgers of folders that the source no longer has. Each would go on claiming its graph's name. */
async function spentLedgers(git: Git, source: string, bot: string): Promise<string[]> {
  const files = await ledgerFilesAdded(git, source, bot);
  const withWorkers = new Set(files.filter(generationIn).map((file) => posix.dirname(file)));
  const spent: string[] = [];
  for (const ledger of ledgersAmong(files).filter((each) => !withWorkers.has(each))) {
    const folder = posix.dirname(posix.dirname(ledger));
    if (!(await git('ls-tree', '--name-only', source, '--', `:(literal)${folder}`))) spent.push(ledger);
  }
  return spent;
}

/** Every output folder, whichever `advance` wrote it: one that we dropped would be pruned from its cluster. */
async function outputFolders(git: Git, lastCopied: string, bot: string, isGuess: boolean): Promise<string[]> {
  const indexes = ':(glob)*/**/kustomization.yaml';
  const files = entriesOf(
    await git('diff-tree', '-r', '-z', '--name-only', '--diff-filter=A', lastCopied, bot, '--', indexes),
  );
  const folders: string[] = [];
  for (const file of files) {
    const isOurs = !isGuess || isWrittenText(file, await git('cat-file', 'blob', `${bot}:${file}`));
    if (isOurs) folders.push(posix.dirname(file));
  }
  return folders;
}

/** Marks a commit on a bot's branch with the branch, the folder and the commit that it follows. */
export function sourceTrailers(sourceBranch: string, path: string, commit: string): string[] {
  return [`${SOURCE_TRAILER}: ${sourceBranch}:${path}`, `${COPIED_TRAILER}: ${commit}`];
}

/** Its files are replaced by the source's, so it must not be somebody's own branch. A few repairs on top are allowed. */
async function checkIsBots(git: Git, bot: string): Promise<void> {
  const format = `--format=%(trailers:key=${SOURCE_TRAILER})`;
  if ((await git('log', '--no-show-signature', '--first-parent', '--max-count=10', format, bot)).trim()) return;
  throw new InputError('--branch names a branch that Wavegate did not make: name a new one, for Wavegate alone');
}

/** Where a bot's branch holds this folder's ledger, a commit to the source's own copy would do nothing, and say it did. */
export async function checkNoBotFollows(git: Git, sourceBranch: string, path: string): Promise<void> {
  const format = `--format=%(refname:short) %(trailers:key=${SOURCE_TRAILER},valueonly,separator=%x20)`;
  for (const line of (await git('for-each-ref', format, 'refs/heads', 'refs/remotes')).split('\n')) {
    const [, ref, followed, folder] = /^(\S+) ([^:]+):(.*)$/.exec(line) ?? [];
    const overlaps =
      [path, folder].includes('.') || `${path}/`.startsWith(`${folder}/`) || folder?.startsWith(`${path}/`);
    if (followed !== sourceBranch || !overlaps || ref?.endsWith(`/${sourceBranch}`) || ref === sourceBranch) continue;
    throw new InputError(
      `the ledger that moves is on ${ref}: name that branch with --branch, or delete it if it is out of use`,
    );
  }
}

const TOO_SHALLOW =
  "this clone is too shallow to tell Wavegate's files from the source's: run git fetch --unshallow, or add --push";

/** Release 0.1.0 names it in no trailer, but makes it a parent. */
async function copiedAsParent(git: Git, source: string, bot: string): Promise<string> {
  const commits = (await git('rev-list', '--parents', ...BOTS_OWN, bot, `^${source}`))
    .split('\n')
    .map((line) => line.split(' '));
  const [id, ...parents] = commits.find((ids) => ids.length > 2) ?? commits.at(-1) ?? [];
  // None is listed once the bot's branch has been merged into the source's.
  const copied = id ? parents.at(-1) : source;
  // Someone may have merged a later one by hand.
  if (copied) return (await contains(git, source, copied)) ? git('merge-base', source, bot) : copied;
  throw new InputError(
    (await isShallow(git))
      ? TOO_SHALLOW
      : "--branch names a branch that has lost the history that tells Wavegate's files from the source's: restore it, or run `wavegate adopt` with a new --branch",
  );
}

/** The commit of the source that the bot's files were last laid over, unless a rewrite of the source has taken it. */
async function lastCopiedSource(git: Git, source: string, bot: string): Promise<string | undefined> {
  const format = `--format=%(trailers:key=${COPIED_TRAILER},valueonly)`;
  const named = (await git('log', '-1', '--no-show-signature', ...BOTS_OWN, format, bot)).trim();
  if (!named) return copiedAsParent(git, source, bot);
  const commit = await resolveCommit(git, named).catch(() => undefined);
  if (!commit && (await isShallow(git))) throw new InputError(TOO_SHALLOW);
  return commit;
}

/**
 * Lays the bot's ledgers and rendered output over a checkout of the source. A ledger on the source's branch counts only
 * when it is new there, as after `init`: an older one is stale, and would bring back a graph that the bot has removed.
 */
export async function overlayBotFiles({ git }: Checkout, source: string, bot: string): Promise<void> {
  await checkIsBots(git, bot);
  const lastCopied = await lastCopiedSource(git, source, bot);
  const isDropped = !lastCopied || !(await contains(git, source, lastCopied));
  const unknownToBot = new Set(await ledgersAdded(git, bot, source));
  const seeds: string[] = [];
  for (const folder of lastCopied ? await ledgersAdded(git, lastCopied, source) : unknownToBot) {
    // A rewrite can bring back a ledger that had left both branches.
    const isBack = isDropped && (await git('rev-list', '-1', '--full-history', bot, '--', `:(literal)${folder}`));
    if (unknownToBot.has(folder) && !isBack) seeds.push(folder);
  }
  const leftOut = [...seeds, ...(await spentLedgers(git, source, bot))];
  const ledgers = [LEDGERS, ...leftOut.map((folder) => `:(exclude,literal)${folder}`)];
  const outputs = (await outputFolders(git, lastCopied ?? source, bot, !lastCopied)).map(
    (folder) => `:(literal)${folder}`,
  );
  const restore = (paths: string[]): Promise<string> =>
    git('restore', '--staged', '--worktree', `--source=${bot}`, '--', ...paths);
  if (await git('diff-tree', '-r', '--name-only', source, bot, '--', ...ledgers)) await restore(ledgers);
  if (outputs.length > 0) await restore(outputs);
}
