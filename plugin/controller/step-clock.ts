import { posix } from 'node:path';
import { namespacedName, type ObjectName } from '../../generators/kube/manifest.js';
import { ledgerPathIn, STATE_FILE } from '../../generators/ledger/ledger-files.js';
import { assess, type Assessment } from '../../generators/rollout/assess.js';
import type { WaitTimes } from '../../generators/rollout/cluster-view.js';
import type { GraphStatus } from '../../generators/rollout/status.js';
import type { Workspace } from '../git/workspace.js';

/** When a graph's state was last committed, in epoch milliseconds. */
export type SteppedAt = (graph: ObjectName, projectPath: string) => Promise<number | undefined>;

/** A ledger holds no time, so that rendering is pure. Git knows when each step was taken, and is asked once a step. */
export class StepClock {
  #waits = new Map<string, WaitTimes & { readonly step: string }>();

  constructor(private readonly steppedAt: SteppedAt) {}

  /** The assessment's statuses, with how long each has waited. */
  async statuses(assessment: Assessment): Promise<readonly GraphStatus[]> {
    const earlier = this.#waits;
    this.#waits = new Map();
    for (const { project, graph, decision, rollout } of assessment.graphs) {
      if (decision.kind !== 'wait' || !graph.ledger) continue;
      const step = `${rollout.state.sequence} ${rollout.state.paused}`;
      const known = earlier.get(namespacedName(graph));
      const times =
        known?.step === step
          ? known
          : { step, steppedAt: await this.steppedAt(graph, project.path), firstSeenAt: Date.now() };
      this.#waits.set(namespacedName(graph), times);
    }
    const { projects, view, now } = assessment;
    return assess(projects, { ...view, waitTimes: this.#waits }, now, assessment).statuses;
  }
}

export function clockOfBranch(workspace: Workspace): StepClock {
  return new StepClock((graph, path) => workspace.committedAt(posix.join(ledgerPathIn(path, graph), STATE_FILE)));
}
