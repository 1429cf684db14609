import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { request } from 'node:https';
import { join } from 'node:path';
import { tempFolder } from './cli.js';

/** The cluster and user entries of a control plane's kubeconfig. */
export function entriesOf(kubeconfig) {
  const { clusters, users } = JSON.parse(readFileSync(kubeconfig, 'utf8'));
  return { cluster: clusters[0].cluster, user: users[0].user };
}

export const kubeconfigText = ({ cluster, user }, name = 'test') =>
  JSON.stringify({
    clusters: [{ name, cluster }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    'current-context': name,
  });

export const writeKubeconfig = (entries, files = {}) =>
  join(tempFolder({ kubeconfig: kubeconfigText(entries), ...files }), 'kubeconfig');

export function answer(response, code, headers = {}) {
  response.writeHead(code, { 'content-type': 'application/json', ...headers });
  response.end(JSON.stringify({ kind: 'Status', code, message: `the proxy answered ${code}` }));
}

/**
 * A loopback proxy to the real API server, for faults that it will not produce on demand and for changes made
 * between a read and a write. `intercept(request, response)` may wait, edit `request.url`, or answer in its place.
 */
export async function startProxy(kubeconfig) {
  const { cluster, user } = entriesOf(kubeconfig);
  const ca = readFileSync(cluster['certificate-authority']);
  const server = createServer(async (incoming, response) => {
    proxy.requests.push(`${incoming.method} ${incoming.url}`);
    await proxy.intercept(incoming, response);
    if (response.headersSent) return;
    const { method, headers } = incoming;
    const outgoing = request(cluster.server + incoming.url, { method, headers, ca }, (upstream) => {
      response.writeHead(upstream.statusCode!, upstream.headers).flushHeaders();
      upstream.on('error', () => response.destroy()).pipe(response);
    });
    incoming.pipe(outgoing.on('error', () => response.destroy()));
    response.on('close', () => response.writableFinished || outgoing.destroy());
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const address = `http://127.0.0.1:${(server.address() as any).port}`;
  const proxy = {
    kubeconfig: writeKubeconfig({ cluster: { server: address, 'insecure-skip-tls-verify': true }, user }),
    requests: [] as string[],
    intercept: (_request, _response): unknown => undefined,
    stop: () => server.close().closeAllConnections(),
  };
  return proxy;
}
