import { Workspace } from '../git/workspace.js';
import { BranchProjects } from './branch-projects.js';
import type { ProjectSource } from './holdings.js';
import { fleetAround, workTreeProjects, type WorkTreeOptions } from './work-tree-projects.js';

export interface SourceOptions extends WorkTreeOptions {
  readonly remote?: boolean;
  readonly branch?: string;
  readonly ref?: string;
}

/** For a command that only reads: the work tree, unless a flag or the fleet file says that the ledger moves on the remote. */
export async function openSource(path: string, options: SourceOptions): Promise<ProjectSource> {
  const branch = options.branch ?? (options.repo ? undefined : (await fleetAround(path, options))?.fleet?.branch);
  const { repo, ref, fleet } = options;
  const source =
    options.remote || repo || branch
      ? new BranchProjects(
          await Workspace.open(path, { push: true, readOnly: true, branch, repo, ref, fleet }),
          options,
        )
      : workTreeProjects(path, options);
  try {
    await source.sync();
    const [error] = source.holdings.errors;
    if (error && !options.recursive) throw error;
    return source;
  } catch (error) {
    source.close();
    throw error;
  }
}
