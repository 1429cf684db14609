import { expiresAt } from '../../generators/rollout/assess-graph.js';
import { assess, type Assessment } from '../../generators/rollout/assess.js';
import { reportedRevisions } from '../../generators/rollout/cluster-view.js';
import { ClusterError } from '../cluster/cluster-error.js';
import { InformerCache } from '../cluster/informer.js';
import { readView, withSyncerOn } from '../cluster/read-view.js';
import { PushRefused } from '../git/push-refused.js';
import { backoff, delay } from '../system/delay.js';
import { FailureLog } from './failure-log.js';
import type { Site, Sites } from './sites.js';

export interface FollowOptions {
  readonly sites: Sites;
  readonly signal: AbortSignal;
  readonly fetchInterval: number;
}

/** What a command does in one cluster's loop. */
export interface Follower {
  /** Reads Git again, unless another loop has since `notBefore`. */
  fetch(notBefore: number): Promise<void>;
  /** When it wants another turn, in epoch milliseconds. */
  dueAt?(): number;
  /** True if the projects have changed, which leaves the assessment out of date. */
  act?(assessment: Assessment, isCurrent: boolean): Promise<boolean>;
  report(assessment: Assessment): Promise<void>;
  onFailure(error: unknown): void;
  /** One cluster of several may be down from the start. */
  readonly outlastsFirstFailure: boolean;
}

/** Lets the events of one sync, or of many pods, be judged together. */
const GATHER_MS = 25;
/** After this many quick tries, a remote that is down or behind the cluster is asked no more often than it is fetched. */
const QUICK_TRIES = 8;
/** A watch that comes back with nothing new wakes nobody. */
const OUTAGE_LOOK_MS = 1000;

/** Watches say when to look. Each commit still rests on a fresh read, so a stale watch can delay a step but not earn one. */
export async function follow(
  { sites, signal, fetchInterval }: FollowOptions,
  site: Site,
  follower: Follower,
): Promise<void> {
  const { argocdNamespace, clock, inquirer } = site;
  let wake = new AbortController();
  let assessment: Assessment | undefined;
  let revisions: ReadonlySet<string> | undefined;
  const failureLog = new FailureLog(site.cluster.context);
  let [fetchedAt, isFetchUrgent, failures, fetchesWhileBehind] = [Date.now(), false, 0, 0];
  let fetchAt = fetchedAt + fetchInterval * 1000;

  function noteFailure(error: unknown): void {
    follower.onFailure(failureLog.note(error));
  }

  function fetchBy(time: number): void {
    [fetchAt, isFetchUrgent] = [Math.min(fetchAt, time), true];
  }

  async function turn(): Promise<void> {
    const isFetchDue = failures > 0 || Date.now() >= fetchAt;
    if (isFetchDue) {
      await follower.fetch(isFetchUrgent ? Infinity : fetchedAt);
      for (const informer of informers) informer.forgetMissing();
      [fetchedAt, fetchAt, isFetchUrgent] = [Date.now(), Date.now() + fetchInterval * 1000, false];
      fetchesWhileBehind++;
    }
    if (!signal.aborted) wake = new AbortController();
    const projects = await sites.projectsOf(site, isFetchDue);
    const seen = await readView(withSyncerOn(own, hub), projects, argocdNamespace);
    const view = { ...seen, ...sites.fleetView(), answers: inquirer.answers, isWatched: true };
    assessment = await clock.timed(assess(projects, view, Date.now(), assessment));
    for (const informer of informers) informer.dropUnused();
    inquirer.follow(assessment.graphs, () => wake.abort());
    // A syncer hears of a push by its webhook, long before our next fetch.
    const earlier = revisions;
    revisions = new Set(reportedRevisions(view));
    if (earlier && [...revisions].some((id) => !earlier.has(id) && !sites.source.knows?.(id))) fetchBy(0);
    const isCurrent = informers.every((informer) => informer.isCurrent());
    sites.noteHealth(site, isCurrent ? assessment.health : undefined);
    if (await follower.act?.(assessment, isCurrent)) return;
    if (isCurrent) {
      await follower.report(assessment);
      failureLog.noteSuccess();
    }
    // Another writer's step shows on the cluster before we have fetched it.
    if (!assessment.statuses.some(({ reason }) => reason === 'ClusterAhead')) fetchesWhileBehind = 0;
    else if (fetchesWhileBehind < QUICK_TRIES) fetchBy(Date.now() + 1000);
    // What is due may be done only in a report, and so would stay due until the watches are back.
    const dueAt = Math.min(fetchAt, isCurrent ? (follower.dueAt?.() ?? Infinity) : Date.now() + OUTAGE_LOOK_MS);
    const until = assessment.graphs.reduce((first, graph) => Math.min(first, expiresAt(graph)), dueAt);
    await delay(Math.max(0, until - Date.now()), wake.signal);
    await delay(GATHER_MS, signal);
  }

  const events = { onChange: () => wake.abort(), onError: noteFailure };
  const [own, hub] = [new InformerCache(site.cluster, events), site.hub && new InformerCache(site.hub, events)];
  const informers = hub ? [own, hub] : [own];
  signal.addEventListener('abort', () => wake.abort());
  sites.onChange(() => wake.abort());
  try {
    while (!signal.aborted) {
      try {
        await turn();
        failures = 0;
      } catch (error) {
        if (signal.aborted) return;
        // A wrong kubeconfig or a missing permission shows at once, and waiting will not cure it.
        if ((!assessment && !follower.outlastsFirstFailure) || error instanceof PushRefused) throw error;
        noteFailure(error);
        isFetchUrgent = !(error instanceof ClusterError);
        await delay(++failures <= QUICK_TRIES ? backoff(failures) : fetchInterval * 1000, signal);
      }
    }
  } finally {
    for (const informer of informers) informer.close();
    inquirer.close();
  }
}
