import { isDeepStrictEqual } from 'node:util';
import { InputError, type Diagnostic, type FieldPath } from '../../generators/base/diagnostics.js';
import { groupBy } from '../../generators/base/records.js';
import type { Health } from '../../generators/policy/gates.js';
import type { FolderProject } from '../../generators/project/project.js';
import type { ClusterView } from '../../generators/rollout/cluster-view.js';
import { connect, type Cluster, type ClusterAccess } from '../cluster/client.js';
import type { LoadedProject } from '../folder/load-project.js';
import type { ProjectSource } from './holdings.js';
import { Inquirer } from './inquirer.js';
import { NamespaceAccess } from './namespace-access.js';
import type { StepClock } from './step-clock.js';

export interface SiteOptions {
  readonly context?: string;
  readonly argocdNamespace: string;
  readonly prometheus?: string;
}

/** One cluster, with all that is remembered of its graphs. */
export interface Site extends ClusterAccess {
  readonly key: string;
  readonly clock: StepClock;
  readonly inquirer: Inquirer;
  readonly access: NamespaceAccess;
}

/** The clusters of a source's folders, and what each may know of the others. */
export class Sites {
  /** Contexts that the fleet file names and the kubeconfig lacks. */
  #faults: Diagnostic[] = [];
  #hubContext?: string;
  readonly #clusters = new Map<string | undefined, Cluster>();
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
    const { errors, fleet, steppedPaths } = this.source.holdings;
    const faults = [...(fleet?.faults ?? []), ...this.#faults];
    const denials = [...this.#denials.values()].flatMap((each) =>
      [...each].flatMap(([path, error]) => (steppedPaths.has(path) ? error : [])),
    );
    return [...(faults.length > 0 ? [new InputError(faults)] : []), ...errors, ...denials];
  }

  /** Connects to each cluster that has a folder. With no folder that loads, that is the command's own. */
  async open(): Promise<Site[]> {
    const { projects, steppedPaths, fleet } = this.source.holdings;
    const faults: Diagnostic[] = [];
    const reach = (context: string, path: FieldPath, isNeeded = true): Promise<Cluster | undefined> =>
      this.#connect(context).catch((error: unknown) => {
        if (!(error instanceof InputError)) throw error;
        const message = error.message.replace('choose one with --context', 'add it, or name another');
        if (isNeeded) faults.push({ origin: fleet?.origin, path, message });
        return undefined;
      });
    const hub = fleet?.syncerContext === undefined ? undefined : await reach(fleet.syncerContext, ['syncerContext']);
    this.#hubContext = hub && fleet?.syncerContext;
    const byKey = groupBy(projects, (project) => this.#keyOf(project));
    for (const [key, own] of byKey.size > 0 ? byKey : [[this.#keyOf({}), []] as const]) {
      const { name, context } = own[0]?.group ?? {};
      const at = fleet?.groups.findIndex((group) => group.name === name) ?? 0;
      const isNeeded = own.some(({ path }) => steppedPaths.has(path));
      const cluster = await (context === undefined
        ? this.#connect(this.options.context)
        : reach(context, ['groups', at, 'context'], isNeeded));
      if (!cluster || this.#sites.has(key)) continue;
      const { argocdNamespace, prometheus } = this.options;
      const [clock, inquirer] = [this.source.newClock(), new Inquirer(cluster, prometheus)];
      this.#sites.set(key, {
        key,
        cluster,
        hub,
        argocdNamespace,
        clock,
        inquirer,
        access: new NamespaceAccess(cluster),
      });
    }
    this.#faults = faults;
    if (this.#sites.size === 0) throw new InputError(this.errors.flatMap((error) => error.faults));
    return [...this.#sites.values()];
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
    return { steppedPaths, fleet: { faults: [...fleet.faults, ...this.#faults], projects, unloaded, health } };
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

  async #connect(context: string | undefined): Promise<Cluster> {
    const cluster = this.#clusters.get(context) ?? (await connect({ context }));
    this.#clusters.set(context, cluster);
    return cluster;
  }
}
