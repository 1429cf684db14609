import { join } from 'node:path';
import { namespacedName } from '../../generators/kube/object-name.js';
import { STATE_FILE } from '../../generators/ledger/ledger-files.js';
import { ledgerPathOf } from '../folder/ledger-store.js';
import { statusOf, type GraphStatus, type WaitTimes } from './graph-status.js';
import type { GraphAssessment } from './survey.js';

/** When a file, by absolute path, was last committed, in epoch milliseconds. */
export type CommittedAt = (file: string) => Promise<number | undefined>;

/** A ledger holds no time, so that rendering is pure. Git knows when each step was taken, and is asked once a step. */
export class StepClock {
  readonly #committedAt: CommittedAt;
  readonly #known = new Map<string, WaitTimes & { step: string }>();

  constructor(committedAt: CommittedAt) {
    this.#committedAt = committedAt;
  }

  async statuses(surveys: readonly GraphAssessment[]): Promise<GraphStatus[]> {
    const statuses: GraphStatus[] = [];
    for (const survey of surveys) statuses.push(statusOf(survey, await this.#timesOf(survey), Date.now()));
    return statuses;
  }

  async #timesOf({ folder, graph, decision, rollout }: GraphAssessment): Promise<WaitTimes> {
    if (decision.kind !== 'wait' || !graph.ledger) {
      this.#known.delete(namespacedName(graph));
      return {};
    }
    const step = `${rollout.state.sequence} ${rollout.state.paused}`;
    const known = this.#known.get(namespacedName(graph));
    if (known?.step === step) return known;
    const steppedAt = await this.#committedAt(join(ledgerPathOf(folder.project.ledgerDir, graph), STATE_FILE));
    const times = { step, steppedAt, firstSeenAt: Date.now() };
    this.#known.set(namespacedName(graph), times);
    return times;
  }
}
