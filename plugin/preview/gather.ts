import { cpSync, existsSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, join, posix } from 'node:path';
import { Diagnostics, InputError } from '../../generators/base/diagnostics.js';
import { compareText } from '../../generators/base/records.js';
import type { Syncer } from '../../generators/config/config.js';
import { groupOf, type Fleet } from '../../generators/config/fleet-config.js';
import { STATE_FILE } from '../../generators/ledger/ledger-files.js';
import { needsEvidence } from '../../generators/policy/removal.js';
import { compareFolder, type FolderComparison, type Side } from '../../generators/preview/compare-folder.js';
import { previewOf, type Preview } from '../../generators/preview/report.js';
import { Secrets } from '../../generators/preview/secrets.js';
import { Evidence } from '../git/evidence.js';
import { namedFleetFile, type FleetFlags } from '../git/fleet-history.js';
import { openRepository, resolveCommit, type Repository } from '../git/repository.js';
import { ledgerFolderOf, TreeSnapshot, withAncestors } from '../git/snapshot.js';
import { confine } from '../system/files.js';
import { fleetOfTree, pooledFolders, previewFleet } from './fleet.js';
import { ABSENT, loadSide } from './load-side.js';
import { mergedTree } from './merge.js';

export interface PreviewRequest extends FleetFlags {
  readonly base: string;
  readonly head: string;
  /** Where the ledgers are, if not on the base. */
  readonly ledgerRef?: string;
  readonly for: Syncer;
}

interface Snapshots {
  readonly base: TreeSnapshot;
  readonly merged: TreeSnapshot;
  readonly bot?: TreeSnapshot;
}

/** A folder to compare, and the path that is loaded: the folder itself, or the one file that was named. */
interface PreviewedPath {
  readonly folder: string;
  readonly path: string;
}

/** The path need not be in the work tree: the change may add or delete it. */
async function locate(real: string, below = '.'): Promise<{ repository: Repository; top: string }> {
  if (!existsSync(`${real}/`)) return locate(dirname(real), posix.join(basename(real), below));
  const repository = await openRepository(real);
  return { repository, top: posix.join(repository.prefix, below) };
}

function previewedPathsAt(top: string, { base, merged }: Snapshots): PreviewedPath[] {
  if (base.files.has(top) || merged.files.has(top)) return [{ folder: posix.dirname(top), path: top }];
  const marked = new Set([...base.wavegateFolders(top), ...merged.wavegateFolders(top)]);
  if (marked.size > 0) return [...marked].sort(compareText).map((folder) => ({ folder, path: folder }));
  if ([base, merged].some((snapshot) => snapshot.filesIn([top]).length > 0)) return [{ folder: top, path: top }];
  throw new InputError({
    origin: { file: top },
    message: 'is on neither the base nor the head: commit it, or correct the path',
  });
}

/** Graph by graph, so that a ledger which only `to` has, as after `init`, stays. */
function copyLedgers(from: TreeSnapshot, to: TreeSnapshot, folder: string): void {
  const ledgers = ledgerFolderOf(folder);
  // Where a symlink leads out of the checkout, loading the folder reports it.
  const target = new Diagnostics().attempt(() => confine(ledgers, { cwd: to.dir, root: '.' }));
  if (target === undefined || (existsSync(target) && !statSync(target).isDirectory())) return;
  for (const name of from.namesIn(ledgers)) {
    rmSync(join(target, name), { recursive: true, force: true });
    cpSync(join(from.dir, ledgers, name), join(target, name), { recursive: true, verbatimSymlinks: true });
  }
}

/** Whether the base has the ledger that this file belongs to. */
function isInRecordedLedger(file: string, base: TreeSnapshot): boolean {
  return base.files.has(file) || base.files.has(posix.join(posix.dirname(file), STATE_FILE));
}

async function loadChanges(
  top: string,
  snapshots: Snapshots,
  syncer: Syncer,
  evidence: Readonly<Record<'base' | 'merged', Evidence>>,
  fleet: Fleet | undefined,
): Promise<{ changes: FolderComparison[]; pooled: Map<string, Side> }> {
  const { base, merged, bot } = snapshots;
  const changed = base.changedIn(merged);
  const touched = new Set(changed.flatMap(withAncestors));
  const units = previewedPathsAt(top, snapshots).filter(({ folder }) =>
    [...merged.inputsOf(folder)].some((input) => touched.has(input)),
  );
  const inPools = pooledFolders(fleet, merged, [...changed, ...units.map(({ folder }) => folder)]);
  const folders = [...units.map(({ folder }) => folder), ...inPools];
  await Promise.all([
    ...[base, merged].map((side) => side.write(side.filesIn(folders.flatMap((folder) => [...side.inputsOf(folder)])))),
    bot?.write(bot.filesIn(folders.map(ledgerFolderOf))),
  ]);
  const changes: FolderComparison[] = [];
  for (const { folder, path } of units) {
    const [existed, exists] = [base, merged].map(({ dir }) => existsSync(join(dir, path)));
    if (exists) copyLedgers(base, merged, folder);
    if (bot && existed) copyLedgers(bot, base, folder);
    if (bot && exists) copyLedgers(bot, merged, folder);
    const ledgerEdits = changed
      .filter((file) => `${file}/`.startsWith(`${ledgerFolderOf(folder)}/`))
      .map((file) => ({
        file,
        added: !isInRecordedLedger(file, base),
        deleted: !merged.files.has(file) && !bot?.files.has(file),
      }));
    const load = (side: 'base' | 'merged'): Promise<Side> =>
      loadSide(snapshots[side].dir, path, syncer, async (project) =>
        project.graphs.some(needsEvidence) ? evidence[side].weigh(project, folder) : project,
      );
    const before = existed ? await load('base') : ABSENT;
    changes.push({ path, before, after: exists ? await load('merged') : ABSENT, ledgerEdits });
  }
  const pooled = new Map<string, Side>();
  for (const folder of inPools) {
    const compared = changes.find(({ path }) => path === folder)?.after;
    if (!compared && bot) copyLedgers(bot, merged, folder);
    pooled.set(folder, compared ?? (await loadSide(merged.dir, folder, syncer, async (project) => project)));
  }
  return { changes, pooled };
}

/** What merging would do to each Wavegate folder at or below `path`. It reads commits alone, never the work tree. */
export async function gatherPreview(path: string, request: PreviewRequest): Promise<Preview> {
  if (path === '-') throw new InputError('preview compares commits, so it cannot read standard input: name a folder');
  const { repository, top } = await locate(confine(path, {}));
  const { git } = repository;
  const [base, head, bot] = await Promise.all([
    resolveCommit(git, request.base),
    resolveCommit(git, request.head),
    request.ledgerRef === undefined ? undefined : resolveCommit(git, request.ledgerRef),
  ]);
  const merged = await mergedTree(git, base, head);
  const snapshots: Snapshots = {
    base: new TreeSnapshot(repository, base),
    merged: new TreeSnapshot(repository, merged),
    ...(bot && { bot: new TreeSnapshot(repository, bot) }),
  };
  const all: TreeSnapshot[] = Object.values(snapshots);
  const evidenceOf = (tree: string): Evidence => new Evidence({ repository, tip: base, tree: async () => tree });
  const evidence = { base: evidenceOf(base), merged: evidenceOf(merged) };
  try {
    await Promise.all(all.map((snapshot) => snapshot.open()));
    const fleet = await fleetOfTree(snapshots.merged, top, namedFleetFile(request, repository.top));
    const { changes, pooled } = await loadChanges(top, snapshots, request.for, evidence, fleet);
    const secrets = new Secrets();
    secrets.learn(changes.map(({ before, after }) => [before.content, after.content]));
    return previewOf(
      base,
      head,
      changes.map((change) => compareFolder({ ...change, group: groupOf(fleet, change.path) }, secrets)),
      previewFleet(fleet, pooled),
    );
  } finally {
    for (const opened of [...all, evidence.base, evidence.merged]) opened.dispose();
  }
}
