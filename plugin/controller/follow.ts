import { expiresAt } from '../../generators/rollout/assess-graph.js';
import { assess, type Assessment } from '../../generators/rollout/assess.js';
import { reportedRevisions } from '../../generators/rollout/cluster-view.js';
import { ClusterError } from '../cluster/cluster-error.js';
import { InformerCache } from '../cluster/informer.js';
import { readView, withSyncerOn } from '../cluster/read-view.js';
import { PushRefused } from '../git/push-refused.js';
import { backoff, delay } from '../system/delay.js';
import { FailureLog } from './failure-log.js';
import { FetchSchedule, QUICK_TRIES } from './fetch-schedule.js';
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
  let failures = 0;
  const failureLog = new FailureLog(site.cluster.context);
  const schedule = new FetchSchedule(fetchInterval * 1000, Date.now());

  function noteFailure(error: unknown): void {
    follower.onFailure(failureLog.note(error));
  }

  async function turn(): Promise<void> {
    const isFetchDue = Date.now() >= schedule.dueAt;
    if (isFetchDue) {
      await follower.fetch(schedule.notBefore);
      for (const informer of informers) informer.forgetMissing();
      schedule.noteFetch(Date.now());
    }
    if (!signal.aborted) wake = new AbortController();
    const projects = await sites.projectsOf(site, isFetchDue);
    const seen = await readView(withSyncerOn(own, hub), projects, argocdNamespace);
    const view = { ...seen, ...sites.fleetView(), answers: inquirer.answers, isWatched: true };
    assessment = await clock.timed(assess(projects, view, Date.now(), assessment));
    for (const informer of informers) informer.dropUnused();
    inquirer.follow(assessment.graphs, () => wake.abort());
    schedule.noteRevisions(reportedRevisions(view), (revision) => sites.source.knows?.(revision) ?? false);
    const isCurrent = informers.every((informer) => informer.isCurrent());
    sites.noteHealth(site, isCurrent ? assessment.health : undefined);
    if (await follower.act?.(assessment, isCurrent)) return;
    if (isCurrent) {
      await follower.report(assessment);
      failureLog.noteSuccess();
    }
    const isAhead = assessment.statuses.some(({ reason }) => reason === 'ClusterAhead');
    schedule.noteClusterAhead(isAhead, Date.now());
    // What is due may be done only in a report, and so would stay due until the watches are back.
    const lookAt = isCurrent ? (follower.dueAt?.() ?? Infinity) : Date.now() + OUTAGE_LOOK_MS;
    const dueAt = Math.min(schedule.dueAt, lookAt);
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
        schedule.noteFailure(error instanceof ClusterError);
        await delay(++failures <= QUICK_TRIES ? backoff(failures) : fetchInterval * 1000, signal);
      }
    }
  } finally {
    for (const informer of informers) informer.close();
    inquirer.close();
  }
}
