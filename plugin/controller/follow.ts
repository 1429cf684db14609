import type { FolderProject } from '../../generators/project/project.js';
import { expiresAt } from '../../generators/rollout/assess-graph.js';
import { assess, type Assessment } from '../../generators/rollout/assess.js';
import { reportedRevisions } from '../../generators/rollout/cluster-view.js';
import type { GraphStatus } from '../../generators/rollout/status.js';
import type { ClusterAccess } from '../cluster/client.js';
import { InformerCache } from '../cluster/informer.js';
import { readView } from '../cluster/read-view.js';
import { PushRefused } from '../git/push-refused.js';
import { openProgressDisplay } from '../reports/progress-display.js';
import { backoff, delay } from '../system/delay.js';
import { messageOf, say } from '../system/terminal.js';
import type { Inquirer } from './inquirer.js';
import type { StepClock } from './step-clock.js';

export interface FollowOptions extends ClusterAccess {
  readonly clock: StepClock;
  readonly inquirer: Inquirer;
  readonly signal: AbortSignal;
  readonly fetchInterval: number;
}

/** What `advance --watch` and `status --watch` each do in the one loop. */
export interface Follower {
  /** Reads Git again. */
  fetch(): Promise<void>;
  projects(): readonly FolderProject[];
  /** Whether the last fetch ended at this commit. */
  knows?(revision: string): boolean;
  /** When it wants another turn, in epoch milliseconds. */
  dueAt?(): number;
  /** True if the projects have changed, which leaves the assessment out of date. */
  act?(assessment: Assessment): Promise<boolean>;
  /** Gives the statuses to show, and whether to stop. */
  report(assessment: Assessment): Promise<{ shown: readonly GraphStatus[]; stop: boolean }>;
  onFailure?(): void;
}

/** Lets the events of one sync, or of many pods, be judged together. */
const GATHER_MS = 25;
/** After this many quick tries, a remote that is down or behind the cluster is asked no more often than it is fetched. */
const QUICK_TRIES = 8;

/** Watches say when to look. Each commit still rests on a fresh read, so a stale watch can delay a step but not earn one. */
export async function follow(
  { cluster, argocdNamespace, clock, inquirer, signal, fetchInterval }: FollowOptions,
  follower: Follower,
): Promise<void> {
  let wake = new AbortController();
  let assessment: Assessment | undefined;
  let revisions: ReadonlySet<string> | undefined;
  let lastFailure: string | undefined;
  let [fetchAt, failures, fetchesWhileBehind] = [Date.now() + fetchInterval * 1000, 0, 0];

  function noteFailure(error: unknown): void {
    follower.onFailure?.();
    if (messageOf(error) !== lastFailure) say(`warning: ${messageOf(error)}; trying again`);
    lastFailure = messageOf(error);
  }

  /** True once the follower has had enough. */
  async function turn(): Promise<boolean> {
    if (failures > 0 || Date.now() >= fetchAt) {
      await follower.fetch();
      informer.forgetMissing();
      fetchAt = Date.now() + fetchInterval * 1000;
      fetchesWhileBehind++;
    }
    if (!signal.aborted) wake = new AbortController();
    const projects = follower.projects();
    const { answers } = inquirer;
    const view = { ...(await readView(informer, projects, argocdNamespace)), answers, isWatched: true };
    assessment = await clock.timed(assess(projects, view, Date.now(), assessment));
    informer.dropUnused();
    inquirer.follow(assessment.graphs, () => wake.abort());
    // A syncer hears of a push by its webhook, long before our next fetch.
    const earlier = revisions;
    revisions = new Set(reportedRevisions(view));
    if (earlier && [...revisions].some((id) => !earlier.has(id) && !follower.knows?.(id))) fetchAt = 0;
    if (await follower.act?.(assessment)) return false;
    if (informer.isCurrent()) {
      const { shown, stop } = await follower.report(assessment);
      display.show(shown);
      lastFailure = undefined;
      if (stop) return true;
    }
    // Another writer's step shows on the cluster before we have fetched it.
    if (!assessment.statuses.some(({ reason }) => reason === 'ClusterAhead')) fetchesWhileBehind = 0;
    else if (fetchesWhileBehind < QUICK_TRIES) fetchAt = Math.min(fetchAt, Date.now() + 1000);
    const dueAt = Math.min(fetchAt, follower.dueAt?.() ?? Infinity);
    const until = assessment.graphs.reduce((first, graph) => Math.min(first, expiresAt(graph)), dueAt);
    await delay(Math.max(0, until - Date.now()), wake.signal);
    await delay(GATHER_MS, signal);
    return false;
  }

  const informer = new InformerCache(cluster, { onChange: () => wake.abort(), onError: noteFailure });
  const display = openProgressDisplay();
  signal.addEventListener('abort', () => wake.abort());
  try {
    while (!signal.aborted) {
      try {
        if (await turn()) return;
        failures = 0;
      } catch (error) {
        if (signal.aborted) return;
        // A wrong kubeconfig or a missing permission shows at once, and waiting will not cure it.
        if (!assessment || error instanceof PushRefused) throw error;
        noteFailure(error);
        await delay(++failures <= QUICK_TRIES ? backoff(failures) : fetchInterval * 1000, signal);
      }
    }
  } finally {
    informer.close();
    inquirer.close();
    display.close();
  }
}
