import { existsSync, statSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { InputError } from '../../generators/base/diagnostics.js';
import { FLEET_FILE, type Fleet } from '../../generators/config/fleet-config.js';
import { parseFleet, readFleet } from '../folder/read-fleet.js';
import { confine, displayPath } from '../system/files.js';
import type { Git } from './git.js';
import { openRepository } from './repository.js';
import type { Workspace } from './workspace.js';

const MAX_VERSIONS_TRIED = 20;

export interface FleetFlags {
  readonly fleet?: string;
  readonly repo?: string;
}

/** The file that --fleet names, from the top of the repository. With --repo it is given that way. */
export function namedFleetFile({ fleet, repo }: FleetFlags, top: string): string | undefined {
  const file = fleet && (repo ? posix.normalize(fleet) : displayPath(confine(fleet, {}), { cwd: top }));
  if (file && (posix.isAbsolute(file) || file.split('/').includes('..')))
    throw new InputError(`--fleet ${fleet}: give a file inside the repository`);
  return file;
}

async function fleetAt(git: Git, revision: string, file: string): Promise<Fleet | undefined> {
  const text = await git('cat-file', 'blob', `${revision}:${file}`).catch(() => undefined);
  return text === undefined ? undefined : parseFleet(() => text, file);
}

/** The newest version of the file that parses, in the history of a revision. None once the file is deleted. */
async function soundFleetAt(
  git: Git,
  revision: string,
  file: string,
  completeHistory?: () => Promise<void>,
): Promise<Fleet | undefined> {
  const newest = await fleetAt(git, revision, file);
  if (!newest?.faults.length) return newest;
  await completeHistory?.();
  const flags = [`-${MAX_VERSIONS_TRIED}`, '--first-parent', '--no-show-signature', '--format=%H'];
  const commits = await git('log', ...flags, revision, '--', `:(literal)${file}`);
  for (const commit of commits.split('\n').filter(Boolean).slice(1)) {
    const fleet = await fleetAt(git, commit, file);
    if (!fleet?.faults.length) return fleet;
  }
  return undefined;
}

/** The fleet whose `branch` counts at a revision. A mistyped --fleet must not pass for a fleet that has none. */
export async function fleetNamingBranch(
  git: Git,
  revision: string,
  named: string | undefined,
  completeHistory?: () => Promise<void>,
): Promise<Fleet | undefined> {
  const fleet = await soundFleetAt(git, revision, named ?? FLEET_FILE, completeHistory);
  if (fleet || !named || (await git('rev-list', '-1', revision, '--', `:(literal)${named}`))) return fleet;
  throw new InputError(`--fleet ${named}: no such file is committed: correct the path, or commit it`);
}

/** A file that no longer parses would lose each folder its cluster, and so stop reverts too. */
export async function withSoundGroups(
  fleet: Fleet | undefined,
  git: Git,
  revision: string,
): Promise<Fleet | undefined> {
  if (!fleet || fleet.faults.length === 0 || fleet.groups.length > 0) return fleet;
  const sound = await soundFleetAt(git, revision, fleet.origin.file);
  return sound ? { ...sound, faults: fleet.faults } : fleet;
}

/** The fleet of a workspace's folders, as of its last sync. */
export async function committedFleet(workspace: Workspace): Promise<Fleet | undefined> {
  const { dir, path, repository, options, sourceTip } = workspace;
  const folder = existsSync(join(dir, path, '/')) ? path : '.';
  return withSoundGroups(readFleet(dir, folder, namedFleetFile(options, repository.top)), repository.git, sourceTip);
}

/** The fleet as the work tree has it, and the path of the folder from the top. Outside a repository there is none. */
export async function workTreeFleet(path: string, flags: FleetFlags): Promise<{ fleet?: Fleet; prefix: string }> {
  const found = path === '-' ? undefined : statSync(path, { throwIfNoEntry: false });
  const repository = found && (await openRepository(found.isDirectory() ? path : dirname(path)).catch(() => undefined));
  if (!repository && flags.fleet) throw new InputError(`--fleet needs ${path} to be in a Git work tree`);
  if (!repository) return { prefix: '.' };
  const { top, prefix, git } = repository;
  return { fleet: await withSoundGroups(readFleet(top, prefix, namedFleetFile(flags, top)), git, 'HEAD'), prefix };
}
