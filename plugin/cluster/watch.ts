import { namespacedName, type Manifest } from '../../generators/kube/manifest.js';
import { backoff, delay } from '../system/delay.js';
import {
  hasStatus,
  type Cluster,
  type ListOptions,
  type ObjectList,
  type Resource,
  type WatchEvent,
} from './client.js';
import { asError } from './cluster-error.js';

export interface WatchOptions extends ListOptions {
  readonly signal: AbortSignal;
  /** Takes a resource that is not served to have no objects, and looks for its CRD from time to time. */
  readonly ifServed?: boolean;
  /** For each change after the first list. `object` is undefined on deletion, and `previous` on creation. */
  readonly onChange: (object: Manifest | undefined, previous: Manifest | undefined) => void;
  /** For each failed attempt. The watch keeps trying, and its items are stale until it succeeds. */
  readonly onError: (error: Error) => void;
}

export interface WatchedObjects {
  items(): Manifest[];
  /** False from a failure until the objects have been listed again. */
  isCurrent(): boolean;
}

/** A watch that ends sooner than this is not reopened at once, lest a faulty proxy make a busy loop of it. */
const SHORT_WATCH_MS = 1000;
const NOT_SERVED: ObjectList = { items: [], resourceVersion: '' };

/** Lists, then follows changes until `signal` aborts. Only a failure of the first list is thrown. */
export async function watchResource(
  cluster: Cluster,
  resource: Resource,
  options: WatchOptions,
): Promise<WatchedObjects> {
  const { signal, onChange, onError } = options;
  const list = async (): Promise<ObjectList> =>
    options.ifServed && !(await cluster.serves(resource)) ? NOT_SERVED : cluster.snapshot(resource, options);
  const first = await list();
  let objects = new Map(first.items.map((object) => [namespacedName(object.metadata), object]));
  let { resourceVersion } = first;
  let current = true;

  function apply({ type, object }: WatchEvent): void {
    resourceVersion = String(object.metadata.resourceVersion);
    if (type === 'BOOKMARK' || signal.aborted) return;
    const key = namespacedName(object.metadata);
    const previous = objects.get(key);
    if (type === 'DELETED') objects.delete(key);
    else objects.set(key, object);
    onChange(objects.get(key), previous);
  }

  async function relist(): Promise<void> {
    const snapshot = await list();
    const before = objects;
    objects = new Map(snapshot.items.map((object) => [namespacedName(object.metadata), object]));
    resourceVersion = snapshot.resourceVersion;
    current = true;
    for (const key of new Set([...before.keys(), ...objects.keys()])) {
      const [object, previous] = [objects.get(key), before.get(key)];
      if (object?.metadata.resourceVersion !== previous?.metadata.resourceVersion) onChange(object, previous);
    }
  }

  async function keepFollowing(): Promise<void> {
    let shortWatches = 0;
    while (!signal.aborted) {
      let openedAt = Infinity;
      try {
        // After any failure the server may have lost our place, or been restored to an earlier one.
        if (!current || !resourceVersion) await relist();
        openedAt = performance.now();
        if (resourceVersion) await cluster.follow(resource, { ...options, resourceVersion }, apply);
      } catch (error) {
        current = false;
        const isExpiry = hasStatus(error, 410);
        if (!signal.aborted && !isExpiry) onError(asError(error));
      }
      if (performance.now() - openedAt < SHORT_WATCH_MS) await delay(backoff(shortWatches++), signal);
      else shortWatches = 0;
    }
  }

  void keepFollowing();
  return { items: () => [...objects.values()], isCurrent: () => current };
}
