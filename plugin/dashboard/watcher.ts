import { namespacedName } from '../../generators/kube/manifest.js';
import type { Assessment } from '../../generators/rollout/assess.js';
import { findOrphans } from '../../generators/rollout/orphans.js';
import type { GraphStatus } from '../../generators/rollout/status.js';
import { readEveryGraph } from '../cluster/read-view.js';
import { diagnose } from '../controller/diagnose.js';
import type { SiteWorker } from '../controller/follow-sites.js';
import type { Site } from '../controller/sites.js';

/** The search lists every workload, which no watch does. */
const ORPHAN_SEARCH_MS = 60_000;
/** Each step of an `advance` elsewhere may reach the cluster a moment before we have fetched it. */
const CATCH_UP_MS = 4000;

function keyOf(status: GraphStatus): string {
  return `${status.path} ${namespacedName(status)}`;
}

/** Makes of one cluster's assessments the statuses that `status` would give. */
export class Watcher implements SiteWorker {
  /** In epoch milliseconds. Undefined until its first report or failure. */
  heardAt?: number;
  #orphans: readonly GraphStatus[] = [];
  #searchedAt = 0;
  #shown = new Map<string, { status: GraphStatus; aheadSince?: number }>();

  constructor(private readonly site: Pick<Site, 'cluster'>) {}

  async report(assessment: Assessment): Promise<GraphStatus[]> {
    const statuses = await Promise.all(
      assessment.statuses.map((status, at) => {
        const graph = assessment.graphs[at];
        return graph ? diagnose(this.site.cluster, graph, status) : status;
      }),
    );
    const orphans = await this.#findOrphans(assessment);
    this.heardAt = Date.now();
    return [...this.#steadied(statuses, assessment.now), ...orphans];
  }

  onFailure(): void {
    this.heardAt = Date.now();
  }

  /** Without this, a sound rollout would call for a person at every step. */
  #steadied(statuses: readonly GraphStatus[], now: number): GraphStatus[] {
    const earlier = this.#shown;
    this.#shown = new Map(
      statuses.map((status) => {
        if (status.reason !== 'ClusterAhead') return [keyOf(status), { status }];
        const { status: before = status, aheadSince = now } = earlier.get(keyOf(status)) ?? {};
        return [keyOf(status), { status: now - aheadSince < CATCH_UP_MS ? before : status, aheadSince }];
      }),
    );
    return [...this.#shown.values()].map(({ status }) => status);
  }

  async #findOrphans({ projects, view, statuses, now }: Assessment): Promise<GraphStatus[]> {
    if (now - this.#searchedAt >= ORPHAN_SEARCH_MS) {
      const own = projects.filter(({ path }) => view.steppedPaths?.has(path) ?? true);
      this.#orphans = findOrphans(own, await readEveryGraph(this.site.cluster, own));
      this.#searchedAt = now;
    }
    return this.#orphans.filter((orphan) => !statuses.some((each) => namespacedName(each) === namespacedName(orphan)));
  }
}

/** A read that hangs reports no failure. */
export function doubtsAbout(watchers: readonly Watcher[], fetchInterval: number, now = Date.now()): string[] {
  if (watchers.length === 0 || watchers.some(({ heardAt }) => heardAt === undefined))
    return ['a cluster has not been read yet'];
  const oldest = Math.min(...watchers.map(({ heardAt = now }) => heardAt));
  const isSilent = now - oldest > (2 * fetchInterval + 30) * 1000;
  return isSilent ? [`Git or a cluster has not answered since ${new Date(oldest).toISOString()}`] : [];
}
