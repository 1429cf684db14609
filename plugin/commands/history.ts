import { existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Command } from 'commander';
import { InputError } from '../../generators/base/diagnostics.js';
import { FLEET_FILE } from '../../generators/config/fleet-config.js';
import { parseFleet } from '../folder/read-fleet.js';
import { checkNoBotFollows } from '../git/bot-branch.js';
import { currentBranch, refOf, remoteBranches, upstreamOf } from '../git/branches.js';
import { namedFleetFile, withSoundGroups } from '../git/fleet-history.js';
import type { Git } from '../git/git.js';
import { readHistory } from '../git/read-history.js';
import { contains, isShallow, openRepository, tipOf, type Repository } from '../git/repository.js';
import { historyJson } from '../reports/history-json.js';
import { historyText } from '../reports/history-text.js';
import { readText } from '../system/files.js';
import { messageOf, print, say, sayWarnings } from '../system/terminal.js';
import { fleetOption, graphOption, outputOption, recursiveOption } from './options.js';

interface HistoryOptions {
  readonly graph?: string[];
  readonly since?: string;
  readonly recursive?: boolean;
  readonly remote?: boolean;
  readonly branch?: string;
  readonly fleet?: string;
  readonly output: 'text' | 'json';
}

const SECONDS_IN: Readonly<Record<string, number>> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };

/** Git would take `7d` for the 7th of the month, and a date alone for this time of that day. */
async function parseSince(git: Git, text: string): Promise<number> {
  const refusal = new InputError(
    `--since ${text}: give a span such as 90m, 12h, 7d or 2w, or a date such as 2026-03-01`,
  );
  const [, count, unit = ''] = /^(\d+)([a-z]*)$/i.exec(text) ?? [];
  const seconds = SECONDS_IN[unit];
  if (count && typeof seconds === 'number') return Date.now() - Number(count) * seconds * 1000;
  const isDate = /^\d{4}-\d\d-\d\d$/.test(text);
  if (count || (isDate && Number.isNaN(Date.parse(text)))) throw refusal;
  // Unlike `log --since`, this refuses words that are no date.
  const flags = ['--type=expiry-date', `--default=${isDate ? `${text} 00:00:00` : text}`];
  return Number(await git('config', ...flags, '--get', 'wavegate.unset').catch(() => Promise.reject(refusal))) * 1000;
}

async function branchOfFleet({ top, git }: Repository, options: HistoryOptions): Promise<string | undefined> {
  const named = namedFleetFile(options, top);
  const file = named ?? FLEET_FILE;
  if (!named && !existsSync(join(top, file))) return undefined;
  const text = readText(file, { cwd: top, root: top });
  const fleet = parseFleet(() => text, file);
  sayWarnings(fleet.faults);
  return (await withSoundGroups(fleet, git, 'HEAD'))?.branch;
}

async function upstream(git: Git): Promise<{ remote: string; branch?: string }> {
  const branch = await currentBranch(git);
  return (branch && (await upstreamOf(git, branch))) || { remote: 'origin', branch };
}

async function remoteTip(repository: Repository, named: string | undefined): Promise<string> {
  const { remote, branch: followed } = await upstream(repository.git);
  const branch = named ?? followed;
  if (!branch) throw new InputError('no branch is checked out: name one with --branch');
  const branches = remoteBranches(repository, remote);
  const [tip] = await branches.tips([branch]);
  if (!tip) throw new InputError(`the remote has no branch ${branch}`);
  await branches.completeHistory?.();
  return tip;
}

/** Wavegate's own branch is seldom checked out, so what was last fetched of it counts too. */
async function localTip({ git }: Repository, branch: string | undefined): Promise<string> {
  if (!branch) return 'HEAD';
  const { remote } = await upstream(git);
  const [own, fetched] = await Promise.all([tipOf(git, refOf(branch)), tipOf(git, `refs/remotes/${remote}/${branch}`)]);
  const tip = own && (!fetched || !(await contains(git, fetched, own))) ? own : fetched;
  if (!tip) throw new InputError(`this clone has no branch ${branch}: add --remote, or name another with --branch`);
  return tip;
}

/** Most often the steps are elsewhere. */
async function explainNothing({ git, prefix }: Repository, { recursive, branch }: HistoryOptions): Promise<void> {
  say(`No rollout is recorded${recursive ? '' : ' for this folder. --recursive adds those below it'}.`);
  const source = branch ? undefined : await currentBranch(git);
  if (source) await checkNoBotFollows(git, source, prefix).catch((error) => say(`warning: ${messageOf(error)}`));
}

async function history(path: string, options: HistoryOptions): Promise<void> {
  const found = statSync(path, { throwIfNoEntry: false });
  if (!found) throw new InputError(`${path}: no such folder; for one that is gone, give its parent and --recursive`);
  const repository = await openRepository(found.isDirectory() ? path : dirname(path));
  const { git, prefix } = repository;
  const since = options.since === undefined ? undefined : await parseSince(git, options.since);
  const branch = options.branch ?? (await branchOfFleet(repository, options));
  const tip = await (options.remote ? remoteTip : localTip)(repository, branch);
  const query = { path: prefix, recursive: options.recursive, graphs: options.graph, since };
  const [read, isCut] = await Promise.all([readHistory(git, tip, query), isShallow(git)]);
  if (isCut)
    say('warning: this clone is shallow, so older rollouts are missing: add --remote, or run git fetch --unshallow');
  if (read.graphs.length === 0) await explainNothing(repository, { ...options, branch });
  // JSON escapes the first 32 control characters, and leaves these.
  const escape = (control: string): string => `\\u00${control.charCodeAt(0).toString(16)}`;
  if (options.output === 'text') print(historyText(read));
  else print(`${JSON.stringify(historyJson(read), null, 2).replace(/[\x7f-\x9f]/g, escape)}\n`);
}

export function define(program: Command): void {
  program
    .command('history')
    .description('list past rollouts: when, whose commit, what changed and how each ended')
    .argument('[path]', 'a folder in a Git work tree', '.')
    .addOption(graphOption())
    .option('--since <when>', 'only from this date, or for a span such as 7d')
    .addOption(recursiveOption())
    .option('--remote', "read the remote's branch instead of this clone's")
    .option('--branch <name>', "the branch that `advance --branch` commits to (default: the fleet file's)")
    .addOption(fleetOption())
    .addOption(outputOption('text', 'json'))
    .action(history);
}
