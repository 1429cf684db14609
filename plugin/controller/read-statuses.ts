import { findOrphans } from '../../generators/rollout/orphans.js';
import { assess, type Assessment } from '../../generators/rollout/assess.js';
import type { GraphStatus } from '../../generators/rollout/status.js';
import { ClusterError } from '../cluster/cluster-error.js';
import { readEveryGraph } from '../cluster/read-view.js';
import { assessAfresh } from './assess-afresh.js';
import { diagnose } from './diagnose.js';
import { statusesWhenDown } from './follow-sites.js';
import type { Site, Sites } from './sites.js';
import type { SiteReport } from './status-store.js';

/** The frontends' answer may show that a hold is reached, and only then are its workers asked. */
const ROUNDS_OF_ASKING = 2;

async function reportOn(sites: Sites, site: Site, first: Assessment): Promise<SiteReport> {
  const { cluster, clock, inquirer } = site;
  let assessment = first;
  for (let round = 0; round < ROUNDS_OF_ASKING; round++) {
    await inquirer.askOnce(
      assessment.graphs.filter(({ inquiry, reading }) => round === 0 || (inquiry?.measuring && !reading)),
    );
    const view = { ...assessment.view, ...sites.fleetView() };
    assessment = await clock.timed(assess(first.projects, view, Date.now(), assessment));
  }
  const statuses: GraphStatus[] = [];
  for (const [at, status] of assessment.statuses.entries()) {
    const graph = assessment.graphs[at];
    statuses.push(graph ? await diagnose(cluster, graph, status) : status);
  }
  const projects = first.projects.filter(({ path }) => sites.source.holdings.steppedPaths.has(path));
  const orphans = findOrphans(projects, await readEveryGraph(cluster, projects));
  return { statuses: [...statuses, ...orphans], pools: assessment.pools };
}

/** One fresh look at every cluster. Of several, one that cannot be read is reported as such. */
export async function readStatuses(sites: Sites): Promise<SiteReport> {
  // A watch that has ended has closed its inquirer.
  const open = (await sites.open()).map((site) => ({
    site,
    asking: { ...site, inquirer: sites.newInquirer(site.cluster) },
  }));
  async function look({ site, asking }: (typeof open)[number]): Promise<() => Promise<SiteReport>> {
    try {
      const first = await site.clock.timed(await assessAfresh(asking, await sites.projectsOf(site), sites.fleetView()));
      sites.noteHealth(site, first.health);
      return () => reportOn(sites, asking, first);
    } catch (error) {
      if (open.length === 1 || !(error instanceof ClusterError)) throw error;
      return async () => ({ statuses: statusesWhenDown(sites, site, error), pools: [] });
    }
  }
  // Every cluster is seen before any is reported on, since its groups may come after another's.
  const reports = await Promise.all((await Promise.all(open.map(look))).map((report) => report()));
  return {
    statuses: [...reports.flatMap(({ statuses }) => statuses), ...sites.unconnected],
    pools: reports.flatMap(({ pools }) => pools),
  };
}
