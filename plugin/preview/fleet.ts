import { posix } from 'node:path';
import { formatDiagnostic } from '../../generators/base/diagnostics.js';
import { FLEET_FILE, groupOf, isAtOrBelow, type Fleet } from '../../generators/config/fleet-config.js';
import { planPools, type PoolPlan } from '../../generators/policy/pool-plan.js';
import type { Side } from '../../generators/preview/compare-folder.js';
import { FLEET_LIKE_NAME } from '../folder/find-folders.js';
import { fleetIn } from '../folder/read-fleet.js';
import type { TreeSnapshot } from '../git/snapshot.js';
import { readText } from '../system/files.js';

/** The fleet that the folders at `top` would be in after the merge. */
export async function fleetOfTree(tree: TreeSnapshot, top: string, named?: string): Promise<Fleet | undefined> {
  const isNear = (folder: string): boolean => isAtOrBelow(folder, top) || isAtOrBelow(top, folder);
  const candidates = [...tree.files.keys()].filter(
    (file) =>
      FLEET_LIKE_NAME.test(posix.basename(file)) && isNear(posix.dirname(file)) && !/(^|\/)\.[^/]+\//.test(file),
  );
  await tree.write(tree.filesIn([named ?? FLEET_FILE]));
  return fleetIn(
    {
      candidates,
      exists: (file) => tree.files.has(file),
      read: (file) => readText(file, { cwd: tree.dir, root: '.' }),
      hasWavegateFolder: (path) => tree.wavegateFolders(path).length > 0,
    },
    named,
  );
}

/** Every folder of each pool that the change touches, or of all pools if it touches the fleet file. */
export function pooledFolders(fleet: Fleet | undefined, tree: TreeSnapshot, changed: readonly string[]): string[] {
  const isTouched = (path: string): boolean =>
    changed.some((each) => each === fleet?.origin.file || isAtOrBelow(each, path));
  const pools = fleet?.groups.filter(({ path, gpus }) => gpus !== undefined && isTouched(path)) ?? [];
  return pools.flatMap(({ path }) => tree.wavegateFolders(path));
}

/** A pool with a folder that does not load cannot be planned. That folder's own error says so. */
export function previewFleet(
  fleet: Fleet | undefined,
  sides: ReadonlyMap<string, Side>,
): { pools: PoolPlan[]; errors: string[] } {
  if (!fleet || fleet.faults.length > 0) return { pools: [], errors: fleet?.faults.map(formatDiagnostic) ?? [] };
  const broken = new Set([...sides].flatMap(([path, { outcome }]) => (outcome ? [] : groupOf(fleet, path))));
  const projects = [...sides].flatMap(([path, { outcome }]) => {
    const group = groupOf(fleet, path);
    return outcome && !broken.has(group) ? { ...outcome.project, path, group } : [];
  });
  const { pools, faults } = planPools(fleet, projects);
  return { pools: pools.filter(({ queue }) => queue.length > 0), errors: faults.map(formatDiagnostic) };
}
