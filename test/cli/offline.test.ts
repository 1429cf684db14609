import assert from 'node:assert/strict';
import { cpSync, existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { dgd, edit, load, object, recordedFolder, workersIn } from '../support/folder.js';
import { PROJECT, run, startWavegate, tempFolder, wavegate, writeFiles } from '../support/cli.js';
import { parseAll } from '../support/yaml.js';

async function refusal(args, options) {
  const { code, stdout, stderr } = await wavegate(args, options);
  assert.deepEqual([code, stdout], [2, ''], stderr);
  return stderr;
}

describe('the commands that need no cluster', () => {
  it('take a new user from a DGD to its rollout plan', async () => {
    const cwd = tempFolder({ 'graph.yaml': dgd() });
    assert.equal((await wavegate(['init', '--namespace', 'llm'], { cwd })).code, 0);
    const [graph] = JSON.parse((await wavegate(['hash', '-o', 'json'], { cwd })).stdout).graphs;
    assert.deepEqual([graph.name, graph.namespace, graph.recorded], ['chat', 'llm', true]);
    assert.equal((await wavegate(['hash'], { cwd })).stdout, `${graph.generation}  llm/chat\n`);

    const [yaml, json] = await Promise.all([
      wavegate(['render'], { cwd }),
      wavegate(['render', '-o', 'json'], { cwd }),
    ]);
    assert.deepEqual(JSON.parse(json.stdout), { apiVersion: 'v1', kind: 'List', items: parseAll(yaml.stdout) });
    assert.equal(yaml.stderr, '');

    writeFiles(cwd, { 'graph.yaml': dgd({ tag: '1.4.0' }) });
    assert.match(
      (await wavegate(['plan'], { cwd })).stdout,
      new RegExp(`^llm/chat: rollout from generation ${graph.generation}`),
    );
    const stepped = JSON.parse((await wavegate(['render', '--step', '1', '-o', 'json'], { cwd })).stdout).items;
    assert.deepEqual(
      workersIn(stepped).map(({ spec }) => spec.replicas),
      [2, 1],
    );
    assert.match((await wavegate(['init'], { cwd })).stderr, /no new graph to record/);
    assert.equal(load(cwd).graphs[0].ledger!.generations.length, 1);
  });

  it('list every fault of the source and the ledger in one run, and print nothing', async () => {
    const cwd = recordedFolder({ 'graph.yaml': dgd() });
    edit(cwd, '.wavegate/default.chat/state.json', (text) => text.replace('"format": 1', '"format": 9'));
    writeFiles(cwd, {
      'budget.yaml': dgd({ name: 'b', annotations: { 'nvidia.com/deployment-rolling-update-max-surge': 'lots' } }),
      'long.yaml': dgd({ name: 'x'.repeat(50) }),
      'syntax.yaml': 'apiVersion: v1\nkind: [',
      'twin.yaml': dgd(),
      'version.yaml': dgd({ name: 'v' }).replace('v1beta1', 'v2'),
    });
    const stderr = await refusal(['render'], { cwd });
    for (const file of ['budget.yaml', 'long.yaml', 'syntax.yaml', 'twin.yaml', 'version.yaml', 'state.json']) {
      assert.match(stderr, new RegExp(`^error: \\S*${file}:\\d+: `, 'm'));
    }
  });

  it('refuse an empty folder, a source with no graph, a missing path and an unknown flag', async () => {
    const cwd = tempFolder({ 'empty/README.md': '', 'map.yaml': object('ConfigMap', 'lonely') });
    assert.match(await refusal(['render', 'empty'], { cwd }), /empty: holds no DynamoGraphDeployment/);
    assert.match(await refusal(['render', 'map.yaml'], { cwd }), /map.yaml: holds no .* \(only ConfigMap\)/);
    assert.match(await refusal(['render', 'absent'], { cwd }), /absent/);
    assert.match(await refusal(['render', '--colour'], { cwd }), /unknown option/);
  });

  it('refuse a flag that contradicts the ledger', async () => {
    const cwd = recordedFolder({ 'graph.yaml': dgd() });
    assert.match(await refusal(['render', '--target', 'dcd'], { cwd }), /--target dcd contradicts the ledger/);
    assert.match(
      await refusal(['render', '--namespace', 'other'], { cwd }),
      /--namespace other contradicts the ledger/,
    );
    assert.equal((await wavegate(['render', '--target', 'native', '--namespace', 'default'], { cwd })).code, 0);
  });

  it('refuse budgets that no plan can keep, and record nothing', async () => {
    const tight = tempFolder({ 'graph.yaml': dgd(), 'wavegate.yaml': 'gpuBudget: 1' });
    for (const command of ['init', 'render']) assert.match(await refusal([command], { cwd: tight }), /raise it to 2/);
    assert.equal(existsSync(join(tight, '.wavegate')), false);
    const full = writeFiles(recordedFolder({ 'graph.yaml': dgd() }), {
      'graph.yaml': dgd({ tag: '1.4.0' }),
      'wavegate.yaml': 'gpuBudget: 2',
    });
    assert.match(await refusal(['plan'], { cwd: full }), /raise gpuBudget from 2 to 3/);
  });

  it("render one file of a folder without taking the folder's other graphs for removed", async () => {
    const cwd = recordedFolder({ 'graph.yaml': dgd(), 'other.yaml': dgd({ name: 'other' }) });
    assert.equal(
      (await wavegate(['plan', 'graph.yaml'], { cwd })).stdout.match(/^\S.*/gm).join(),
      'default/chat: nothing restarts',
    );
  });

  it('refuse to record one file whose hash another file is part of', async () => {
    const pod = { volumes: [{ name: 'settings', configMap: { name: 'settings' } }] };
    const cwd = tempFolder({
      'graph.yaml': dgd({ pod }),
      'map.yaml': object('ConfigMap', 'settings', { data: { a: 'b' } }),
    });
    assert.match(await refusal(['init', 'graph.yaml'], { cwd }), /also depends on other files/);
  });

  it('keep their exit code when the reader has gone', async () => {
    const cwd = tempFolder({ 'graph.yaml': dgd() });
    for (const [args, code] of [
      [['render'], 0],
      [['status'], 2],
    ] as const) {
      const { child, ended } = startWavegate(args, { cwd });
      child.stdout.destroy();
      child.stderr.destroy();
      assert.equal((await ended).code, code);
    }
  });

  it("serve as Flux's post-build step, with the ledger and settings of --ledger", async () => {
    const cwd = tempFolder();
    cpSync(join(PROJECT, 'examples/overlays'), cwd, { recursive: true });
    writeFiles(cwd, { 'production/wavegate.yaml': 'env: {NATS_SERVER: "nats://nats:4222"}' });
    await wavegate(['init', 'production'], { cwd });
    const input = (await run('kustomize', ['build', 'production'], { cwd })).stdout;
    const direct = await wavegate(['render', 'production', '--for', 'flux'], { cwd });
    for (const ledger of ['production', 'production/.wavegate']) {
      const piped = await wavegate(['render', '--for', 'flux', '-', '--ledger', ledger], { cwd, input });
      assert.deepEqual([piped.stdout, piped.stderr], [direct.stdout, '']);
    }
    assert.match(await refusal(['render', '-', '--ledger', 'production'], { cwd, input: '' }), /<stdin>: is empty/);
    assert.match(await refusal(['render', '-', '--ledger', 'base'], { cwd, input }), /holds no ledger/);
    assert.match(await refusal(['render', '-', '--ledger', 'prodution'], { cwd, input }), /no such folder/);
    await wavegate(['render', '--for', 'flux', '-', '--ledger', 'production', '--out', 'out'], { cwd, input });
    assert.equal(
      parseAll((await run('kustomize', ['build', 'out'], { cwd })).stdout).length,
      parseAll(direct.stdout).length,
    );
  });

  it("as Argo CD's plugin, check the destination, stay in the checkout and ignore parameters", async () => {
    const outside = tempFolder({ 'graph.yaml': dgd() });
    const top = tempFolder({
      'common/graph.yaml': dgd(),
      'apps/llm/wavegate.yaml': 'namespace: llm',
      'apps/bad/wavegate.yaml': '',
    });
    symlinkSync('../../common/graph.yaml', join(top, 'apps/llm/graph.yaml'));
    symlinkSync(join(outside, 'graph.yaml'), join(top, 'apps/bad/graph.yaml'));
    const args = ['render', '--argocd-plugin'];
    const inApp = (path, env = {}) => ({
      cwd: join(top, path),
      env: { ARGOCD_APP_SOURCE_PATH: `./${path}/`, ARGOCD_APP_NAMESPACE: 'llm', ...env },
    });
    const plain = await wavegate(args, inApp('apps/llm'));
    assert.equal(plain.code, 0, plain.stderr);
    const parameters = { PARAM_TARGET: 'dcd', ARGOCD_APP_PARAMETERS: '[{"name":"target","string":"dcd"}]' };
    const { stdout, stderr } = await wavegate(args, inApp('apps/llm', parameters));
    assert.equal(stdout, plain.stdout);
    assert.match(stderr, /parameters are ignored/);
    assert.match(await refusal(args, inApp('apps/llm', { ARGOCD_APP_NAMESPACE: 'prod' })), /destination is prod/);
    assert.match(await refusal(args, inApp('apps/bad')), /outside the root/);
  });

  it('play the demo as real commits, and say that the cluster is a model', async () => {
    const { code, stdout, stderr } = await run(process.execPath, ['--import=tsx', 'scripts/demo.ts'], { cwd: PROJECT });
    assert.equal(code, 0, stderr);
    assert.match(stdout, /the cluster is a MODEL/);
    const folder = /git -C (\S+) log/.exec(stdout)![1];
    const subjects = (await run('git', ['log', '--reverse', '--format=%s'], { cwd: folder })).stdout;
    assert.match(subjects, /Upgrade vLLM\nwavegate: surge[^]*drain[^]*Revert[^]*surge[^]*cleanup/);
    assert.equal(JSON.parse(readFileSync(join(folder, '.wavegate/llm.chat/state.json'), 'utf8')).generations.length, 1);
  });
});
