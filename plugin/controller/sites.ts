import { isDeepStrictEqual } from 'node:util';
import { sum } from '../../generators/base/arithmetic.js';
import { formatDiagnostic, InputError, type Diagnostic, type FieldPath } from '../../generators/base/diagnostics.js';
import { groupBy, sortedBy } from '../../generators/base/records.js';
import { recordedGpus } from '../../generators/policy/claims.js';
import type { Health, UnloadedFolder } from '../../generators/policy/gates.js';
import type { FolderProject } from '../../generators/project/project.js';
import { shapesOf } from '../../generators/project/rollout.js';
import type { ClusterView } from '../../generators/rollout/cluster-view.js';
import { unreachableStatuses, type GraphStatus } from '../../generators/rollout/status.js';
import type { Cluster, ClusterAccess } from '../cluster/client.js';
import type { Contexts } from '../cluster/contexts.js';
import { prometheusOf, type PrometheusFlag } from '../cluster/prometheus.js';
import type { LoadedProject } from '../folder/load-project.js';
import type { ProjectSource } from './holdings.js';
import { Inquirer } from './inquirer.js';
import { NamespaceAccess } from './namespace-access.js';
import type { StepClock } from './step-clock.js';

export interface SiteOptions {
  readonly context?: string;
  readonly contexts: Contexts;
  readonly argocdNamespace: string;
  readonly prometheus?: readonly PrometheusFlag[];
}

/** One cluster, with all that is remembered of its graphs. */
export interface Site extends ClusterAccess {
  readonly key: string;
  readonly clock: StepClock;
  readonly inquirer: Inquirer;
  readonly access: NamespaceAccess;
}

/** Its workers still run, and so still take from its pool. */
function asUnloaded({ path, group, graphs }: FolderProject): UnloadedFolder[] {
  const gpus = sum(graphs, ({ ledger }) => (ledger ? recordedGpus(ledger.state, shapesOf(ledger.generations)) : 0));
  return group ? [{ path, group, gpus }] : [];
}

/** The clusters of a source's folders, and what each may know of the others. */
export class Sites {
  /** The graphs whose context the kubeconfig lacks. */
  unconnected: readonly GraphStatus[] = [];
  #contextFaults: Diagnostic[] = [];
  /** Every group needs the syncer's context. */
  #hubFaults: Diagnostic[] = [];
  #hubContext?: string;
  readonly #sites = new Map<string, Site>();
  readonly #health = new Map<Site, ReadonlyMap<string, Health>>();
  readonly #denials = new Map<Site, ReadonlyMap<string, InputError>>();
  readonly #listeners = new Set<() => void>();

  constructor(
    readonly source: ProjectSource,
    private readonly options: SiteOptions,
  ) {}

  /** All that keeps a folder from stepping, or a rollout from starting. */
  get errors(): InputError[] {
    return [...this.#contextFaults.map((fault) => new InputError(fault)), ...this.sourceErrors];
  }

  /** Without the groups' missing contexts, which count as clusters that are down. */
  get sourceErrors(): InputError[] {
    const { errors, fleet, steppedPaths } = this.source.holdings;
    const faults = [...(fleet?.faults ?? []), ...this.#hubFaults];
    const denials = [...this.#denials.values()].flatMap((each) =>
      [...each].flatMap(([path, error]) => (steppedPaths.has(path) ? error : [])),
    );
    return [...(faults.length > 0 ? [new InputError(faults)] : []), ...errors, ...denials];
  }

  /** Connects to each cluster that has a folder. With no folder that loads, that is the command's own. */
  async open(): Promise<Site[]> {
    const { projects, steppedPaths, fleet } = this.source.holdings;
    const hub =
      fleet?.syncerContext === undefined ? undefined : await this.#reach(fleet.syncerContext, ['syncerContext']);
    this.#hubFaults = hub instanceof InputError ? [...hub.faults] : [];
    this.#hubContext = hub instanceof InputError ? undefined : fleet?.syncerContext;
    const [faults, unconnected]: [Diagnostic[], GraphStatus[]] = [[], []];
    const byKey = groupBy(projects, (project) => this.#keyOf(project));
    for (const [key, own] of byKey.size > 0 ? byKey : [[this.#keyOf({}), []] as const]) {
      const { name, context } = own[0]?.group ?? {};
      const at = fleet?.groups.findIndex((group) => group.name === name) ?? 0;
      const cluster = await this.#reach(context, ['groups', at, 'context']);
      if (!(cluster instanceof InputError)) {
        this.#add(key, cluster, hub instanceof InputError ? undefined : hub);
        continue;
      }
      if (context === undefined && byKey.size < 2) throw cluster;
      const stepped = own.filter(({ path }) => steppedPaths.has(path));
      if (stepped.length > 0) faults.push(...cluster.faults);
      unconnected.push(...unreachableStatuses(stepped, cluster.faults.map(formatDiagnostic).join('; ')));
    }
    [this.#contextFaults, this.unconnected] = [faults, unconnected];
    if (this.#sites.size === 0) throw new InputError(this.errors.flatMap((error) => error.faults));
    return sortedBy([...this.#sites.values()], ({ key }) => key);
  }

  /** The folders on this cluster, whether or not they may be read. */
  foldersOf({ key }: Site): LoadedProject[] {
    return this.source.holdings.projects.filter((project) => this.#keyOf(project) === key);
  }

  /** Those whose namespaces the account may read. With `asksAgain`, the others are tried anew. */
  async projectsOf(site: Site, asksAgain = false): Promise<LoadedProject[]> {
    const folders = this.foldersOf(site);
    const denials = await site.access.denials(folders, asksAgain);
    this.#denials.set(site, denials);
    return folders.filter(({ path }) => !denials.has(path));
  }

  /** What an assessment needs beside one cluster's objects. */
  fleetView(): Pick<ClusterView, 'fleet' | 'steppedPaths'> {
    const { fleet, projects, steppedPaths, unloaded } = this.source.holdings;
    if (!fleet) return { steppedPaths };
    const health = new Map([...this.#health.values()].flatMap((each) => [...each]));
    const denials = [...this.#denials.values()];
    const denied = projects.filter(({ path }) => denials.some((each) => each.has(path)));
    const faults = [...fleet.faults, ...this.#hubFaults];
    return {
      steppedPaths,
      fleet: { faults, projects, unloaded: [...unloaded, ...denied.flatMap(asUnloaded)], health },
    };
  }

  newInquirer(cluster: Cluster): Inquirer {
    const { source, options } = this;
    return new Inquirer(cluster, () =>
      prometheusOf(options.prometheus, cluster.context, source.holdings.spansClusters),
    );
  }

  /** None, for a cluster that cannot be read. */
  noteHealth(site: Site, health: ReadonlyMap<string, Health> = new Map()): void {
    if (isDeepStrictEqual(health, this.#health.get(site) ?? new Map())) return;
    this.#health.set(site, health);
    this.announceChange();
  }

  /** For a change that another cluster's graphs may be waiting on. */
  onChange(listener: () => void): void {
    this.#listeners.add(listener);
  }

  announceChange(): void {
    if (this.#sites.size > 1) for (const listener of this.#listeners) listener();
  }

  #keyOf({ group }: Pick<FolderProject, 'group'>): string {
    return JSON.stringify([group?.context ?? this.options.context, this.#hubContext]);
  }

  #add(key: string, cluster: Cluster, hub: Cluster | undefined): void {
    if (this.#sites.has(key)) return;
    const { argocdNamespace } = this.options;
    const [clock, inquirer, access] = [this.source.newClock(), this.newInquirer(cluster), new NamespaceAccess(cluster)];
    this.#sites.set(key, { key, cluster, hub, argocdNamespace, clock, inquirer, access });
  }

  /** `path` is where the fleet file names the context. */
  async #reach(context: string | undefined, path: FieldPath): Promise<Cluster | InputError> {
    try {
      return await this.options.contexts.connect(context);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      if (context === undefined) return error;
      const message = error.message.replace('choose one with --context', 'add it, or name another');
      return new InputError({ origin: this.source.holdings.fleet?.origin, path, message });
    }
  }
}
