import { GRAPH_LABEL } from '../../generators/kube/keys.js';
import type { Manifest } from '../../generators/kube/manifest.js';
import { namespacedName } from '../../generators/kube/object-name.js';
import { Application } from '../../generators/syncer/application.js';
import type { Cluster, Resource } from '../cluster/client.js';
import { unlessNotFound } from '../cluster/cluster-error.js';
import { graphKeyOf, groupByGraph, namespacesOf, resourcesOf } from '../cluster/live-graphs.js';
import { APPLICATIONS } from '../cluster/resources.js';
import { watchResource, type WatchedObjects } from '../cluster/watch.js';
import { applicationNamesOf, warnUnreadableApplication, type ClusterView, type Subject } from './survey.js';

export interface InformerEvents {
  /** The `namespace/name` of a graph or of an Application that has changed. */
  onChange(key: string): void;
  onError(error: Error): void;
}

interface Watch {
  readonly stop: AbortController;
  /** Absent where the kind is not served, or an Application may not be read. */
  readonly watched?: WatchedObjects;
}

/** The cluster as its watches show it: one for each kind and namespace, however many graphs there are. */
export class InformerCache {
  readonly #cluster: Cluster;
  readonly #argoNamespace: string;
  readonly #events: InformerEvents;
  readonly #watches = new Map<string, Watch>();

  constructor(cluster: Cluster, argoNamespace: string, events: InformerEvents) {
    this.#cluster = cluster;
    this.#argoNamespace = argoNamespace;
    this.#events = events;
  }

  /** Starts and stops watches so as to cover just these graphs, and gives what they show. */
  async view(subjects: readonly Subject[]): Promise<ClusterView> {
    const graphs = subjects.map(({ graph }) => graph);
    const inUse: Watch[] = [];
    for (const resource of resourcesOf(graphs)) {
      for (const namespace of namespacesOf(graphs)) inUse.push(await this.#watch(resource, namespace));
    }
    const live = groupByGraph(inUse.flatMap(({ watched }) => watched?.items() ?? []));
    const names = applicationNamesOf(subjects, live, this.#argoNamespace);
    const wanted = new Set(names.map(namespacedName));
    const applications = new Map<string, Application>();
    for (const namespace of new Set(names.map((name) => name.namespace))) {
      const watch = await this.#watch(APPLICATIONS, namespace);
      inUse.push(watch);
      for (const object of watch.watched?.items() ?? []) {
        if (wanted.has(applicationKeyOf(object))) applications.set(applicationKeyOf(object), Application.parse(object));
      }
    }
    this.#drop((watch) => !inUse.includes(watch));
    return { live, argoNamespace: this.#argoNamespace, applications };
  }

  /** False while a watch is down, when what it shows may be stale. */
  isCurrent(): boolean {
    return [...this.#watches.values()].every(({ watched }) => watched?.isCurrent() ?? true);
  }

  /** Lets the next view try the missing watches again, since a CRD or a permission may have arrived. True if any is. */
  forgetMissing(): boolean {
    return this.#drop(({ watched }) => !watched);
  }

  close(): void {
    this.#drop(() => true);
  }

  #drop(isUnwanted: (watch: Watch) => boolean): boolean {
    const unwanted = [...this.#watches].filter(([, watch]) => isUnwanted(watch));
    for (const [key, { stop }] of unwanted) {
      stop.abort();
      this.#watches.delete(key);
    }
    return unwanted.length > 0;
  }

  async #watch(resource: Resource, namespace: string | undefined): Promise<Watch> {
    const key = `${resource.plural}/${namespace ?? ''}`;
    const existing = this.#watches.get(key);
    if (existing) return existing;
    const isApplication = resource === APPLICATIONS;
    const stop = new AbortController();
    const opened = watchResource(this.#cluster, resource, {
      namespace,
      labelSelector: isApplication ? undefined : GRAPH_LABEL,
      signal: stop.signal,
      onChange: (object, previous) => {
        const changed = object ?? previous;
        if (changed) this.#events.onChange(isApplication ? applicationKeyOf(changed) : graphKeyOf(changed));
      },
      onError: (error) => this.#events.onError(error),
    }).catch(unlessNotFound);
    const watch = { stop, watched: await (isApplication ? opened.catch(warnUnreadableApplication) : opened) };
    this.#watches.set(key, watch);
    return watch;
  }
}

function applicationKeyOf({ metadata }: Manifest): string {
  return namespacedName({ namespace: metadata.namespace ?? '', name: metadata.name });
}
