import { InputError } from '../../generators/base/diagnostics.js';
import type { ProjectChange } from '../../generators/rollout/next-change.js';
import type { LoadedProject } from '../folder/load-project.js';
import { PushConflict, type Workspace } from '../git/workspace.js';
import { commitChanges, UnwritableFolders } from './commit-changes.js';
import { steppedProjects, type Holdings, type ProjectSource } from './holdings.js';
import { loadHoldings, type ProjectScope } from './projects.js';
import { clockOfBranch, type StepClock } from './step-clock.js';

/** The cause may pass with no commit, as a full disk does. */
const REWRITE_MS = 300_000;

/** The projects of a branch, kept in step with it. Every cluster's syncs and commits take turns here. */
export class BranchProjects implements ProjectSource {
  holdings: Holdings = { projects: [], steppedPaths: new Set(), errors: [], unloaded: [] };
  /** The paths of the projects whose source may have moved since their rendered output was committed. */
  readonly owingOutput = new Set<string>();
  #queue: Promise<unknown> = Promise.resolve();
  /** False from a failure until the next sync: the checkout may then hold what was never committed. */
  #isSound = false;
  #syncedAt = 0;
  /** The folders that the last commit failed on. The next load leaves them out, and any later one tries them again. */
  readonly #unwritable = new Map<string, InputError>();
  #reloadAt = Infinity;

  constructor(
    readonly workspace: Workspace,
    private readonly scope: ProjectScope,
  ) {}

  get botBranch(): string | undefined {
    return this.workspace.options.branch;
  }

  sync(notBefore = Infinity): Promise<void> {
    return this.#inTurn(async () => {
      if (this.#isSound && this.#syncedAt > notBefore) return;
      const [startedAt, wasSound] = [Date.now(), this.#isSound];
      this.#isSound = false;
      if ((await this.workspace.sync()) || !wasSound || startedAt >= this.#reloadAt) await this.#load();
      [this.#isSound, this.#syncedAt] = [true, startedAt];
    });
  }

  /** Commits the changes, with the output of the `touched` projects, if all that they rest on stands. False if that altered no file. */
  commit(
    touched: readonly LoadedProject[],
    changes: readonly ProjectChange[],
    basis: readonly LoadedProject[],
  ): Promise<boolean> {
    return this.#inTurn(async () => {
      const current = new Set(this.holdings.projects);
      if (!this.#isSound || !basis.every((project) => current.has(project))) throw new PushConflict();
      this.#isSound = false;
      const after = this.workspace.options.dryRun ? undefined : await this.#publish(touched, changes);
      this.#isSound = true;
      for (const { path } of touched) this.owingOutput.delete(path);
      if (!after) return false;
      const projects = this.holdings.projects.map(
        (project) => after.find(({ path }) => path === project.path) ?? project,
      );
      this.holdings = { ...this.holdings, projects };
      return true;
    });
  }

  newClock(): StepClock {
    return clockOfBranch(this.workspace);
  }

  knows(revision: string): boolean {
    return this.workspace.tips.includes(revision);
  }

  close(): void {
    this.workspace.close();
  }

  async #load(): Promise<void> {
    const { workspace } = this;
    if (workspace.options.readOnly && !workspace.hasBranch)
      throw new InputError(`the remote has no branch ${workspace.branch}`);
    this.holdings = await loadHoldings(workspace, this.scope, this.#unwritable);
    this.#reloadAt = this.#unwritable.size > 0 ? Date.now() + REWRITE_MS : Infinity;
    this.#unwritable.clear();
    this.owingOutput.clear();
    for (const { path, outPath } of steppedProjects(this.holdings)) if (outPath) this.owingOutput.add(path);
  }

  async #publish(
    touched: readonly LoadedProject[],
    changes: readonly ProjectChange[],
  ): Promise<LoadedProject[] | undefined> {
    try {
      return await commitChanges(this.workspace, touched, changes);
    } catch (error) {
      if (!this.scope.recursive || !(error instanceof UnwritableFolders)) throw error;
      for (const [path, fault] of error.byPath) this.#unwritable.set(path, fault);
      // The others are decided anew, since their pools counted on these folders' steps.
      throw new PushConflict();
    }
  }

  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#queue.then(work);
    this.#queue = result.catch(() => undefined);
    return result;
  }
}
