import { join, relative } from 'node:path';
import { Workspace } from '../git/workspace.js';
import type { Whereabouts } from '../reports/next-command.js';
import { BranchProjects } from './branch-projects.js';
import type { ProjectSource } from './holdings.js';
import { fleetAround, workTreeProjects, type WorkTreeOptions } from './work-tree-projects.js';

export interface SourceOptions extends WorkTreeOptions {
  readonly remote?: boolean;
  readonly branch?: string;
  readonly ref?: string;
  readonly watch?: boolean;
}

/** For a command that only reads: the work tree, unless a flag or the fleet file says that the ledger moves on the remote. */
export async function openSource(path: string, options: SourceOptions): Promise<ProjectSource> {
  const branch = options.branch ?? (options.repo ? undefined : (await fleetAround(path, options))?.fleet?.branch);
  const { repo, ref, fleet, watch: inBackground } = options;
  const source =
    options.remote || repo || branch
      ? new BranchProjects(
          await Workspace.open(path, { push: true, readOnly: true, inBackground, branch, repo, ref, fleet }),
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

/** A branch's folders go by their paths from the top, which need not be where the user is. */
export function whereaboutsOf(source: ProjectSource, path: string, { context, fleet }: Whereabouts): Whereabouts {
  const named = source instanceof BranchProjects ? source.workspace.path : undefined;
  const folderOf = (own: string): string => (named === undefined ? own : join(path, relative(named, own)));
  return { context, fleet, branch: source.botBranch, folderOf };
}
