import { sortedBy } from '../../generators/base/records.js';
import type { PoolStatus } from '../../generators/rollout/fleet-pools.js';
import type { GraphStatus } from '../../generators/rollout/status.js';

export interface SiteReport {
  readonly statuses: readonly GraphStatus[];
  readonly pools: readonly PoolStatus[];
  /** Why Git or this cluster could not be read since. */
  readonly failure?: string;
}

/** The newest report of each cluster. The terminal, the metrics and all else that tells of graphs read it here. */
export class StatusStore {
  readonly #reports = new Map<string, SiteReport>();
  readonly #listeners = new Set<() => void>();

  get statuses(): GraphStatus[] {
    return this.#inOrder().flatMap(({ statuses }) => statuses);
  }

  get pools(): PoolStatus[] {
    return this.#inOrder().flatMap(({ pools }) => pools);
  }

  /** While there is any, some of the statuses are stale. */
  get failures(): string[] {
    return [...new Set(this.#inOrder().flatMap(({ failure }) => failure ?? []))];
  }

  has(site: string): boolean {
    return this.#reports.has(site);
  }

  /** What is left out of the report stays as it was. */
  write(site: string, report: Partial<SiteReport>): void {
    this.#reports.set(site, { statuses: [], pools: [], ...this.#reports.get(site), failure: undefined, ...report });
    for (const listener of this.#listeners) listener();
  }

  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** By the sites' keys, as `status` lists them, and not by which cluster answered first. */
  #inOrder(): SiteReport[] {
    return sortedBy([...this.#reports], ([site]) => site).map(([, report]) => report);
  }
}
