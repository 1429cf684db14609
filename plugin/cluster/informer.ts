import { GRAPH_LABEL } from '../../generators/kube/keys.js';
import type { Manifest, ObjectName } from '../../generators/kube/manifest.js';
import { delay } from '../system/delay.js';
import { warnUnreadableApplication } from './argocd.js';
import type { Cluster, ListOptions, Resource } from './client.js';
import { asError, unlessNotFound } from './cluster-error.js';
import { warnUnreadableFlux } from './flux.js';
import type { ObjectSource } from './read-view.js';
import { APPLICATIONS } from './resources.js';
import { watchResource, type WatchedObjects, type WatchOptions } from './watch.js';

interface Watch {
  readonly stop: AbortController;
  /** Absent where the kind is not served, or an Application may not be read. */
  watched?: WatchedObjects;
  /** Present for a watch that nothing waits for: why it shows nothing, while that is so. */
  failure?: Error | null;
}

const FIRST_LIST_MS = 1000;

function keyOf({ apiVersion, plural }: Resource, namespace = ''): string {
  return `${apiVersion}/${plural}/${namespace}`;
}

/** The cluster as its watches show it: one for each kind and namespace, however many graphs there are. */
export class InformerCache implements ObjectSource {
  readonly #watches = new Map<string, Watch>();
  readonly #used = new Set<Watch>();

  constructor(
    private readonly cluster: Cluster,
    private readonly events: Pick<WatchOptions, 'onChange' | 'onError'>,
  ) {}

  graphObjects(resource: Resource, namespace: string | undefined): Promise<Manifest[]> {
    return this.#items(resource, { namespace, labelSelector: GRAPH_LABEL });
  }

  async application({ namespace, name }: ObjectName): Promise<Manifest | undefined> {
    const applications = await this.#items(APPLICATIONS, { namespace }, warnUnreadableApplication);
    return applications.find(({ metadata }) => metadata.name === name);
  }

  /** The first list is not awaited, so that one which hangs delays no other graph. */
  async dynamoObjects(resource: Resource, namespace: string | undefined): Promise<Manifest[] | Error> {
    const key = keyOf(resource, namespace);
    const known = this.#watches.get(key);
    const watch: Watch = known ?? {
      stop: new AbortController(),
      failure: new Error('the API server has yet to answer'),
    };
    this.#watches.set(key, watch);
    this.#used.add(watch);
    if (!known)
      await Promise.race([this.#openAside(watch, resource, namespace), delay(FIRST_LIST_MS, watch.stop.signal)]);
    return watch.watched?.isCurrent() ? watch.watched.items() : (watch.failure ?? []);
  }

  async #openAside(watch: Watch, resource: Resource, namespace: string | undefined): Promise<void> {
    const { onChange } = this.events;
    function onError(error: Error): void {
      watch.failure = error;
      onChange(undefined, undefined);
    }
    try {
      const options = { namespace, onChange, onError, signal: watch.stop.signal };
      watch.watched = await watchResource(this.cluster, resource, options).catch(unlessNotFound);
      watch.failure = watch.watched ? new Error('its watch was interrupted') : null;
      onChange(undefined, undefined);
    } catch (error) {
      onError(asError(error));
    }
  }

  fluxObjects(resource: Resource, namespace: string): Promise<Manifest[]> {
    return this.#items(resource, { namespace }, warnUnreadableFlux);
  }

  /** False while a watch is down, when what it shows may be stale. */
  isCurrent(): boolean {
    return [...this.#watches.values()].every(
      ({ watched, failure }) => failure !== undefined || (watched?.isCurrent() ?? true),
    );
  }

  /** Stops the watches that were not read since the last call. */
  dropUnused(): void {
    this.#drop((watch) => !this.#used.has(watch));
    this.#used.clear();
  }

  /** Lets the next read try the missing watches again, since a CRD or a permission may have arrived. */
  forgetMissing(): void {
    this.#drop(({ watched }) => !watched);
  }

  close(): void {
    this.#drop(() => true);
  }

  #drop(isUnwanted: (watch: Watch) => boolean): void {
    for (const [key, watch] of this.#watches) {
      if (!isUnwanted(watch)) continue;
      watch.stop.abort();
      this.#watches.delete(key);
    }
  }

  async #items(
    resource: Resource,
    options: ListOptions,
    onRefusal?: (error: unknown) => undefined,
  ): Promise<Manifest[]> {
    const key = keyOf(resource, options.namespace);
    let watch = this.#watches.get(key);
    if (!watch) {
      const stop = new AbortController();
      const opened = watchResource(this.cluster, resource, { ...options, ...this.events, signal: stop.signal });
      watch = { stop, watched: await opened.catch(unlessNotFound).catch(onRefusal) };
      this.#watches.set(key, watch);
    }
    this.#used.add(watch);
    return watch.watched?.items() ?? [];
  }
}
