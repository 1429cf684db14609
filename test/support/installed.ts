import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { basename, dirname } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { isolatedEnv, tempFolder, wavegate } from './cli.js';
import { parseAll } from './yaml.js';

export const IMAGE = 'registry.example.com/wavegate:1.0.0';

/** The objects that `wavegate install` prints. */
export async function installed(...flags): Promise<any[]> {
  const { code, stdout, stderr } = await wavegate(['install', '--image', IMAGE, ...flags]);
  assert.equal(code, 0, stderr);
  return parseAll(stdout);
}

export const find = (objects, kind, name) =>
  objects.find((object) => object.kind === kind && object.metadata.name === name);

/**
 * A Deployment's own arguments and environment, for running outside a pod: each mount becomes a temporary folder
 * with the volume's files, and the address becomes a free loopback port.
 */
export function containerOf(objects, name, secretFiles) {
  const { containers, volumes } = find(objects, 'Deployment', name).spec.template.spec;
  const [{ args, env, volumeMounts }] = containers;
  const folders = Object.fromEntries(
    volumeMounts.map((mount) => {
      const { secret, configMap } = volumes.find((volume) => volume.name === mount.name);
      const data = configMap && find(objects, 'ConfigMap', configMap.name).data;
      const items = configMap?.items.map(({ key, path }) => [path, data[key]]) ?? [];
      return [mount.mountPath, tempFolder(secret ? secretFiles : Object.fromEntries(items))];
    }),
  );
  const { '/tmp': tmp, ...mounted } = folders;
  const local = (text) =>
    Object.entries(mounted).reduce(
      (result, [path, folder]) => result.replaceAll(path, folder),
      text === '/tmp' ? tmp : text,
    );
  return {
    args: args.map((arg) => local(arg).replace('0.0.0.0:8080', '127.0.0.1:0')),
    env: { ...Object.fromEntries(env.map((variable) => [variable.name, local(variable.value)])), TMPDIR: tmp },
    tmp,
    mounted: Object.values<string>(mounted),
  };
}

/** Serves a bare repository through Git's own HTTP backend, on loopback, to one user alone. */
export async function serveGit(bare, { username, password }, beforePush = async () => {}) {
  const authorization = `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
  const server = createServer(async (request, response) => {
    if (request.headers.authorization !== authorization) {
      return void response.writeHead(401, { 'WWW-Authenticate': 'Basic realm="git"' }).end();
    }
    const { pathname, search } = new URL(request.url!, 'http://127.0.0.1');
    if (pathname.endsWith('/git-receive-pack')) await beforePush();
    const env = isolatedEnv({
      GIT_PROJECT_ROOT: dirname(bare),
      GIT_HTTP_EXPORT_ALL: '1',
      REMOTE_USER: username,
      REQUEST_METHOD: request.method,
      PATH_INFO: pathname,
      QUERY_STRING: search.slice(1),
      CONTENT_TYPE: request.headers['content-type'],
      HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
      GIT_PROTOCOL: request.headers['git-protocol'],
    });
    const backend = spawn('git', ['http-backend'], { env, stdio: ['pipe', 'pipe', 'ignore'] });
    request.pipe(backend.stdin.on('error', () => {}));
    const answer = await buffer(backend.stdout);
    const end = answer.indexOf('\r\n\r\n');
    const { Status = '200', ...headers } = Object.fromEntries(
      answer
        .toString('utf8', 0, end)
        .split('\r\n')
        .map((line) => line.split(': ')),
    );
    response.writeHead(parseInt(Status), headers).end(answer.subarray(end + 4));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as any).port}/${basename(bare)}`,
    close: () => void server.close().closeAllConnections(),
  };
}
