import { existsSync, readdirSync } from 'node:fs';
import { join, posix } from 'node:path';
import { Diagnostics, parseWith, type Diagnostic } from '../../generators/base/diagnostics.js';
import { FLEET_FILE, FleetConfig, fleetOf, type Fleet } from '../../generators/config/fleet-config.js';
import { readText } from '../system/files.js';
import { findFoldersWith, findWavegateFolders, FLEET_LIKE_NAME } from './find-folders.js';
import { parseSettingsDocument } from './read-config.js';

/** A text that cannot be read gives an empty fleet, with its faults. `file` is from the top of the repository. */
export function parseFleet(read: () => string, file: string): Fleet {
  const diagnostics = new Diagnostics();
  const fleet = diagnostics.attempt(() => {
    const { value, origin = { file } } = parseSettingsDocument(read(), file) ?? {};
    return fleetOf(parseWith(FleetConfig, value ?? {}, origin), file, origin);
  });
  return fleet ?? { ...fleetOf(FleetConfig.parse({}), file, { file }), faults: diagnostics.errors };
}

function ancestorsOf(path: string): string[] {
  return path === '.' ? [] : [posix.dirname(path), ...ancestorsOf(posix.dirname(path))];
}

/** One that is passed over would leave its windows and its order unkept. */
function strayFiles(top: string, path: string, file: string): Diagnostic[] {
  const isFleetLike = (name: string): boolean => FLEET_LIKE_NAME.test(name);
  const below = findFoldersWith(join(top, path), isFleetLike).map((folder) => posix.join(path, folder));
  const found = [...ancestorsOf(path), ...below].flatMap((folder) =>
    readdirSync(join(top, folder))
      .filter(isFleetLike)
      .map((name) => posix.join(folder, name)),
  );
  const remedy = existsSync(join(top, file))
    ? `a second fleet file, beside ${file}: merge the two`
    : `a fleet is read from ${FLEET_FILE} at the top of the repository: move this file there, or name it with --fleet`;
  return found
    .filter((other) => other !== file)
    .map((other) => ({ origin: { file: other, lineOf: () => 1 }, message: remedy }));
}

function emptyGroups({ groups, origin }: Fleet, top: string): Diagnostic[] {
  return groups.flatMap(({ path }, at) =>
    existsSync(join(top, path, '/')) && findWavegateFolders(join(top, path)).length > 0
      ? []
      : [
          {
            origin,
            path: ['groups', at, 'path'],
            message: 'has no Wavegate folder: correct it, or run `wavegate init` there',
          },
        ],
  );
}

/** The fleet that the folders at `path` are in, if there is one. `path` and the `named` file are relative to `top`. */
export function readFleet(top: string, path: string, named?: string): Fleet | undefined {
  const file = named ?? FLEET_FILE;
  const strays = strayFiles(top, path, file);
  const exists = named !== undefined || existsSync(join(top, file));
  if (!exists && strays.length === 0) return undefined;
  const fleet = parseFleet(() => (exists ? readText(file, { cwd: top, root: top }) : ''), file);
  return { ...fleet, faults: [...fleet.faults, ...strays, ...emptyGroups(fleet, top)] };
}
