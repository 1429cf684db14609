import assert from 'node:assert/strict';
import { cpSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { FLEET_FILE } from '../../generators/config/fleet-config.js';
import { findWavegateFolders } from '../../plugin/folder/find-folders.js';
import { listElements } from '../../plugin/generator/elements.js';
import { workTreeFleet } from '../../plugin/git/fleet-history.js';
import { Workspace } from '../../plugin/git/workspace.js';
import { git, PROJECT, tempFolder, wavegate, writeFiles } from '../support/cli.js';
import { dgd, object, recordedFolder, steps } from '../support/folder.js';
import { find, IMAGE } from '../support/installed.js';
import { commitAll, inWorkspace, renderOnBot, repository, shallowClone, STATE } from './git/repository.js';

const FOLDERS = ['envs/prod', 'envs/staging'];
const GROUPS = 'groups: [{name: prod, path: envs/prod, context: eu}, {name: staging, path: envs/staging}]\n';
const read = (cwd, ...path) => readFileSync(join(cwd, ...path), 'utf8');

/** A pushed repository with the graph default/chat in each of FOLDERS. */
async function fleet(files = {}, settingsOf = (_folder) => '') {
  const made = await repository();
  const { cwd } = made;
  await git(cwd, 'rm', '-r', '.');
  for (const folder of FOLDERS) {
    cpSync(recordedFolder({ 'graph.yaml': dgd(), 'wavegate.yaml': settingsOf(folder) }), join(cwd, folder), {
      recursive: true,
    });
  }
  await made.publish(files);
  const ledger = (folder, file) => JSON.parse(read(cwd, folder, '.wavegate/default.chat', file));
  return { ...made, ledger, commits: async () => Number(await git(cwd, 'rev-list', '--count', 'HEAD')) };
}

describe('init --recursive', () => {
  const overlay = (namespace) => `namespace: ${namespace}\nresources: [../../base]\n`;
  const files = {
    'base/graph.yaml': dgd(),
    'base/kustomization.yaml': 'resources: [graph.yaml]\n',
    'envs/prod/kustomization.yaml': overlay('prod'),
    'envs/plain/graph.yaml': dgd({ metadata: { namespace: 'own' } }),
    'envs/mixed/graphs.yaml': `${dgd({ name: 'one', metadata: { namespace: 'own' } })}---\n${dgd({ name: 'two' })}`,
    'other/map.yaml': object('ConfigMap', 'map'),
    'other/kustomization.yaml': 'resources: [map.yaml]\n',
  };

  it('records overlays and folders of graphs in their own namespaces, and no base', async () => {
    const cwd = tempFolder(files);
    const { code, stderr } = await wavegate(['init', '--recursive'], { cwd });
    assert.equal(code, 0, stderr);
    assert.deepEqual(
      [...stderr.matchAll(/^Wrote (.*)/gm)].map(([, file]) => `${file} ${parse(read(cwd, file)).namespace}`),
      ['envs/mixed/wavegate.yaml default', 'envs/plain/wavegate.yaml own', 'envs/prod/wavegate.yaml prod'],
    );
    assert.match((await wavegate(['plan', 'envs'], { cwd })).stderr, /such as envs\/mixed, or add --recursive/);
  });

  it('writes nothing if one folder is broken', async () => {
    const cwd = tempFolder({ ...files, 'envs/zed/graph.yaml': dgd({ replicas: -1 }) });
    const { code, stderr } = await wavegate(['init', 'envs', '--recursive'], { cwd });
    assert.deepEqual([code, readdirSync(join(cwd, 'envs/plain'))], [2, ['graph.yaml']]);
    assert.match(stderr, /^error: envs\/zed\/graph.yaml:\d+: .*replicas/);
  });
});

describe('commands that commit, with --recursive', () => {
  it('freeze every sound folder in one commit, and name those that do not load or render', async () => {
    const { cwd, fail, publish, ledger, commits } = await fleet();
    cpSync(join(cwd, 'envs/prod'), join(cwd, 'envs/clash'), { recursive: true });
    await publish({
      'envs/broken/wavegate.yaml': 'soak: 1\n',
      'envs/clash/service.yaml': object('Service', 'chat-frontend'),
      [FLEET_FILE]: 'groups: [\n',
    });
    const before = await commits();
    const stderr = await fail('pause', 'envs', '--recursive', '--reason', 'year end');
    assert.match(stderr, /warning: wavegate.fleet.yaml:\d[^]*envs\/staging: Committed pause default\/chat/);
    assert.match(stderr, /error: envs\/broken\/wavegate.yaml:1: soak[^]*error: envs\/clash/);
    const paused = [...FOLDERS, 'envs/clash'].map((folder) => ledger(folder, 'state.json').paused);
    assert.deepEqual([paused, (await commits()) - before], [[true, true, false], 1]);
    assert.match(await git(cwd, 'log', '-1', '--format=%B'), /- reason: year end/);
  });

  it('abort the rollouts that there are, and refuse a name that no folder has', async () => {
    const { cwd, succeed, fail, publish, ledger } = await fleet();
    assert.match(
      await fail('abort', '--recursive', '--graph', 'typo'),
      /no such graph; these folders have default\/chat\n/,
    );
    writeFiles(cwd, { 'envs/prod/graph.yaml': dgd({ tag: '1.4.0' }) });
    steps(join(cwd, 'envs/prod')).next();
    await publish({});
    assert.match(
      await succeed('abort', '--recursive', '--graph', 'chat'),
      /^envs\/staging: graph default\/chat has no/,
    );
    assert.ok(ledger('envs/prod', 'policy.json').candidate.rejection);
  });

  it('retire a graph only where the source lacks it', async () => {
    const { succeed } = await fleet(
      { 'envs/staging/graph.yaml': object('ConfigMap', 'left') },
      (folder) => `namespace: ${folder.slice(5)}`,
    );
    const stderr = await succeed('retire', 'envs', '--recursive', '--graph', 'chat');
    assert.deepEqual(stderr.match(/^.*Committed retire/gm), ['envs/staging: Committed retire']);
  });
});

describe('`branch` in the fleet file', () => {
  it('is the default of --branch and --ledger-ref, even once the file is broken', async () => {
    const { cwd, remote, succeed, fail, publish, isPaused } = await repository();
    await publish({ [FLEET_FILE]: 'branch: live\n' });
    assert.match(await fail('preview', '--base', 'origin/main'), /fleet.yaml:1: branch: .*git fetch origin live:/);
    await renderOnBot(cwd);
    await publish({ [FLEET_FILE]: 'branch: [\n' });
    await succeed('pause', '--push');
    assert.deepEqual(
      [await isPaused('live'), await isPaused('main'), (await workTreeFleet(cwd, {})).fleet?.branch],
      [true, false, 'live'],
    );

    await commitAll(writeFiles(cwd, { 'graph.yaml': dgd({ tag: '1.4.0' }), [FLEET_FILE]: '' }), 'Upgrade');
    assert.match((await wavegate(['preview', '--base', 'origin/main'], { cwd })).stdout, /paused/i);
    for (const [path, options] of [
      ['.', { repo: remote }],
      [await shallowClone(remote), { push: true }],
    ] as const) {
      const workspace = await Workspace.open(path, options);
      workspace.close();
      assert.equal(workspace.options.branch, 'live');
    }
  });

  it("refuses the source's own branch, and a --fleet that names nothing", async () => {
    const { fail, publish } = await repository();
    await publish({ [FLEET_FILE]: 'branch: main\n' });
    assert.match(await fail('pause'), /fleet.yaml:1: branch: main is being read as the source/);
    assert.match(await fail('pause', '--fleet', 'typo.yaml'), /--fleet typo.yaml: no such file/);
  });
});

describe('the generator in a fleet', () => {
  const files = Object.fromEntries(
    FOLDERS.flatMap((folder) => [
      [`${folder}/wavegate.yaml`, ''],
      [`${folder}/graph.yaml`, dgd()],
    ]),
  );

  it("gives each folder its group and context, and all that the hub's example uses", async () => {
    const [prod, staging] = await listElements(tempFolder({ ...files, 'ops.yaml': GROUPS }), 'envs', 'ops.yaml');
    assert.deepEqual([prod.group, prod.context, staging.group, 'context' in staging], ['prod', 'eu', 'staging', false]);
    const used = read(PROJECT, 'examples/argocd/hub.yaml').match(/(?<={{\.)\w+/g)!;
    assert.deepEqual(
      used.filter((name) => !(name in prod)),
      ['repoURL'],
    );
  });

  it('gives no list while the fleet file is broken', async () => {
    const top = tempFolder({ ...files, [FLEET_FILE]: GROUPS.replace('envs/prod', 'envs/prd') });
    await assert.rejects(listElements(top, 'envs'), /fleet.yaml:1: groups\[0\].path: has no Wavegate folder/);
  });
});

describe('install for a fleet', () => {
  async function install(text, ...flags) {
    const cwd = tempFolder({ 'ops/fleet.yaml': text });
    const args = [
      '--fleet',
      'ops/fleet.yaml',
      '--image',
      IMAGE,
      '--repo',
      'https://git.example.com/m.git',
      '-o',
      'json',
    ];
    const result = await wavegate(['install', ...args, ...flags], { cwd });
    const objects = result.code === 0 ? JSON.parse(result.stdout).items : [];
    const roles = objects.filter(({ kind }) => kind === 'ClusterRole').map(({ metadata }) => metadata.name.slice(17));
    return { ...result, objects, roles };
  }

  it("passes on the file and its branch, and asks for the other clusters' kubeconfig", async () => {
    const { objects, roles, stderr } = await install(`branch: live\n${GROUPS}`);
    const [{ args }] = find(objects, 'Deployment', 'wavegate-advance').spec.template.spec.containers;
    assert.ok(args.includes('--branch=live') && args.includes('--fleet=ops/fleet.yaml'));
    assert.match(find(objects, 'ConfigMap', 'wavegate-generator').data['generator.json'], /"fleet":"ops\/fleet.yaml"/);
    assert.match(stderr, /Secret argocd\/wavegate-clusters, with the keys kubeconfig \(with the contexts eu;/);
    assert.deepEqual(roles, ['graphs', 'nodes', 'syncer']);
  });

  it('grants a cluster its own syncer only if there is no syncerContext', async () => {
    assert.deepEqual((await install(GROUPS, '--cluster', 'eu')).roles, ['graphs', 'nodes', 'syncer']);
    assert.deepEqual((await install(`syncerContext: hub\n${GROUPS}`, '--cluster', 'eu')).roles, ['graphs', 'nodes']);
  });

  it('refuses an unknown cluster and a broken file', async () => {
    assert.match((await install(GROUPS, '--cluster', 'us')).stderr, /no group of ops\/fleet.yaml has this context/);
    const { code, stdout, stderr } = await install('brunch: live\n');
    assert.deepEqual([code, stdout], [2, '']);
    assert.match(stderr, /ops\/fleet.yaml:1: brunch: unknown field/);
  });
});

describe("beside a bot's branch", () => {
  it("init records a copied folder's own workers, and not those that its original first had", async () => {
    const { cwd, ledger, publish, succeed } = await fleet();
    await publish({ 'envs/staging/graph.yaml': dgd({ tag: '1.3.1' }) });
    cpSync(join(cwd, 'envs/staging'), join(cwd, 'envs/new'), { recursive: true });
    assert.match(await succeed('init', 'envs/new'), /Removed .*a copy of the ledger in envs[^]*Recorded/);
    const idsIn = (folder) => ledger(folder, 'state.json').generations.map(({ id }) => id);
    assert.notDeepEqual(idsIn('envs/new'), idsIn('envs/staging'));
    assert.match(await succeed('init', 'envs/staging'), /^There is no new graph/m);
    assert.deepEqual(idsIn('envs/staging'), idsIn('envs/prod'));
  });

  it('init leaves a new ledger that may describe running workers, and warns', async () => {
    const { cwd, ledger, succeed } = await fleet();
    cpSync(join(cwd, 'envs/staging'), join(cwd, 'envs/new'), { recursive: true });
    const state = { ...ledger('envs/new', 'state.json'), sequence: 5 };
    writeFiles(join(cwd, 'envs/new'), { 'graph.yaml': dgd({ tag: '1.3.1' }), [STATE]: JSON.stringify(state) });
    assert.match(await succeed('init', 'envs/new'), /if it is a copy, delete it/);
    assert.deepEqual(ledger('envs/new', 'state.json'), state);
  });

  it('a deleted folder is forgotten once its ledger is empty, and not before', async () => {
    const { cwd, ledger, publish } = await fleet();
    const onBot = (work) => inWorkspace(cwd, { push: true, branch: 'live' }, work);
    const state = JSON.stringify({ ...ledger('envs/prod', 'state.json'), generations: [] });
    await onBot((workspace) =>
      workspace.publish('Drain', () => {
        const folder = join(workspace.dir, 'envs/prod/.wavegate/default.chat');
        for (const name of readdirSync(folder)) if (name.startsWith('generation-')) rmSync(join(folder, name));
        writeFiles(folder, { 'state.json': state });
        return ['envs/prod'];
      }),
    );
    const folders = () => onBot(({ dir }) => findWavegateFolders(dir));
    await git(cwd, 'rm', '-r', 'envs/prod/.wavegate');
    await publish({});
    assert.ok(await onBot(({ dir }) => existsSync(join(dir, 'envs/prod', STATE))));
    await git(cwd, 'rm', '-r', 'envs');
    await publish({ 'notes.txt': 'closed' });
    assert.deepEqual(await folders(), ['envs/staging']);
  });
});

describe('promote, behind both gates,', () => {
  it('says which one still holds', async () => {
    const window = 'window: {cron: "0 0 29 2 *", seconds: 60, timeZone: UTC}';
    const { publish, succeed } = await fleet({
      [FLEET_FILE]: GROUPS.replace('context: eu', `after: [staging], ${window}`),
    });
    await publish(Object.fromEntries(FOLDERS.map((folder) => [`${folder}/graph.yaml`, dgd({ tag: '1.3.1' })])));
    assert.match(await succeed('promote', 'envs/prod', '--push'), /groups before it, but still for its window/);
    assert.match(await succeed('promote', 'envs/prod', '--push'), /need not wait for its window$/m);
  });
});
