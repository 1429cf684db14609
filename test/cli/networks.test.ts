import assert from 'node:assert/strict';
import { once } from 'node:events';
import { chmodSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { shell, tempFolder, wavegate } from '../support/cli.js';
import { writeKubeconfig } from '../support/proxy.js';
import { startCommentsApi, TOKEN } from './preview/comments-api.js';

const NEW_KEY = '-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2';
const CHAIN = `
  openssl req -x509 ${NEW_KEY} -subj /CN=root -keyout root.key -out root.crt
  openssl req -x509 ${NEW_KEY} -subj /CN=middle -CA root.crt -CAkey root.key -keyout middle.key -out middle.crt
  openssl req -x509 ${NEW_KEY} -subj /CN=api -CA middle.crt -CAkey middle.key -keyout api.key -out api.crt \\
    -addext basicConstraints=CA:false -addext subjectAltName=IP:127.0.0.1,DNS:api.cluster.test`;

async function listening(server) {
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return server.address().port;
}

/** A proxy that takes every tunnel to one port on loopback, whatever host is asked for. */
async function startTunnel(port) {
  const asked: string[] = [];
  const server = createServer().on('connect', ({ url }, client) => {
    asked.push(url!);
    const upstream = connect(port, '127.0.0.1', () => client.write('HTTP/1.1 200 OK\r\n\r\n'));
    client
      .on('error', () => {})
      .pipe(upstream.on('error', () => {}))
      .pipe(client);
  });
  return { asked, address: `127.0.0.1:${await listening(server)}` };
}

describe('a cluster on a company network', () => {
  const certificates = tempFolder();
  const file = (name) => join(certificates, name);
  let port, plainPort, requests, failures;

  /** A stand-in API server whose lists are all empty. */
  function answer(request, response) {
    requests.push(request.rawHeaders.join(' '));
    const [status, headers] = failures.shift() ?? [200];
    response.writeHead(status, headers).end(JSON.stringify({ kind: 'List', metadata: {}, items: [] }));
  }
  before(async () => {
    await shell(CHAIN, { cwd: certificates });
    const cert = ['api.crt', 'middle.crt'].map((name) => readFileSync(file(name), 'utf8')).join('');
    port = await listening(createTlsServer({ cert, key: readFileSync(file('api.key')) }, answer));
    plainPort = await listening(createServer(answer));
  });
  beforeEach(() => ([requests, failures] = [[], []]));

  function ask({ cluster = {}, user = { token: 'a-token' } as object, env = {} } = {}) {
    const entry = { server: `https://127.0.0.1:${port}`, 'certificate-authority': file('root.crt'), ...cluster };
    return wavegate(['nodes', 'untaint'], { env: { KUBECONFIG: writeKubeconfig({ cluster: entry, user }), ...env } });
  }
  async function assertReached(options?) {
    const { code, stderr } = await ask(options);
    assert.equal(code, 0, stderr);
  }

  it('is reached through HTTPS_PROXY, with or without its scheme, but loopback never is', async () => {
    const { asked, address } = await startTunnel(port);
    for (const HTTPS_PROXY of [`http://${address}`, address]) {
      await assertReached({ cluster: { server: 'https://api.cluster.test' }, env: { HTTPS_PROXY } });
      assert.deepEqual([...new Set(asked.splice(0))], ['api.cluster.test:443']);
    }
    await assertReached({ env: { HTTPS_PROXY: address } });
    assert.deepEqual(asked, []);
  });

  it('is trusted by an intermediate CA alone, or by SSL_CERT_FILE', async () => {
    await assertReached({ cluster: { 'certificate-authority': file('middle.crt') } });
    const cluster = { 'certificate-authority': undefined };
    await assertReached({ cluster, env: { SSL_CERT_FILE: file('root.crt') } });
    assert.match((await ask({ cluster })).stderr, /NODE_EXTRA_CA_CERTS/);
  });

  it('is reached through kubectl proxy, with no token in the clear', async () => {
    await assertReached({ cluster: { server: `http://127.0.0.1:${plainPort}` } });
    assert.doesNotMatch(requests.join(), /a-token/);
  });

  it('is told of each group to impersonate', async () => {
    await assertReached({ user: { token: 'a-token', as: 'ada', 'as-groups': ['ops', 'gpu'] } });
    assert.match(requests[0], /Impersonate-User ada .*Impersonate-Group ops Impersonate-Group gpu/i);
  });

  it('is asked again after a 503 that says when, and not after one that does not', async () => {
    failures = [[503, { 'retry-after': '0' }]];
    await assertReached();
    failures = [[503]];
    assert.match((await ask()).stderr, /HTTP 503/);
  });

  it('is described to a credential plugin that asks, and a missing plugin gives its hint', async () => {
    const script = `#!/bin/sh\necho "$KUBERNETES_EXEC_INFO" > "$0.info"; echo '{"status": {"token": "a-token"}}'`;
    const command = join(tempFolder({ plugin: script }), 'plugin');
    chmodSync(command, 0o755);
    const extensions = [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'gpu' } }];
    await assertReached({ cluster: { extensions }, user: { exec: { command, provideClusterInfo: true } } });
    assert.deepEqual(JSON.parse(readFileSync(`${command}.info`, 'utf8')).spec.cluster, {
      server: `https://127.0.0.1:${port}`,
      'certificate-authority-data': readFileSync(file('root.crt'), 'base64'),
      config: { audience: 'gpu' },
    });
    const missing = await ask({ user: { exec: { command: 'no-such-plugin', installHint: 'Run make plugin' } } });
    assert.match(missing.stderr, /Run make plugin/);
  });
});

describe('a comment', () => {
  let api;
  afterEach(() => api.stop());

  function comment(forge, env = {}) {
    const variables = {
      GITHUB_REPOSITORY: 'org/repo',
      GITHUB_TOKEN: TOKEN,
      GITLAB_TOKEN: TOKEN,
      CI_MERGE_REQUEST_PROJECT_ID: '42',
    };
    const addresses = { GITHUB_API_URL: api.url, CI_API_V4_URL: api.url };
    return wavegate(['comment', '-', `--on=${forge}`, '--number=7'], {
      input: 'A report',
      env: { ...variables, ...addresses, ...env },
    });
  }

  for (const [forge, status] of [
    ['github', 403],
    ['gitlab', 429],
  ] as const) {
    it(`is posted once on ${forge}, past a rate limit and an answer that is lost`, async () => {
      api = await startCommentsApi(forge, { isApp: false });
      api.losesNextPost = true;
      assert.equal((await comment(forge)).code, 0);
      api.limits = [status];
      assert.match((await comment(forge)).stderr, /Updated/);
      api.limits = Array(6).fill(status);
      const { code, stderr } = await comment(forge);
      assert.deepEqual([code, api.comments.length], [2, 1]);
      assert.match(stderr, /\(Slow down\)\n$/);
    });
  }

  it('goes through HTTP_PROXY', async () => {
    api = await startCommentsApi('github');
    const { asked, address } = await startTunnel(new URL(api.url).port);
    const { stderr } = await comment('github', {
      GITHUB_API_URL: 'http://forge.test',
      HTTP_PROXY: `http://${address}`,
    });
    assert.deepEqual([stderr, asked[0]], ['Posted the comment on #7\n', 'forge.test:80']);
  });
});
