import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { annotated } from '../../generators/kube/manifest.js';
import { configMap, only, replacing, TEMPLATE } from '../cli/helm/charts.js';
import { mergedKubeconfig } from './fleet-story.js';
import { APPLICATION, CRDS } from './harness/kinds.js';
import { git, run, tempFolder, wavegate } from '../support/cli.js';
import { sharedControlPlane, startControlPlane } from '../support/control-plane.js';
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

  it("adopts many folders in one commit, each from its group's context", async () => {
    const config = JSON.parse(readFileSync(plane.kubeconfig, 'utf8'));
    const contexts = ['one', 'two'].map((name) => ({ ...config.contexts[0], name }));
    const env = { KUBECONFIG: join(tempFolder({ config: JSON.stringify({ ...config, contexts }) }), 'config') };
    const groups = (...names) =>
      `groups:\n${names.map((context, at) => `- {name: g${at}, path: g${at}, context: ${context}}\n`).join('')}`;
    const files = [0, 1, 2].flatMap((at) => [
      [`g${at}/llm.yaml`, source['llm.yaml']],
      [`g${at}/wavegate.yaml`, `namespace: ${namespace}`],
    ]);
    const cwd = tempFolder({ ...Object.fromEntries(files), 'wavegate.fleet.yaml': groups('one', 'two', 'gone') });
    for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Add llm']]) await git(cwd, ...args);
    const { code, stderr } = await wavegate(['adopt', '--recursive', '--ref', 'main', '--reason', 'moving'], {
      cwd,
      env,
    });
    assert.deepEqual([code, stderr.match(/^\w+(?=: Committed)/gm)], [2, ['g0', 'g1']], stderr);
    assert.match(stderr, /error: g2: wavegate.fleet.yaml:4: groups\[2\].context: .*"gone"/);
    assert.match(await git(cwd, 'log', '--format=%s%b'), /^wavegate: adopt[^]*reason: moving[^]*\nAdd llm$/);

    writeFileSync(join(cwd, 'wavegate.fleet.yaml'), groups('one', 'two', 'two'));
    const contested = await wavegate(['adopt', '--recursive'], { cwd, env });
    assert.match(contested.stderr, /error: g2: g1 holds graph \S+ too/);
    assert.ok(!existsSync(join(cwd, 'g2/.wavegate')));
  });

  it('restarts nothing of a graph that Helm installed, with its version and a checksum on the pods', async () => {
    const own = await plane.createNamespace('helm');
    const checksum = `checksum/extra: {{ include (print $.Template.BasePath "/extra.yaml") . | sha256sum }}`;
    const cwd = tempFolder({
      ...only('chart/'),
      ...replacing(TEMPLATE, '  components:', `  annotations:\n    ${checksum}\n  components:`),
      'chart/templates/extra.yaml': configMap('size: large'),
      'env/values.yaml': 'frontend: {replicas: 0}\nworker: {replicas: 0}',
      'env/wavegate.yaml': `namespace: ${own}\nhelm: {chart: ../chart, values: [values.yaml], release: llm}`,
    });
    await git(cwd, 'init');
    const args = ['template', 'llm', 'chart', '--values=env/values.yaml', '--show-only=templates/graph.yaml'];
    const installed = parse((await run('helm', args, { cwd })).stdout);
    const [live] = await plane.apply([{ ...installed, metadata: { name: 'llm', namespace: own } }]);
    const dcds = (await plane.apply(childrenOfDgd(live, {}))).filter(({ spec }) => spec?.podTemplate);
    await plane.apply(dcds.flatMap((dcd) => childrenOfDcd(dcd, {})));
    const { stdout, stderr } = await adopt(join(cwd, 'env'), '--dry-run');
    assert.match(stdout, /No worker restarts[^]*llm-frontend keeps its pods/, stdout + stderr);
  });

  it("asks the fleet's hub whether Argo CD still syncs a graph that is to be handed back", async () => {
    const hub = await sharedControlPlane();
    await hub.installCrds(CRDS);
    const [own, argocd] = [await plane.createNamespace('back'), await hub.createNamespace('argocd')];
    const cwd = tempFolder({
      'app/llm.yaml': source['llm.yaml'],
      'app/wavegate.yaml': `namespace: ${own}`,
      'wavegate.fleet.yaml': 'syncerContext: hub\ngroups: [{name: all, path: app, context: gpus}]',
    });
    const env = { KUBECONFIG: mergedKubeconfig({ hub: hub.kubeconfig, gpus: plane.kubeconfig }) };
    const inFleet = (...args) => wavegate(args, { cwd, env });
    await git(cwd, 'init');
    await inFleet('init', 'app');
    const { items } = JSON.parse((await inFleet('render', 'app', '-o', 'json')).stdout);
    await plane.apply(items.map((each) => annotated(each, { 'argocd.argoproj.io/tracking-id': 'llm:tracked' })));
    await hub.apply([
      { ...APPLICATION, metadata: { name: 'llm', namespace: argocd }, spec: { syncPolicy: { automated: {} } } },
    ]);
    writeFileSync(join(cwd, 'app/wavegate.yaml'), `namespace: ${own}\ntarget: operator`);
    const { code, stderr } = await inFleet('adopt', 'app', '--hand-back', '--argocd-namespace', argocd);
    assert.equal(code, 2, stderr);
    assert.match(stderr, /Argo CD's Application llm is syncing/);
  });

  it('refuses a cluster that runs none of the graphs', async () => {
    const folder = tempFolder(source);
    const { code, stderr } = await adopt(folder);
    assert.deepEqual([code, existsSync(join(folder, '.wavegate'))], [2, false]);
    assert.match(stderr, /runs nothing of default\/llm: check the context and the namespace/);
  });
});
