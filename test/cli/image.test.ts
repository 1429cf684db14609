import assert from 'node:assert/strict';
import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { PROJECT, run, tempFolder } from '../support/cli.js';
import { graphYaml } from '../support/graph-yaml.js';
import { startInImage } from '../support/image.js';

const read = (file) => readFileSync(join(PROJECT, file), 'utf8');

describe('the image', () => {
  const { command, args } = parse(read('plugin.yaml')).spec.generate;

  /** As Argo CD runs it (C5, C7, C9): in the application's folder of a checkout that has no .git. */
  function generate(files, env = {}) {
    const checkout = tempFolder(files);
    const argo = { ARGOCD_APP_SOURCE_PATH: 'graphs/chat', ARGOCD_APP_NAMESPACE: 'default', ...env };
    return startInImage([...command, ...args], { cwd: join(checkout, 'graphs/chat'), mounted: [checkout], env: argo })
      .ended;
  }
  const overlay = {
    'base/graph.yaml': graphYaml('chat'),
    'base/kustomization.yaml': 'resources: [graph.yaml]',
    'graphs/chat/kustomization.yaml': 'resources: [../../base]',
  };

  it("runs the plugin's command on an overlay, to the same output whatever the parameters", async () => {
    const plain = await generate(overlay);
    assert.equal(plain.code, 0, plain.stderr);
    assert.equal(JSON.parse(plain.stdout).items.filter(({ kind }) => kind === 'Deployment').length, 2);
    const parameters = {
      ARGOCD_APP_PARAMETERS: '[{"name":"target","string":"grove"}]',
      PARAM_TARGET: 'grove',
      ARGOCD_ENV_TARGET: 'grove',
    };
    assert.equal((await generate(overlay, parameters)).stdout, plain.stdout);
  });

  it("runs the plugin's command on a Helm chart", async () => {
    const checkout = tempFolder();
    cpSync(join(PROJECT, 'examples/helm'), checkout, { recursive: true });
    const env = { ARGOCD_APP_SOURCE_PATH: 'production', ARGOCD_APP_NAMESPACE: 'production' };
    const options = { cwd: join(checkout, 'production'), mounted: [checkout], env };
    const { code, stdout, stderr } = await startInImage([...command, ...args], options).ended;
    assert.equal(code, 0, stderr);
    assert.equal(JSON.parse(stdout).items.filter(({ kind }) => kind === 'Deployment').length, 2);
  });

  it("unpacks Helm's archive only if it has a pinned checksum", async () => {
    const cwd = tempFolder({ 'linux-arm64/helm': '', 'linux-arm64/LICENSE': '' });
    await run('tar', ['-czf', 'helm.tar.gz', 'linux-arm64'], { cwd });
    const step = /^RUN (sha256sum(?:.*\\\n)*.*)/m.exec(read('Dockerfile'))![1].replaceAll(' /', ' ./');
    const unpacks = async (script) => {
      const { code } = await run('sh', ['-c', script], { cwd, env: { TARGETARCH: 'arm64' } });
      return [code, existsSync(join(cwd, 'helm'))];
    };
    assert.deepEqual(await unpacks(step), [1, false]);
    const checksum = (await run('sha256sum', ['helm.tar.gz'], { cwd })).stdout.slice(0, 64);
    assert.deepEqual(await unpacks(step.replace(/\w{64}/, checksum)), [0, true]);
  });

  it('has what it takes to find the line of a fault', async () => {
    const { code, stdout, stderr } = await generate({ 'graphs/chat/graph.yaml': graphYaml('chat', { replicas: -1 }) });
    assert.deepEqual([code, stdout], [2, '']);
    assert.match(stderr, /graph.yaml:13: spec.services.worker.replicas/);
  });

  it('cannot write beside the source', async () => {
    const cwd = tempFolder({ 'graph.yaml': graphYaml('chat') });
    assert.match((await startInImage(['wavegate', 'init'], { cwd, mounted: [cwd] }).ended).stderr, /permission denied/);
  });
});
