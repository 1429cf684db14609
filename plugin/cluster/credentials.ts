import type { RequestOptions } from 'node:https';
import { messageOf } from '../system/terminal.js';
import { ClusterError } from './cluster-error.js';
import { loadKubeconfig, type ConnectOptions } from './kubeconfig.js';

const MAX_AGE_MS = 60_000;

export interface Credentials {
  readonly server: string;
  /** TLS settings, a connection pool and the authorization header. Never print them. */
  current(): Promise<RequestOptions>;
  /** Gives up on options that the server refused, so that `current` reads the kubeconfig again. */
  discard(): void;
}

/** Keeps credentials fresh for as long as the process lives, without running an exec plugin for each request. */
export async function openCredentials(options: ConnectOptions): Promise<Credentials> {
  let config = await loadKubeconfig(options);
  const server = config.getCurrentCluster()?.server ?? '';
  // A later `kubectl config use-context` must not move a running command to another cluster.
  const pinned = { ...options, context: config.currentContext };
  let cached: { options: Promise<RequestOptions>; expiresAt: number } | undefined;
  let refused = false;

  async function authenticate(): Promise<RequestOptions> {
    try {
      if (refused) {
        const reloaded = await loadKubeconfig(pinned);
        if (reloaded.getCurrentCluster()?.server !== server) throw new Error('the context now names another server');
        config = reloaded;
        refused = false;
      }
      const request: RequestOptions = {};
      await config.applyToHTTPSOptions(request);
      // The library's agent would pay for a TLS handshake on every request.
      Object.assign(request.agent ?? {}, { keepAlive: true });
      return request;
    } catch (error) {
      // A JSON error quotes the plugin's output, which may hold a token.
      const reason = error instanceof SyntaxError ? 'the credential plugin did not print JSON' : messageOf(error);
      throw new ClusterError(`cannot get credentials: ${reason}`);
    }
  }

  return {
    server,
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
