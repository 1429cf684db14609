import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { InputError } from '../../generators/base/diagnostics.js';
import type { Fleet } from '../../generators/config/fleet-config.js';
import { needsEvidence } from '../../generators/policy/removal.js';
import type { Contexts } from '../cluster/contexts.js';
import { ledgerPathOf } from '../folder/ledger-store.js';
import { isFile, loadProject, type LoadOptions } from '../folder/load-project.js';
import { readFleet } from '../folder/read-fleet.js';
import { namedFleetFile, withSoundGroups, type FleetFlags } from '../git/fleet-history.js';
import { gitIn } from '../git/git.js';
import { committedAt } from '../git/repository.js';
import { weighAllInWorkTree } from '../git/work-tree.js';
import { confine, displayPath, isWithin } from '../system/files.js';
import { gatherHoldings, type Holdings, type ProjectSource } from './holdings.js';
import { StepClock } from './step-clock.js';

export interface WorkTreeOptions extends LoadOptions, FleetFlags {
  readonly recursive?: boolean;
  readonly contexts?: Contexts;
}

/** The top of the repository that holds a folder, or else of all that the command may read. */
function topOf(folder: string, { root }: LoadOptions): string {
  const limit = confine(root ?? '.', {});
  for (let above = folder; above !== dirname(above); above = dirname(above)) {
    if (existsSync(join(above, '.git')) || (root !== undefined && above === limit)) return above;
  }
  return isWithin(limit, folder) ? limit : folder;
}

/** The fleet file as it is on disk. A file or a pipe is in no fleet. */
export async function fleetAround(
  path: string,
  options: WorkTreeOptions,
): Promise<{ top: string; folder: string; fleet?: Fleet } | undefined> {
  if (path === '-' || isFile(path) || !existsSync(path)) {
    if (options.recursive) throw new InputError(`${path}: --recursive needs a folder`);
    return undefined;
  }
  const top = topOf(confine(path, options), options);
  const folder = relative(top, confine(path, options)) || '.';
  const written = readFleet(top, folder, namedFleetFile(options, top));
  return { top, folder, fleet: await withSoundGroups(written, gitIn(top), 'HEAD').catch(() => written) };
}

/** The files as they are. With `isBrief`, Git is asked only about graphs that the source lacks. */
export async function readWorkTree(path: string, options: WorkTreeOptions, isBrief = false): Promise<Holdings> {
  const around = await fleetAround(path, options);
  const flag = (['config', 'ledger', 'namespace', 'target'] as const).find((name) => options[name] !== undefined);
  if (options.recursive && flag) throw new InputError(`--${flag} is for one folder: drop it, or --recursive`);
  const alone = (): Holdings => ({
    projects: [loadProject(path, options)],
    steppedPaths: new Set([path]),
    errors: [],
    unloaded: [],
  });
  const holdings =
    around && (around.fleet || options.recursive)
      ? await gatherHoldings({
          ...around,
          path: around.folder,
          recursive: options.recursive,
          contexts: options.contexts,
          load: async (folder) =>
            folder === around.folder
              ? loadProject(path, options)
              : loadProject(displayPath(join(around.top, folder), {}), { root: options.root }),
        })
      : alone();
  if (isBrief && !holdings.projects.some(({ graphs }) => graphs.some(needsEvidence))) return holdings;
  return { ...holdings, projects: await weighAllInWorkTree(holdings.projects) };
}

export function workTreeProjects(path: string, options: WorkTreeOptions): ProjectSource {
  let holdings: Holdings = { projects: [], steppedPaths: new Set(), errors: [], unloaded: [] };
  return {
    get holdings() {
      return holdings;
    },
    sync: async () => void (holdings = await readWorkTree(path, options)),
    // Outside a repository there is no history, and so no time.
    newClock: () =>
      new StepClock(async (graph, projectPath, file) => {
        const ledgerDir = holdings.projects.find((project) => project.path === projectPath)?.ledgerDir ?? '';
        return committedAt(gitIn(ledgerPathOf(ledgerDir, graph)), 'HEAD', file).catch(() => undefined);
      }),
    close: () => undefined,
  };
}
