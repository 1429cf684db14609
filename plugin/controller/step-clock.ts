import { posix } from 'node:path';
import { namespacedName, type ObjectName } from '../../generators/kube/manifest.js';
import { ledgerPathIn, STATE_FILE } from '../../generators/ledger/ledger-files.js';
import { assess, type Assessment } from '../../generators/rollout/assess.js';
import type { WaitTimes } from '../../generators/rollout/cluster-view.js';
import type { Workspace } from '../git/workspace.js';

/** When a graph's state was last committed, in epoch milliseconds. */
export type SteppedAt = (graph: ObjectName, projectPath: string) => Promise<number | undefined>;

/** A ledger holds no time, so that rendering is pure. Git knows when each step was taken, and is asked once a step. */
export class StepClock {
  readonly #waits = new Map<string, WaitTimes & { readonly step: string }>();

  constructor(private readonly steppedAt: SteppedAt) {}

  /** The assessment, made again with how long each graph has waited. */
  async timed(assessment: Assessment): Promise<Assessment> {
    for (const { project, graph, decision, rollout } of assessment.graphs) {
      const known = this.#waits.get(namespacedName(graph));
      this.#waits.delete(namespacedName(graph));
      if (decision.kind !== 'wait' || !graph.ledger) continue;
      const step = `${rollout.state.sequence} ${rollout.state.paused}`;
      const times =
        known?.step === step
          ? known
          : { step, steppedAt: await this.steppedAt(graph, project.path), firstSeenAt: Date.now() };
      this.#waits.set(namespacedName(graph), times);
    }
    const { projects, view, now } = assessment;
    return assess(projects, { ...view, waitTimes: this.#waits }, now, assessment);
  }
}

export function clockOfBranch(workspace: Workspace): StepClock {
  return new StepClock((graph, path) => workspace.committedAt(posix.join(ledgerPathIn(path, graph), STATE_FILE)));
}
