import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { InputError } from '../../generators/base/diagnostics.js';
import { FLEET_FILE, type Fleet } from '../../generators/config/fleet-config.js';
import { findWavegateFolders } from '../folder/find-folders.js';
import { parseFleet } from '../folder/read-fleet.js';
import { confine, readText } from '../system/files.js';
import { namedFleetFile } from './fleet-history.js';
import { openRepository } from './repository.js';

export interface FleetToInstall {
  readonly fleet?: Fleet;
  /** The Wavegate folders at or below the path, from the top of the repository. */
  readonly folders: readonly string[];
}

/** `install` may come before any folder, and outside a repository the current folder stands for its top. */
export async function fleetToInstall(named: string | undefined, path: string): Promise<FleetToInstall> {
  const top = (await openRepository('.').catch(() => undefined))?.top ?? confine('.', {});
  const file = namedFleetFile({ fleet: named }, top) ?? FLEET_FILE;
  if (named === undefined && !existsSync(join(top, file))) return { folders: [] };
  const fleet = parseFleet(() => readText(file, { cwd: top }), file);
  if (fleet.faults.length > 0) throw new InputError(fleet.faults);
  const below = existsSync(join(top, path, '/')) ? findWavegateFolders(join(top, path)) : [];
  return { fleet, folders: below.map((folder) => posix.join(path, folder)) };
}
