import { posix } from 'node:path';
import { InputError } from '../../generators/base/diagnostics.js';
import type { Fleet } from '../../generators/config/fleet-config.js';
import { parseFleet } from '../folder/read-fleet.js';
import { confine, displayPath } from '../system/files.js';
import type { Git } from './git.js';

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

/** The newest version of the file that parses, in the history of a revision. None once the file is deleted. */
export async function soundFleetAt(git: Git, revision: string, file: string): Promise<Fleet | undefined> {
  const flags = [`-${MAX_VERSIONS_TRIED}`, '--first-parent', '--no-show-signature', '--format=%H'];
  const commits = await git('log', ...flags, revision, '--', `:(literal)${file}`);
  for (const commit of commits.split('\n').filter(Boolean)) {
    const text = await git('cat-file', 'blob', `${commit}:${file}`).catch(() => undefined);
    if (text === undefined) return undefined;
    const fleet = parseFleet(() => text, file);
    if (fleet.faults.length === 0) return fleet;
  }
  return undefined;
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
