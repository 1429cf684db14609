import { once } from 'node:events';
import { Agent, request as httpsRequest } from 'node:https';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const MERGE_PATCH = 'application/merge-patch+json';

/** For `.catch`: gives undefined for an answer with one of these HTTP statuses. */
export const ignoring =
  (...statuses) =>
  (error) => {
    if (!statuses.includes(error.status)) throw error;
  };

/** The tests' own Kubernetes client, so that no check rests on the client under test. */
export function apiClient({ server, ca, token }) {
  // The server closes a socket that has idled for 90 s, and a request that takes it just then is lost.
  const agent = new Agent({ keepAlive: true, timeout: 30_000, ca });
  const discovered = new Map();

  async function open(method, path, body?, contentType?, signal?) {
    const type = contentType ?? (method === 'PATCH' ? MERGE_PATCH : 'application/json');
    const payload = body === undefined || typeof body === 'string' ? (body ?? '') : JSON.stringify(body);
    const headers = {
      authorization: `Bearer ${token}`,
      'content-type': type,
      'content-length': Buffer.byteLength(payload),
    };
    const sent = httpsRequest(server + path, { method, agent, headers, signal });
    const [response] = await once(sent.on('error', () => {}).end(payload), 'response');
    if (response.statusCode < 300) return response;
    const answer = await read(response);
    const message = `${method} ${path}: ${response.statusCode} ${answer.message ?? answer}`;
    throw Object.assign(new Error(message), { status: response.statusCode, body: answer });
  }

  async function read(response) {
    const answer = await text(response);
    return response.headers['content-type']?.includes('json') ? JSON.parse(answer) : answer;
  }

  /** Gives the parsed answer. Anything but 2xx is thrown, with `status`. PATCH is a merge patch by default. */
  const request = async (method, path, body?, contentType?) => read(await open(method, path, body, contentType));

  async function resourceOf({ apiVersion, kind }) {
    const base = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
    const find = () => discovered.get(base)?.find((found) => found.kind === kind && !found.name.includes('/'));
    if (!find()) discovered.set(base, (await request('GET', base).catch(ignoring(404)))?.resources);
    return find() && { base, ...find() };
  }

  /** The URL path of an object, or of its collection if it has no name. */
  async function pathOf({ apiVersion, kind, metadata: { name, namespace = 'default' } }: any) {
    const resource = await resourceOf({ apiVersion, kind });
    if (!resource) throw new Error(`the API server does not serve ${kind} ${apiVersion}`);
    const scope = resource.namespaced ? `/namespaces/${namespace}` : '';
    return `${resource.base}${scope}/${resource.name}${name ? `/${name}` : ''}`;
  }

  /** A server-side apply that takes over conflicting fields and refuses unknown ones. */
  async function applyOne(object, { manager = 'test', dryRun = false } = {}) {
    const query = `fieldManager=${manager}&force=true&fieldValidation=Strict${dryRun ? '&dryRun=All' : ''}`;
    return request('PATCH', `${await pathOf(object)}?${query}`, object, 'application/apply-patch+yaml');
  }

  /**
   * Calls `onChange(object, previous, resourceVersion)` for all at `path` and each change, in order, until `signal`
   * aborts. `object` is undefined on deletion. Gives the live objects by UID, kept up to date.
   */
  async function watch(path, signal, onChange) {
    const items = new Map();
    const join = path.includes('?') ? '&' : '?';
    let version;

    function record(uid, object) {
      const previous = items.get(uid);
      if (object) items.set(uid, object);
      else items.delete(uid);
      // Thrown outside the loop below, which would take a listener's failure for a lost connection.
      try {
        onChange(object, previous, Number(version));
      } catch (error) {
        process.nextTick(() => {
          throw error;
        });
      }
    }

    async function list() {
      const { apiVersion, kind, metadata, items: listed } = await request('GET', path);
      version = metadata.resourceVersion;
      const uids = new Set(listed.map((object) => object.metadata.uid));
      for (const uid of [...items.keys()]) if (!uids.has(uid)) record(uid, undefined);
      for (const object of listed) record(object.metadata.uid, { apiVersion, kind: kind.slice(0, -4), ...object });
    }

    async function follow() {
      if (!version) await list();
      const input = await open('GET', `${path}${join}watch=1&resourceVersion=${version}`, '', undefined, signal);
      for await (const line of createInterface({ input }).on('error', () => {})) {
        const { type, object } = JSON.parse(line);
        version = object.metadata.resourceVersion;
        if (type === 'ERROR') return;
        record(object.metadata.uid, type === 'DELETED' ? undefined : object);
      }
    }

    await list();
    void (async () => {
      while (!signal.aborted) await follow().catch(() => sleep(100));
    })();
    return items;
  }

  return {
    request,
    pathOf,
    applyOne,
    watch,
    serves: async (object) => Boolean(await resourceOf(object)),
    /** The live form of an object, or undefined. */
    get: async (object) => request('GET', await pathOf(object)).catch(ignoring(404)),
    disconnect: () => agent.destroy(),
  };
}
