import type { RequestOptions } from 'node:https';
import { messageOf } from '../system/terminal.js';
import { ClusterError } from './cluster-error.js';
import { loadKubeconfig, type ConnectOptions } from './kubeconfig.js';

const MAX_AGE_MS = 60_000;

export interface Credentials {
  readonly server: string;
  readonly context?: string;
  /** TLS settings, a connection pool and the authorization header. Never print them. */
  current(): Promise<RequestOptions>;
  /** Gives up on options that the server refused, so that `current` reads the kubeconfig again. */
  discard(): void;
}

/** Keeps credentials fresh for as long as the process lives, without running an exec plugin for each request. */
export async function openCredentials(options: ConnectOptions): Promise<Credentials> {
  let loaded = await loadKubeconfig(options);
  const server = loaded.config.getCurrentCluster()?.server ?? '';
  // A later `kubectl config use-context` must not move a running command to another cluster.
  const pinned = { ...options, context: loaded.config.currentContext };
  let cached: { options: Promise<RequestOptions>; expiresAt: number } | undefined;
  let refused = false;

  async function authenticate(): Promise<RequestOptions> {
    try {
      if (refused) {
        const reloaded = await loadKubeconfig(pinned);
        if (reloaded.config.getCurrentCluster()?.server !== server)
          throw new Error('the context now names another server');
        loaded = reloaded;
        refused = false;
      }
      // A cluster's CA may hang off a company's root, which its bundle then lacks.
      const request: RequestOptions = { allowPartialTrustChain: true };
      await loaded.config.applyToHTTPSOptions(request);
      const groups = loaded.impersonatedGroups;
      if (groups.length > 0) request.headers = { ...request.headers, 'Impersonate-Group': [...groups] };
      // The library's agent would pay for a TLS handshake on every request.
      Object.assign(request.agent ?? {}, { keepAlive: true });
      return request;
    } catch (error) {
      // A JSON error quotes the plugin's output, which may hold a token.
      const reason = error instanceof SyntaxError ? 'the credential plugin did not print JSON' : messageOf(error);
      const hint = (error as NodeJS.ErrnoException).code === 'ENOENT' && loaded.installHint;
      throw new ClusterError(`cannot get credentials: ${reason}${hint ? `\n${hint}` : ''}`);
    }
  }

  return {
    server,
    context: pinned.context,
    current() {
      if (!cached || performance.now() > cached.expiresAt) {
        const fresh = { options: authenticate(), expiresAt: performance.now() + MAX_AGE_MS };
        fresh.options.catch(() => (fresh.expiresAt = 0));
        cached = fresh;
      }
      return cached.options;
    },
    discard() {
      cached = undefined;
      refused = true;
    },
  };
}
