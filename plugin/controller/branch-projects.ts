import type { InputError } from '../../generators/base/diagnostics.js';
import type { ProjectChange } from '../../generators/rollout/next-change.js';
import type { Cluster } from '../cluster/client.js';
import type { LoadedProject } from '../folder/load-project.js';
import type { Workspace } from '../git/workspace.js';
import { sayWarningsOnce } from '../system/terminal.js';
import { commitChanges } from './commit-changes.js';
import { NamespaceAccess } from './namespace-access.js';
import { loadProjects, type LoadedProjects, type ProjectScope } from './projects.js';

/** The projects of a branch, kept in step with it. It holds nothing that Git and the cluster do not. */
export class BranchProjects {
  readonly workspace: Workspace;
  /** The paths of the projects whose source may have moved since their rendered output was committed. */
  readonly owingOutput = new Set<string>();
  readonly #scope: ProjectScope;
  readonly #access: NamespaceAccess;
  #loaded?: LoadedProjects;
  #denials: ReadonlyMap<string, InputError> = new Map();

  constructor(workspace: Workspace, cluster: Cluster, scope: ProjectScope = {}) {
    this.workspace = workspace;
    this.#scope = scope;
    this.#access = new NamespaceAccess(cluster);
  }

  /** Those that may take steps. */
  get usable(): LoadedProject[] {
    return this.#loaded?.projects.filter(({ path }) => !this.#denials.has(path)) ?? [];
  }

  /** Why the others may not. */
  get errors(): InputError[] {
    return [...(this.#loaded?.errors ?? []), ...this.#denials.values()];
  }

  /** Catches up with the branch, and reads the folders again if it has moved. */
  async sync(): Promise<void> {
    if ((await this.workspace.sync()) || !this.#loaded) {
      this.#loaded = undefined;
      this.#loaded = await loadProjects(this.workspace, this.#scope);
      this.owingOutput.clear();
      for (const { path, outPath, warnings } of this.#loaded.projects) {
        sayWarningsOnce(warnings);
        if (outPath) this.owingOutput.add(path);
      }
    }
    this.#denials = await this.#access.denials(this.#loaded.projects);
  }

  /** Commits the changes, with the output of these projects. False if that altered no file. */
  async commit(projects: readonly LoadedProject[], changes: readonly ProjectChange[]): Promise<boolean> {
    const after = this.workspace.options.dryRun ? undefined : await commitChanges(this.workspace, projects, changes);
    for (const { path } of projects) this.owingOutput.delete(path);
    if (!after || !this.#loaded) return false;
    const updated = this.#loaded.projects.map((project) => after.find(({ path }) => path === project.path) ?? project);
    this.#loaded = { ...this.#loaded, projects: updated };
    return true;
  }
}
