import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { CRDS } from './harness/kinds.js';
import { git, tempFolder, wavegate } from '../support/cli.js';
import { startControlPlane } from '../support/control-plane.js';
import { dgdOf } from '../support/adopted-graph.js';
import { childrenOfDcd, childrenOfDgd, NATS } from '../support/operator-objects.js';

describe('wavegate adopt', () => {
  const dgd = dgdOf({ replicas: 0 }, { replicas: 0 });
  delete dgd.metadata.namespace;
  const source = { 'llm.yaml': JSON.stringify(dgd) };
  let plane, namespace, adopt;

  before(async () => {
    plane = await startControlPlane({ crds: CRDS });
    namespace = await plane.createNamespace('adopt');
    const operator = { env: { NATS_SERVER: NATS } };
    const [live] = await plane.apply([{ ...dgd, metadata: { name: 'llm', namespace } }]);
    const dcds = (await plane.apply(childrenOfDgd(live, operator))).filter(({ spec }) => spec?.podTemplate);
    await plane.apply(dcds.flatMap((dcd) => childrenOfDcd(dcd, operator)));
    adopt = (folder, ...flags) => wavegate(['adopt', folder, ...flags], { env: { KUBECONFIG: plane.kubeconfig } });
  });
  after(() => plane.stop());

  it('only reports with --dry-run, even with --detach', async () => {
    const folder = tempFolder(source);
    const { code, stdout } = await adopt(folder, '--namespace', namespace, '--dry-run', '--detach');
    assert.deepEqual([code, readdirSync(folder)], [0, ['llm.yaml']]);
    assert.match(stdout, /No worker restarts[^]*llm-frontend keeps its pods[^]*releases ServiceAccount/);
    assert.equal((await adopt(folder, '--namespace', namespace, '--dry-run')).stdout, stdout);
  });

  it("writes the operator's settings into a new wavegate.yaml, replaces a corrupt ledger, and spares a newer one", async () => {
    const folder = tempFolder(source);
    assert.equal((await adopt(folder, '--namespace', namespace)).code, 0);
    assert.deepEqual(parse(readFileSync(join(folder, 'wavegate.yaml'), 'utf8')), {
      version: 1,
      target: 'native',
      namespace,
      env: { NATS_SERVER: NATS },
    });
    const file = join(folder, '.wavegate', `${namespace}.llm`, 'state.json');
    const state = readFileSync(file, 'utf8');

    writeFileSync(file, `<<<<<<< HEAD\n${state}`);
    const { code, stderr } = await adopt(folder);
    assert.deepEqual([code, readFileSync(file, 'utf8')], [0, state], stderr);

    writeFileSync(file, state.replace('"format": 1', '"format": 99'));
    assert.match((await adopt(folder)).stderr, /error: .*newer Wavegate/);
    assert.match(readFileSync(file, 'utf8'), /"format": 99/);
  });

  it('writes no ledger that would have a syncer prune the DGD', async () => {
    const folder = tempFolder(source);
    const path = await plane.pathOf({ ...dgd, metadata: { name: 'llm', namespace } });
    const track = (name) =>
      plane.request('PATCH', path, { metadata: { labels: { 'kustomize.toolkit.fluxcd.io/name': name } } });
    await track('apps');
    const { code, stderr } = await adopt(folder, '--namespace', namespace);
    await track(null);
    assert.deepEqual([code, readdirSync(folder)], [1, ['llm.yaml']]);
    assert.match(stderr, /Flux's Kustomization apps would prune DynamoGraphDeployment\/llm.*--detach/);
  });

  it("points to the bot's branch where that holds the ledger", async () => {
    const folder = tempFolder({ 'app/llm.yaml': source['llm.yaml'], 'app/wavegate.yaml': `namespace: ${namespace}` });
    for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Add llm']]) await git(folder, ...args);
    assert.match((await adopt(join(folder, 'app'), '--branch', 'bot')).stderr, /Committed adopt/);
    const { code, stderr } = await adopt(join(folder, 'app'));
    assert.deepEqual([code, existsSync(join(folder, 'app/.wavegate'))], [2, false]);
    assert.match(stderr, /is on bot: name that branch with --branch/);
  });

  it('refuses a cluster that runs none of the graphs', async () => {
    const folder = tempFolder(source);
    const { code, stderr } = await adopt(folder);
    assert.deepEqual([code, existsSync(join(folder, '.wavegate'))], [2, false]);
    assert.match(stderr, /runs nothing of default\/llm: check the context and the namespace/);
  });
});
