import { isIP } from 'node:net';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';
import * as z from 'zod';
import { fieldsOf } from '../../generators/base/records.js';
import type { Kind } from '../../generators/kube/kinds.js';
import { Manifest, type Named } from '../../generators/kube/manifest.js';
import type { PodAddress } from '../../generators/policy/inquiry.js';
import { boundedGet, type Body } from '../system/bounded-get.js';
import { ClusterError, hasStatus, unlessNotFound } from './cluster-error.js';
import { openCredentials, type Credentials } from './credentials.js';
import type { ConnectOptions } from './kubeconfig.js';
import { send, type ApiRequest } from './transport.js';

export { ClusterError, hasStatus };

export type Resource = Pick<Kind, 'apiVersion' | 'plural'>;

/** A cluster, and where on it Argo CD keeps its Applications. */
export interface ClusterAccess {
  readonly cluster: Cluster;
  readonly argocdNamespace: string;
  /** The syncer's cluster, if that is another. */
  readonly hub?: Cluster;
}

export interface ListOptions {
  readonly namespace?: string;
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
  readonly signal?: AbortSignal;
}

export interface RemoveOptions {
  readonly propagationPolicy?: 'Foreground' | 'Background' | 'Orphan';
  readonly preconditions?: { readonly uid?: string; readonly resourceVersion?: string };
}

/** All the objects at one moment. A watch can carry on from its `resourceVersion`. */
export interface ObjectList {
  readonly items: Manifest[];
  readonly resourceVersion: string;
}

export interface WatchEvent {
  readonly type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  readonly object: Manifest;
}

type Call = Omit<ApiRequest, 'timeoutSeconds'>;

const PAGE_SIZE = 500;
const MAX_LIST_RESTARTS = 3;
const WATCH_SECONDS = 240;

// Items are left as the server sent them: it has validated them, and there may be many thousands.
const Page = z.object({
  kind: z.string(),
  metadata: z.object({ resourceVersion: z.string().default(''), continue: z.string().optional() }),
  items: z.array(z.custom<Manifest>()).nullable(),
});
const Discovery = z.object({ resources: z.array(z.object({ name: z.string() })).nullable() });
const WatchLine = z.discriminatedUnion('type', [
  z.object({ type: z.literal('ERROR'), object: z.object({ code: z.number(), message: z.string() }) }),
  z.object({ type: z.enum(['ADDED', 'MODIFIED', 'DELETED', 'BOOKMARK']), object: z.custom<Manifest>() }),
]);

function groupPath(apiVersion: string): string {
  return `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}`;
}

function addressOf(verb: string, resource: Resource, namespace?: string, name?: string): Call {
  const segments = [namespace ? ['namespaces', namespace] : [], resource.plural, name ?? []].flat();
  const action = [verb, resource.plural, name, namespace && `in ${namespace}`].filter(Boolean).join(' ');
  // Such a name would address the whole collection, or the namespace.
  if (segments.some((segment) => /^\.{0,2}$/.test(segment))) throw new ClusterError(`cannot ${action}: not a name`);
  return { action, path: [groupPath(resource.apiVersion), ...segments.map(encodeURIComponent)].join('/') };
}

/** Field managers are much of a pod or a Deployment, and only those that scale it are ever read. */
function withScalersOnly(item: Manifest): Manifest {
  const { managedFields, ...metadata } = item.metadata;
  const managers: unknown[] = Array.isArray(managedFields) ? managedFields : [];
  const scalers = managers.filter((manager) => fieldsOf(manager).subresource === 'scale');
  return { ...item, metadata: scalers.length > 0 ? { ...metadata, managedFields: scalers } : metadata };
}

/** Speaks plain JSON to the API server. The library's typed clients drop the fields that they do not know. */
export class Cluster {
  constructor(
    private readonly credentials: Credentials,
    private readonly timeoutSeconds: number,
    readonly isDryRun = false,
  ) {}

  get server(): string {
    return this.credentials.server;
  }

  /** Its name in the kubeconfig. */
  get context(): string | undefined {
    return this.credentials.context;
  }

  /** The same cluster, on which writes pass admission and change nothing. */
  dryRun(): Cluster {
    return new Cluster(this.credentials, this.timeoutSeconds, true);
  }

  async list(resource: Resource, options: ListOptions = {}): Promise<Manifest[]> {
    return (await this.snapshot(resource, options)).items;
  }

  async snapshot(resource: Resource, options: ListOptions = {}): Promise<ObjectList> {
    for (let restarts = 0; ; restarts++) {
      try {
        return await this.#readPages(resource, options);
      } catch (error) {
        // The moment that the first page showed was compacted away. Pages of two moments must not be mixed.
        if (!hasStatus(error, 410) || restarts === MAX_LIST_RESTARTS) throw error;
      }
    }
  }

  async get(resource: Resource, name: string, namespace?: string): Promise<Manifest | undefined> {
    return this.#call(addressOf('get', resource, namespace, name), Manifest).catch(unlessNotFound);
  }

  async create(resource: Resource, object: Manifest): Promise<Manifest> {
    const address = addressOf('create', resource, object.metadata.namespace);
    return this.#call({ ...address, method: 'POST', body: object }, Manifest);
  }

  /** A list is a JSON patch. A merge patch that holds `metadata.resourceVersion` fails with 409 if the object has changed since. */
  async patch(resource: Resource, { namespace, name }: Named, body: unknown): Promise<Manifest> {
    const contentType = `application/${Array.isArray(body) ? 'json' : 'merge'}-patch+json`;
    return this.#call(
      { ...addressOf('patch', resource, namespace, name), method: 'PATCH', body, contentType },
      Manifest,
    );
  }

  async patchStatus(resource: Resource, { namespace, name }: Named, status: unknown): Promise<void> {
    const { action, path } = addressOf('patch the status of', resource, namespace, name);
    const contentType = 'application/merge-patch+json';
    await this.#call({ action, path: `${path}/status`, method: 'PATCH', body: { status }, contentType }, z.unknown());
  }

  /** An object that is already gone is no error. */
  async remove(resource: Resource, name: string, namespace?: string, options: RemoveOptions = {}): Promise<void> {
    const address = addressOf('delete', resource, namespace, name);
    const body = { apiVersion: 'v1', kind: 'DeleteOptions', ...options, ...(this.isDryRun && { dryRun: ['All'] }) };
    await this.#call({ ...address, method: 'DELETE', body }, z.unknown()).catch(unlessNotFound);
  }

  /** False only when the server says so. Any other failure is thrown. */
  async serves({ apiVersion, plural }: Resource): Promise<boolean> {
    const request = { action: `discover ${apiVersion}`, path: groupPath(apiVersion) };
    const discovery = await this.#call(request, Discovery).catch(unlessNotFound);
    return discovery?.resources?.some(({ name }) => name === plural) ?? false;
  }

  /** By the pod's address when this runs in that cluster, and otherwise through the API server. `path` is encoded already. */
  async askPod({ namespace, name, ip, port }: PodAddress, path: string, signal: AbortSignal): Promise<Body> {
    const { server } = this.credentials;
    if (new URL(server).hostname.replace(/^\[|\]$/g, '') === process.env.KUBERNETES_SERVICE_HOST) {
      if (!ip || !isIP(ip)) return { problem: 'it has no address' };
      return boundedGet(new URL(`http://${isIP(ip) === 6 ? `[${ip}]` : ip}:${port}${path}`), { agent: false }, signal);
    }
    // The proxy decodes a path and merges its slashes, so the answer could be about another model.
    if (decodeURIComponent(path).includes('//'))
      return {
        problem: "the pod proxy would drop a slash from a model's name, so it must be asked from in the cluster",
      };
    const options = await this.credentials.current().catch(() => undefined);
    if (!options) return { problem: 'there are no credentials for the cluster' };
    const pod = addressOf('ask', { apiVersion: 'v1', plural: 'pods' }, namespace, name).path;
    const body = await boundedGet(new URL(`${server}${pod}:${port}/proxy${path}`), options, signal);
    return body.status === 403
      ? { problem: `asking it is forbidden (HTTP 403): this account needs "get" on pods/proxy in ${namespace}` }
      : body;
  }

  /** One watch request, until the server ends it. `watchResource` keeps one going. */
  async follow(
    resource: Resource,
    { namespace, labelSelector, fieldSelector, signal, resourceVersion }: ListOptions & { resourceVersion: string },
    onEvent: (event: WatchEvent) => void,
  ): Promise<void> {
    const address = addressOf('watch', resource, namespace);
    const watch = { watch: 'true', allowWatchBookmarks: 'true', timeoutSeconds: String(WATCH_SECONDS) };
    const query = { ...watch, labelSelector, fieldSelector, resourceVersion };
    const request = { ...address, query, signal, timeoutSeconds: WATCH_SECONDS + this.timeoutSeconds };
    await send(this.credentials, request, async (response) => {
      // Probes find a server that vanished without closing the connection.
      response.socket.setKeepAlive(true, 15_000);
      const lines = createInterface({ input: response });
      try {
        for await (const line of lines) {
          const event = WatchLine.parse(JSON.parse(line));
          if (event.type !== 'ERROR') onEvent({ ...event, object: withScalersOnly(event.object) });
          else throw new ClusterError(`cannot ${address.action}: ${event.object.message}`, event.object.code);
        }
      } finally {
        lines.close();
        response.destroy();
      }
    });
  }

  async #readPages(resource: Resource, options: ListOptions): Promise<ObjectList> {
    const { namespace, labelSelector, fieldSelector, signal } = options;
    const items: Manifest[] = [];
    let next: string | undefined;
    for (;;) {
      const query = { labelSelector, fieldSelector, limit: String(PAGE_SIZE), continue: next };
      const page = await this.#call({ ...addressOf('list', resource, namespace), query, signal }, Page);
      const type = { apiVersion: resource.apiVersion, kind: page.kind.replace(/List$/, '') };
      for (const item of page.items ?? []) items.push(withScalersOnly({ ...type, ...item }));
      next = page.metadata.continue;
      if (!next) return { items, resourceVersion: page.metadata.resourceVersion };
    }
  }

  #call<Answer>(request: Call, schema: z.ZodType<Answer>): Promise<Answer> {
    const query = this.isDryRun && request.method ? { dryRun: 'All' } : request.query;
    return send(this.credentials, { ...request, query, timeoutSeconds: this.timeoutSeconds }, async (response) => {
      const answer = schema.safeParse(await json(response));
      if (!answer.success) throw new Error('the answer is not that of a Kubernetes API server');
      return answer.data;
    });
  }
}

export async function connect(options: ConnectOptions & { timeoutSeconds?: number } = {}): Promise<Cluster> {
  return new Cluster(await openCredentials(options), options.timeoutSeconds ?? 30);
}
