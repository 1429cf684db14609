/** After this many quick tries, a remote that is down or behind the cluster is asked no more often than it is fetched. */
export const QUICK_TRIES = 8;
const CATCH_UP_MS = 1000;

/** When one cluster's loop reads Git again. Times are in epoch milliseconds. */
export class FetchSchedule {
  #fetchedAt: number;
  #dueAt: number;
  #isUrgent = false;
  #fetchesWhileBehind = 0;
  #revisions?: ReadonlySet<string>;

  constructor(
    private readonly intervalMs: number,
    now: number,
  ) {
    this.#fetchedAt = now;
    this.#dueAt = now + intervalMs;
  }

  get dueAt(): number {
    return this.#dueAt;
  }

  /** A fetch that another loop has made since this time will do. None does for news that came after it. */
  get notBefore(): number {
    return this.#isUrgent ? Infinity : this.#fetchedAt;
  }

  noteFetch(now: number): void {
    this.#fetchedAt = now;
    this.#dueAt = now + this.intervalMs;
    this.#isUrgent = false;
    this.#fetchesWhileBehind++;
  }

  /** A syncer hears of a push by its webhook, long before our next fetch. */
  noteRevisions(reported: readonly string[], isKnown: (revision: string) => boolean): void {
    const earlier = this.#revisions;
    this.#revisions = new Set(reported);
    if (earlier && reported.some((revision) => !earlier.has(revision) && !isKnown(revision))) this.#fetchBy(0);
  }

  /** Another writer's step shows on the cluster before we have fetched it. */
  noteClusterAhead(isAhead: boolean, now: number): void {
    if (!isAhead) this.#fetchesWhileBehind = 0;
    else if (this.#fetchesWhileBehind < QUICK_TRIES) this.#fetchBy(now + CATCH_UP_MS);
  }

  /** Only a fault of Git's calls for a fetch of this loop's own. */
  noteFailure(isOfCluster: boolean): void {
    this.#dueAt = 0;
    this.#isUrgent = !isOfCluster;
  }

  #fetchBy(time: number): void {
    this.#dueAt = Math.min(this.#dueAt, time);
    this.#isUrgent = true;
  }
}
