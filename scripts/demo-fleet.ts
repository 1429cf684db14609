import { rmSync } from 'node:fs';
import { assess } from '../generators/rollout/assess.js';
import { groupByGraph } from '../generators/rollout/cluster-view.js';
import { BranchProjects } from '../plugin/controller/branch-projects.js';
import { StatusStore } from '../plugin/controller/status-store.js';
import type { StepClock } from '../plugin/controller/step-clock.js';
import type { Board } from '../plugin/dashboard/board.js';
import { Workspace } from '../plugin/git/workspace.js';
import { ModelCluster } from './demo-cluster.js';
import { BROKEN_TAG, createFleetRepository, upgrade } from './demo-repository.js';

const UPGRADED = ['prod/assistant', 'prod/chat', 'prod/summarise'];
const TICKS_AT_REST = 5;

/** Does what `advance` and a syncer would, on the model. Once prod is done, it is upgraded again. */
export class DemoFleet {
  readonly board: Board;
  readonly #cluster = new ModelCluster();
  readonly #clock: StepClock;
  #upgrades = 0;
  #ticksAtRest = TICKS_AT_REST;

  static async open(): Promise<DemoFleet> {
    const top = await createFleetRepository();
    const fleet = new DemoFleet(top, new BranchProjects(await Workspace.open(top, {}), { recursive: true }));
    await fleet.tick();
    await upgrade(top, ['staging/coder'], BROKEN_TAG);
    return fleet;
  }

  private constructor(
    readonly top: string,
    private readonly source: BranchProjects,
  ) {
    this.#clock = source.newClock();
    this.board = {
      store: new StatusStore(),
      source,
      whereabouts: {},
      isModel: true,
      errors: () => source.holdings.errors,
    };
  }

  async tick(): Promise<void> {
    const { source, board } = this;
    await source.sync();
    const { projects, unloaded } = source.holdings;
    const view = {
      live: groupByGraph(this.#cluster.advance(projects)),
      answers: this.#cluster.answers,
      fleet: { faults: [], projects, unloaded },
      argoNamespace: 'argocd',
      applications: new Map(),
      isWatched: true,
    };
    const { statuses, pools, changes, graphs } = await this.#clock.timed(assess(projects, view, Date.now()));
    board.store.write('model', { statuses, pools });
    this.#cluster.measure(graphs);
    if (changes.length > 0) await source.commit(projects, changes, projects);
    const isAtRest = statuses.every(({ path, state }) => state === 'done' || !UPGRADED.includes(path));
    if (!isAtRest || ++this.#ticksAtRest < TICKS_AT_REST) return;
    this.#ticksAtRest = 0;
    await upgrade(this.top, UPGRADED, `1.4.${this.#upgrades++}`);
  }

  close(): void {
    this.source.close();
    rmSync(this.top, { recursive: true, force: true });
  }
}
