import { posix } from 'node:path';
import { namespacedName, type ObjectName } from '../../generators/kube/manifest.js';
import { ledgerPathIn, POLICY_FILE, STATE_FILE } from '../../generators/ledger/ledger-files.js';
import { AWAITS_REPLICAS, waitsFor } from '../../generators/planner/decision.js';
import { assess, type Assessment } from '../../generators/rollout/assess.js';
import type { WaitTimes } from '../../generators/rollout/cluster-view.js';
import type { Workspace } from '../git/workspace.js';

/** When a file of a graph's ledger was last committed, in epoch milliseconds. */
export type CommittedAt = (graph: ObjectName, projectPath: string, file: string) => Promise<number | undefined>;

/** A ledger holds no time, so that rendering is pure. Git knows when each step was taken, and is asked once a step. */
export class StepClock {
  readonly #waits = new Map<string, WaitTimes & { readonly step: string }>();

  constructor(private readonly committedAt: CommittedAt) {}

  /** The assessment, made again with how long each graph has waited. */
  async timed(assessment: Assessment): Promise<Assessment> {
    for (const [at, { project, graph, decision, rollout, scaling, hindrance }] of assessment.graphs.entries()) {
      const known = this.#waits.get(namespacedName(graph));
      this.#waits.delete(namespacedName(graph));
      const isWaiting = decision.kind !== 'step' && decision !== hindrance && assessment.statuses[at]?.state !== 'done';
      if (!(isWaiting || scaling?.coolsAt !== undefined) || !graph.ledger) continue;
      const { state, policy } = graph.ledger;
      // A trial's deadline runs only while its replicas, or its frontends, are awaited.
      const step = JSON.stringify([
        state.sequence,
        state.paused,
        state.desired,
        isWaiting,
        policy,
        rollout.goal.fallback && [waitsFor(decision, ...AWAITS_REPLICAS), waitsFor(decision, 'NoAnswer')],
      ]);
      const timeOf = (file: string): Promise<number | undefined> => this.committedAt(graph, project.path, file);
      const times =
        known?.step === step
          ? known
          : {
              step,
              steppedAt: await timeOf(STATE_FILE),
              ruledAt: policy && (await timeOf(POLICY_FILE)),
              firstSeenAt: Date.now(),
            };
      this.#waits.set(namespacedName(graph), times);
    }
    const { projects, view, now } = assessment;
    return assess(projects, { ...view, waitTimes: this.#waits }, now, assessment);
  }
}

export function clockOfBranch(workspace: Workspace): StepClock {
  return new StepClock((graph, path, file) => workspace.committedAt(posix.join(ledgerPathIn(path, graph), file)));
}
