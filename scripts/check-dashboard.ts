// Has an installed command serve a folder's graph `chat`, against a cluster on loopback that holds nothing.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import pRetry from 'p-retry';

const [command = '', folder = ''] = process.argv.slice(2);

const cluster = createServer(({ url = '' }, response) => {
  response.writeHead(200, { 'content-type': 'application/json' });
  if (url.includes('watch=')) response.flushHeaders();
  else response.end(JSON.stringify({ apiVersion: 'v1', kind: 'List', metadata: { resourceVersion: '1' }, items: [] }));
});
await once(cluster.listen(0, '127.0.0.1'), 'listening');
const server = `http://127.0.0.1:${(cluster.address() as AddressInfo).port}`;
const kubeconfig = `${folder}.kubeconfig`;
writeFileSync(
  kubeconfig,
  JSON.stringify({
    clusters: [{ name: 'empty', cluster: { server, 'insecure-skip-tls-verify': true } }],
    users: [{ name: 'nobody', user: {} }],
    contexts: [{ name: 'empty', context: { cluster: 'empty', user: 'nobody' } }],
    'current-context': 'empty',
  }),
);

const dashboard = spawn(command, ['dashboard', folder, '--listen', '127.0.0.1:0'], {
  env: { ...process.env, KUBECONFIG: kubeconfig },
  stdio: ['ignore', 'ignore', 'pipe'],
});
let log = '';
dashboard.stderr.on('data', (chunk: Buffer) => (log += chunk.toString()));

async function get(path: string): Promise<string> {
  const [address] = /(?<=dashboard on )http:\/\/127\.0\.0\.1:\d+/.exec(log) ?? assert.fail('it gave no address');
  const response = await fetch(new URL(path, address), { signal: AbortSignal.timeout(10_000) });
  assert.equal(response.status, 200, path);
  return response.text();
}

try {
  await pRetry(async () => assert.match(await get('/api/graphs'), /"name": ?"chat"/), {
    retries: 40,
    factor: 1,
    shouldRetry: () => dashboard.exitCode === null,
  });
  const page = await get('/');
  assert.match(page, /chat/);
  // Its style, its script, and the graph's own page.
  const links = [...page.matchAll(/(?:href|src)="(\/?(?:\w+\.(?:css|js)|graph\?)[^"]*)"/g)];
  assert.ok(links.length >= 3, page);
  for (const [, link = ''] of links) await get(link.replaceAll(/&(amp|#38);/g, '&'));
} catch (error) {
  throw new Error(`the dashboard said: ${log}`, { cause: error });
} finally {
  dashboard.kill();
  cluster.close().closeAllConnections();
}
