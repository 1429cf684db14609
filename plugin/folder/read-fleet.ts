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

/** A repository's files, on disk or in a commit. Paths are from its top. */
export interface FleetFiles {
  /** Those whose names are like a fleet file's, in the folders that hold the command's path or lie below it. */
  readonly candidates: readonly string[];
  exists(file: string): boolean;
  read(file: string): string;
  hasWavegateFolder(path: string): boolean;
}

/** A file that was passed over would leave its windows and its order unkept, so any other is a fault. */
export function fleetIn(files: FleetFiles, named?: string): Fleet | undefined {
  const file = named ?? FLEET_FILE;
  const exists = named !== undefined || files.exists(file);
  const remedy = exists
    ? `a second fleet file, beside ${file}: merge the two`
    : `a fleet is read from ${FLEET_FILE} at the top of the repository: move this file there, or name it with --fleet`;
  const strays = files.candidates
    .filter((other) => other !== file)
    .map((other): Diagnostic => ({ origin: { file: other, lineOf: () => 1 }, message: remedy }));
  if (!exists && strays.length === 0) return undefined;
  const fleet = parseFleet(() => (exists ? files.read(file) : ''), file);
  const message = 'has no Wavegate folder: correct it, or run `wavegate init` there';
  const empty = fleet.groups.flatMap(({ path }, at) =>
    files.hasWavegateFolder(path) ? [] : { origin: fleet.origin, path: ['groups', at, 'path'], message },
  );
  return { ...fleet, faults: [...fleet.faults, ...strays, ...empty] };
}

function ancestorsOf(path: string): string[] {
  return path === '.' ? [] : [posix.dirname(path), ...ancestorsOf(posix.dirname(path))];
}

/** The fleet that the folders at `path` are in, if there is one. `path` and the `named` file are relative to `top`. */
export function readFleet(top: string, path: string, named?: string): Fleet | undefined {
  const isFleetLike = (name: string): boolean => FLEET_LIKE_NAME.test(name);
  const below = findFoldersWith(join(top, path), isFleetLike).map((folder) => posix.join(path, folder));
  const candidates = [...ancestorsOf(path), ...below].flatMap((folder) =>
    readdirSync(join(top, folder))
      .filter(isFleetLike)
      .map((name) => posix.join(folder, name)),
  );
  const files: FleetFiles = {
    candidates,
    exists: (file) => existsSync(join(top, file)),
    read: (file) => readText(file, { cwd: top, root: top }),
    hasWavegateFolder: (folder) =>
      existsSync(join(top, folder, '/')) && findWavegateFolders(join(top, folder)).length > 0,
  };
  return fleetIn(files, named);
}
