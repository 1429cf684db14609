import { setMaxListeners } from 'node:events';
import { setFlagsFromString } from 'node:v8';
import type { Assessment } from '../../generators/rollout/assess.js';
import { unreachableStatuses, type GraphStatus } from '../../generators/rollout/status.js';
import { ClusterError } from '../cluster/cluster-error.js';
import { messageOf } from '../system/terminal.js';
import { follow, type Follower, type FollowOptions } from './follow.js';
import type { Site, Sites } from './sites.js';
import type { StatusStore } from './status-store.js';

/** What a command does on each cluster, beside following it. */
export interface SiteWorker extends Pick<Follower, 'act' | 'dueAt'> {
  /** Gives the statuses to store. By default they are the assessment's. */
  report?(assessment: Assessment): Promise<readonly GraphStatus[]>;
  onFetch?(): void;
  onFailure?(): void;
}

export interface FleetFollowing extends FollowOptions {
  readonly store: StatusStore;
  workerFor?(site: Site): SiteWorker;
  /** Asked after each report, while the store has every cluster's own word, or knows it to be down. */
  shouldStop?(): boolean;
}

/** The store's key for the graphs that are on no site. */
const UNCONNECTED = 'unconnected';

export function statusesWhenDown(sites: Sites, site: Site, error: unknown): GraphStatus[] {
  const { steppedPaths } = sites.source.holdings;
  return unreachableStatuses(
    sites.foldersOf(site).filter(({ path }) => steppedPaths.has(path)),
    messageOf(error),
  );
}

/** A loop for each cluster, so that one which is down or slow delays no other. It ends when any of them fails for good. */
export async function followSites({ store, workerFor, shouldStop, ...options }: FleetFollowing): Promise<void> {
  const { sites } = options;
  // By default V8 lets the heap grow to four times what is live, which for a fleet is hundreds of MiB of garbage.
  setFlagsFromString('--heap-growing-percent=30');
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  options.signal.addEventListener('abort', () => stopping.abort());
  if (options.signal.aborted) return;
  const loops = new Map<Site, Promise<void>>();
  const failures: unknown[] = [];
  /** After any other failure a site's statuses are stale or missing, which must not pass for done. */
  const accounted = new Set<Site>();

  function followerOf(site: Site, count: number): Follower {
    const worker = workerFor?.(site) ?? {};
    function stopIfDone(): void {
      accounted.add(site);
      if (accounted.size === loops.size && shouldStop?.()) stopping.abort();
    }
    return {
      outlastsFirstFailure: count > 1,
      dueAt: worker.dueAt,
      async fetch(notBefore) {
        const { holdings } = sites.source;
        await sites.source.sync(notBefore);
        await startLoops();
        worker.onFetch?.();
        if (holdings !== sites.source.holdings) sites.announceChange();
      },
      async act(assessment, isCurrent) {
        const hasMoved = (await worker.act?.(assessment, isCurrent)) ?? false;
        if (hasMoved) await startLoops().then(() => sites.announceChange());
        return hasMoved;
      },
      async report(assessment) {
        store.write(site.key, {
          statuses: (await worker.report?.(assessment)) ?? assessment.statuses,
          pools: assessment.pools,
        });
        stopIfDone();
      },
      onFailure(error) {
        worker.onFailure?.();
        const isDown = error instanceof ClusterError;
        if (isDown) sites.noteHealth(site);
        const statuses = isDown && loops.size > 1 ? { statuses: statusesWhenDown(sites, site, error) } : {};
        store.write(site.key, { ...statuses, failure: messageOf(error) });
        if (isDown && loops.size > 1) stopIfDone();
        else accounted.delete(site);
      },
    };
  }

  async function startLoops(): Promise<void> {
    const open = await sites.open();
    if (sites.unconnected.length > 0 || store.has(UNCONNECTED))
      store.write(UNCONNECTED, { statuses: sites.unconnected });
    for (const site of open.filter((each) => !loops.has(each))) {
      const loop = follow({ ...options, signal: stopping.signal }, site, followerOf(site, open.length));
      loops.set(
        site,
        loop.catch((error: unknown) => void failures.push(error)).finally(() => stopping.abort()),
      );
    }
  }

  await startLoops();
  for (const loop of loops.values()) await loop;
  if (failures.length > 0) throw failures[0];
}
