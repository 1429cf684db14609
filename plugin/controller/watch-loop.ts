import { InputError } from '../../generators/base/diagnostics.js';
import { namespacedName } from '../../generators/kube/object-name.js';
import type { Cluster } from '../cluster/client.js';
import { recordEvent } from '../cluster/events.js';
import { PushRefused } from '../git/push-refused.js';
import type { Whereabouts } from '../reports/next-command.js';
import { openProgressDisplay, type ProgressDisplay } from '../reports/progress-display.js';
import { backoff, delay } from '../system/delay.js';
import { messageOf, say, sayError, sayOnce } from '../system/terminal.js';
import type { Advancer } from './advancer.js';
import { bestEffort } from './announce.js';
import { Follower } from './follower.js';
import type { GraphStatus } from './graph-status.js';
import type { Metrics } from './metrics.js';
import { orphanStatuses, warnOfOrphans } from './orphans.js';
import type { StepClock } from './step-clock.js';
import type { GraphAssessment } from './survey.js';

export interface WatchContext extends Whereabouts {
  readonly advancer: Advancer;
  readonly cluster: Cluster;
  readonly clock: StepClock;
  readonly metrics?: Metrics;
  readonly signal: AbortSignal;
  readonly argocdNamespace: string;
  readonly fetchInterval: number;
  readonly untilDone?: boolean;
}

/** After the first quick tries, a remote that stays down is asked no more often than it is fetched. */
const QUICK_RETRIES = 8;

/** Records a Warning when a graph stalls, and gives the keys of those that are stalled now. */
async function recordStalls(
  cluster: Cluster,
  surveys: readonly GraphAssessment[],
  statuses: readonly GraphStatus[],
  earlier: ReadonlySet<string>,
): Promise<Set<string>> {
  const stalled = new Set<string>();
  for (const [at, { state, reason, message, ...graph }] of statuses.entries()) {
    const sequenceConfigMap = surveys[at]?.sequenceConfigMap;
    if (state !== 'stalled' || !sequenceConfigMap) continue;
    stalled.add(namespacedName(graph));
    if (earlier.has(namespacedName(graph))) continue;
    await bestEffort(
      recordEvent(cluster, sequenceConfigMap, { type: 'Warning', reason: 'Stalled', message: `${reason}: ${message}` }),
    );
  }
  return stalled;
}

/** Watches say when to look. Each commit still rests on a fresh read, so a stale watch can delay a step but not earn one. */
class WatchLoop {
  /** Whether every graph was done when they were last all seen. */
  isDone = false;
  readonly #context: WatchContext;
  readonly #follower: Follower;
  readonly #display: ProgressDisplay;
  #fetchAt: number;
  #hasSeenCluster = false;
  #failuresInARow = 0;
  #lastFailure: string | undefined;
  /** No step is tried again until the next fetch. */
  #refusal: PushRefused | undefined;
  #saidErrors = new Set<string>();
  #stalled = new Set<string>();

  constructor(context: WatchContext) {
    const { cluster, argocdNamespace, signal, fetchInterval } = context;
    this.#context = context;
    this.#follower = new Follower(cluster, argocdNamespace, signal, (error) => this.#noteFailure(error));
    this.#display = openProgressDisplay();
    this.#fetchAt = Date.now() + fetchInterval * 1000;
  }

  async run(): Promise<void> {
    const { signal, fetchInterval } = this.#context;
    while (!signal.aborted) {
      try {
        if ((await this.#pass()) === 'stop') return;
        this.#failuresInARow = 0;
      } catch (error) {
        if (signal.aborted) return;
        // A wrong kubeconfig or a missing permission shows at once, and waiting will not cure it.
        if (!this.#hasSeenCluster || error instanceof PushRefused) throw error;
        this.#noteFailure(error);
        const failures = ++this.#failuresInARow;
        await delay(failures <= QUICK_RETRIES ? backoff(failures) : fetchInterval * 1000, signal);
      }
    }
  }

  close(): void {
    this.#follower.close();
    this.#display.close();
  }

  async #pass(): Promise<'stop' | 'again'> {
    const { advancer, untilDone } = this.#context;
    await this.#fetchIfDue();
    if (untilDone && advancer.errors.length > 0) return 'stop';
    for (const error of advancer.errors) if (!this.#saidErrors.has(error.message)) sayError(error);
    this.#saidErrors = new Set(advancer.errors.map(({ message }) => message));

    const surveys = await this.#follower.surveys(advancer.folders);
    this.#hasSeenCluster = true;
    if (await this.#takeDueSteps(surveys)) return 'again';
    if (this.#follower.isCurrent) {
      const statuses = await this.#report(surveys);
      this.#lastFailure = undefined;
      this.isDone = statuses.every(({ state }) => state === 'done');
      if (untilDone && (this.isDone || statuses.some(({ state }) => state === 'stalled'))) return 'stop';
    }
    await this.#follower.wait(this.#fetchAt);
    return 'again';
  }

  async #fetchIfDue(): Promise<void> {
    if (this.#failuresInARow === 0 && Date.now() < this.#fetchAt) return;
    await this.#context.advancer.sync();
    this.#refusal = undefined;
    this.#follower.retryMissing();
    this.#fetchAt = Date.now() + this.#context.fetchInterval * 1000;
  }

  /** True if a folder has changed, which leaves these surveys out of date. */
  async #takeDueSteps(surveys: readonly GraphAssessment[]): Promise<boolean> {
    const { advancer, metrics, untilDone } = this.#context;
    const due = advancer.due(surveys);
    if (due.size === 0 || this.#refusal) return false;
    const before = advancer.folders;
    try {
      const { changes } = await advancer.round(due);
      metrics?.countSteps(changes);
    } catch (error) {
      if (!(error instanceof PushRefused) || untilDone) throw error;
      this.#refusal = error;
      metrics?.countError();
      sayOnce(`error: ${error.message}`);
    }
    return advancer.folders.some((folder, at) => folder !== before[at]);
  }

  async #report(surveys: readonly GraphAssessment[]): Promise<GraphStatus[]> {
    const { advancer, cluster, clock, metrics } = this.#context;
    const message = this.#refusal?.message;
    const statuses = (await clock.statuses(surveys)).map((status): GraphStatus =>
      message && status.reason === 'StepReady'
        ? { ...status, state: 'stalled', reason: 'PushRefused', message }
        : status,
    );
    const orphans = orphanStatuses(advancer.folders, this.#follower.live);
    warnOfOrphans(orphans, this.#context);
    this.#display.show(statuses);
    metrics?.observe([...statuses, ...orphans], advancer.errors.length);
    this.#stalled = await recordStalls(cluster, surveys, statuses, this.#stalled);
    return statuses;
  }

  #noteFailure(error: unknown): void {
    const message = messageOf(error);
    this.#context.metrics?.countError();
    if (message !== this.#lastFailure) say(`warning: ${message}; trying again`);
    this.#lastFailure = message;
  }
}

/** Commits each step as it is earned. Gives whether every graph was done when it stopped. */
export async function watchAndAdvance(context: WatchContext): Promise<boolean> {
  const { advancer, untilDone } = context;
  const loop = new WatchLoop(context);
  try {
    await loop.run();
  } finally {
    loop.close();
  }
  if (untilDone && advancer.errors.length > 0) throw new InputError(advancer.errors.flatMap(({ faults }) => faults));
  return loop.isDone;
}
