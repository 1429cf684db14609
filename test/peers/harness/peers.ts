import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join, resolve } from 'node:path';
import { eventually, run, tempFolder } from '../../support/cli.js';
import { startDaemon } from '../../support/daemon.js';
import { parseAll } from '../../support/yaml.js';

const PEERS = process.env.WAVEGATE_PEERS && resolve(process.env.WAVEGATE_PEERS);

/** By program, the folder under `src` that holds its CRDs and manifests. */
const SOURCES = {
  argocd: 'argo-cd',
  'source-controller': 'source-controller',
  'kustomize-controller': 'kustomize-controller',
  skyhook: 'nodewright',
  lws: 'lws',
  grove: 'grove',
  'dynamo-operator': 'dynamo',
};
export type Peer = keyof typeof SOURCES;

export const programOf = (peer: Peer) => join(PEERS!, peer);
export const sourceOf = (peer: Peer, path = '') => join(PEERS!, 'src', SOURCES[peer], path);
export const hasPeers = (...peers: Peer[]) =>
  Boolean(PEERS) && peers.every((peer) => existsSync(programOf(peer)) && existsSync(sourceOf(peer)));

export const describeWithPeers = (title, peers: Peer[], body) =>
  describe(title, hasPeers(...peers) ? body : () => it(`needs ${peers.join(' and ')} in WAVEGATE_PEERS`));

/** The objects in a file of a peer's source, or in all files of a folder. */
export function manifestsOf(peer: Peer, path): any[] {
  const top = sourceOf(peer, path);
  const files = statSync(top).isFile() ? [top] : readdirSync(top).map((name) => join(top, name));
  const texts = files
    .filter((file) => /(?<!kustomization)\.yaml$/.test(file))
    .map((file) => readFileSync(file, 'utf8'));
  return texts.flatMap((text) => parseAll(text));
}

/** The objects that a program such as Helm prints. */
export async function printedBy(program, ...args): Promise<any[]> {
  const { code, stdout, stderr } = await run(program, args);
  assert.equal(code, 0, stderr);
  return parseAll(stdout).filter(Boolean);
}

/** Programs that stop together, and whose last words go with a failure. */
export function createDaemons() {
  assert.deepEqual(Object.keys(networkInterfaces()), ['lo'], 'the peers run only through test/peers/isolated.ts');
  const logs = tempFolder();
  const daemons = new Map<string, ReturnType<typeof startDaemon>>();
  const assertRunning = () => daemons.forEach((daemon) => daemon.assertRunning());
  const tails = () => [...daemons].map(([name, daemon]) => `--- ${name}\n${daemon.output().slice(-1500)}`).join('\n');
  return {
    start: (name, program, args, env = {}) =>
      void daemons.set(name, startDaemon(program, args, join(logs, name), { env })),
    untilReady: (port, path = '/readyz') =>
      eventually(
        () => `port ${port}\n${tails()}`,
        () => {
          assertRunning();
          return fetch(`http://127.0.0.1:${port}${path}`, { signal: AbortSignal.timeout(5000) }).then(
            ({ ok }) => ok,
            () => false,
          );
        },
        180,
      ),
    tails,
    stop: () => Promise.all([...daemons.values()].map((daemon) => daemon.stop())),
  };
}

/** A certificate that is its own CA. */
export async function servingCertificate(...names: string[]) {
  const folder = tempFolder();
  const alternatives = ['IP:127.0.0.1', ...names.map((name) => `DNS:${name}`)].join();
  const request = 'req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=peer -keyout tls.key -out tls.crt -addext';
  const { code, stderr } = await run('openssl', [...request.split(' '), `subjectAltName=${alternatives}`], {
    cwd: folder,
  });
  assert.equal(code, 0, stderr);
  return { folder, caBundle: readFileSync(join(folder, 'tls.crt'), 'base64') };
}

/** The webhook configurations among the objects, pointed at a port on loopback. */
export const webhooksAt = (objects, port, caBundle) =>
  objects
    .filter(({ kind }) => kind.endsWith('WebhookConfiguration'))
    .map(({ metadata, webhooks, ...rest }, at) => ({
      ...rest,
      metadata: { name: `${metadata.name}-${port}-${at}` },
      webhooks: webhooks.map((hook) => ({
        ...hook,
        clientConfig: { url: `https://127.0.0.1:${port}${hook.clientConfig.service.path}`, caBundle },
      })),
    }));
