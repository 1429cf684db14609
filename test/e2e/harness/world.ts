import { EventEmitter, setMaxListeners } from 'node:events';
import { ignoring } from '../../support/api-client.js';
import { eventually } from '../../support/cli.js';
import { startControlPlane } from '../../support/control-plane.js';
import { APPLICATION, CONFIG_MAP, CRDS, GIT_REPOSITORY, keyOf, KUSTOMIZATION, POD, WORKLOADS } from './kinds.js';

export type World = Awaited<ReturnType<typeof startWorld>>;

/** A control plane with the stand-ins' CRDs or real ones, and one watch per kind that all its scenarios share. */
export async function startWorld(
  realCrds: any[] = [],
  beforeWatching = async (_plane): Promise<unknown> => undefined,
  { bridge = '' } = {},
) {
  const standIns = CRDS.filter(({ metadata }) => !realCrds.some((real) => real.metadata.name === metadata.name));
  const plane = await startControlPlane({ controllers: true, crds: [...standIns, ...realCrds], bridge });
  await beforeWatching(plane);
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const changes = new EventEmitter().setMaxListeners(0);
  const watches = new Map<string, Promise<unknown>>();
  const byKind = new Map<string, Map<string, any>>();
  const versions = new Map<string, number>();

  const collection = async (type, namespace?) => {
    const path = await plane.pathOf({ ...type, metadata: { namespace } });
    return namespace ? path : path.replace('/namespaces/default', '');
  };

  function track({ apiVersion, kind }) {
    async function start() {
      const path = await collection({ apiVersion, kind });
      const objects = new Map();
      byKind.set(kind, objects);
      await plane.watch(path, stopping.signal, (object, previous, version) => {
        if (object) objects.set(keyOf(object), object);
        else objects.delete(keyOf(previous));
        versions.set(kind, version);
        changes.emit((object ?? previous).metadata.namespace ?? '', object, previous, version);
      });
    }
    if (!watches.has(kind)) watches.set(kind, start());
    return watches.get(kind);
  }

  const ofKind = ({ kind }, namespace?) =>
    [...(byKind.get(kind)?.values() ?? [])].filter(({ metadata }) => !namespace || metadata.namespace === namespace);

  /** Waits until the watch has delivered this version of an object, or a later one. */
  const caughtUp = (object) =>
    eventually(`the watch of ${keyOf(object)}`, () => versions.get(object.kind)! >= +object.metadata.resourceVersion);

  await Promise.all([POD, CONFIG_MAP, ...WORKLOADS, APPLICATION, KUSTOMIZATION, GIT_REPOSITORY].map(track));
  await plane.apply(
    ['argocd', 'flux-system'].map((name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } })),
  );

  return {
    plane,
    track,
    ofKind,
    caughtUp,
    cached: (object) => byKind.get(object.kind)?.get(keyOf(object)),
    everything: () => [...byKind.values()].flatMap((objects) => [...objects.values()]),
    /** Drops a namespace from the cache, which the stand-ins of later scenarios scan many times a second. */
    forget(namespace) {
      for (const objects of byKind.values())
        for (const [key, { metadata }] of objects) if (metadata.namespace === namespace) objects.delete(key);
    },
    /** One etcd numbers every write, so resource versions put the events of all kinds in their true order. */
    latestVersion: () => Math.max(0, ...versions.values()),
    /** Reads past the watches. */
    list: async (type, namespace) =>
      (await plane.request('GET', await collection(type, namespace))).items.map((item) => ({ ...type, ...item })),
    create: async (object) => plane.request('POST', await collection(object, object.metadata.namespace), object),
    patch: async (object, body, subresource = '') =>
      plane.request('PATCH', (await plane.pathOf(object)) + subresource, body),
    /** Deletes this very object, never a successor of the same name. */
    async remove(object, options = {}) {
      const body = { preconditions: { uid: object.metadata.uid }, ...options };
      return plane.request('DELETE', await plane.pathOf(object), body).catch(ignoring(404, 409));
    },
    /** Calls `listener(object, previous, resourceVersion)` for each change in a namespace. */
    onChange(namespace, signal, listener) {
      changes.on(namespace, listener);
      signal.addEventListener('abort', () => changes.off(namespace, listener));
    },
    async stop() {
      stopping.abort();
      await plane.stop();
    },
  };
}
