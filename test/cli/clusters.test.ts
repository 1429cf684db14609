import assert from 'node:assert/strict';
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { FLEET_FILE } from '../../generators/config/fleet-config.js';
import { Contexts } from '../../plugin/cluster/contexts.js';
import { BranchProjects } from '../../plugin/controller/branch-projects.js';
import { followSites } from '../../plugin/controller/follow-sites.js';
import { Sites } from '../../plugin/controller/sites.js';
import { StatusStore } from '../../plugin/controller/status-store.js';
import { PushConflict, Workspace } from '../../plugin/git/workspace.js';
import { replaceIn } from '../e2e/fleet-story.js';
import { eventually, git, startWavegate, tempFolder, wavegate, writeFiles } from '../support/cli.js';
import { recordedFolder } from '../support/folder.js';
import { graphYaml } from '../support/graph-yaml.js';
import { kubeconfigOf, standInCluster } from '../support/stand-in-cluster.js';
import { commitAll, STATE, step } from './git/repository.js';

const SETTINGS = 'version: 1\nsoakSeconds: 0\n';
const CHAT = { 'graph.yaml': graphYaml('chat'), 'wavegate.yaml': SETTINGS };
const BIG = { ...CHAT, 'graph.yaml': graphYaml('big', { replicas: 6 }) };
const NEWER = graphYaml('chat', { tag: '1.4.0' });
const groups = (a, b) => `groups:\n  - {name: a, path: envs/a, ${a}}\n  - {name: b, path: envs/b, ${b}}\n`;
const APART = groups('context: a', 'context: b');
const ALL = ['envs', '--recursive'];

describe('a fleet on stand-in clusters', () => {
  const endings: (() => unknown)[] = [];
  afterEach(async () => {
    for (const end of endings.splice(0).reverse()) await end();
  });

  /** The folders envs/a and envs/b, running on the clusters a and b. The context `alias` is a's server too. */
  async function fleet(fleetFile, second = CHAT) {
    const [a, b] = [await standInCluster(), await standInCluster()];
    endings.push(a.close, b.close);
    const cwd = tempFolder({ [FLEET_FILE]: fleetFile });
    const folders = [CHAT, second].map((files, at) => {
      const folder = join(cwd, 'envs', 'ab'[at]!);
      cpSync(recordedFolder(files), folder, { recursive: true });
      [a, b][at]!.run(folder);
      return folder;
    });
    await git(cwd, 'init');
    await commitAll(cwd, 'Start');
    const kubeconfig = kubeconfigOf({ a, b, alias: { url: `${a.url}/` } });
    function start(...args) {
      const started = startWavegate(args, { cwd, env: { KUBECONFIG: kubeconfig }, timeout: 60_000 });
      endings.push(() => (started.child.kill(), started.ended));
      const said = (pattern) =>
        eventually(
          () => started.output.stderr,
          () => pattern.test(started.output.stderr),
          30,
        );
      return { ...started, said };
    }
    async function open(options = {}) {
      const scope = { recursive: true, argocdNamespace: 'argocd', contexts: new Contexts({ kubeconfig }), ...options };
      const branch = new BranchProjects(await Workspace.open(cwd, options), scope);
      endings.push(() => branch.close());
      await branch.sync();
      return { branch, sites: new Sites(branch, scope) };
    }
    const edit = (files) => commitAll(writeFiles(cwd, files), 'Edit');
    return { a, b, cwd, folders, kubeconfig, start, open, edit, run: (...args) => start(...args).ended };
  }

  it('commits nothing from a checkout whose sync failed midway, and recovers', async () => {
    const { cwd, open, edit, run } = await fleet(`branch: live\n${APART}`);
    await run('advance', ...ALL);
    const { branch } = await open();
    const { workspace, holdings } = branch;
    const tip = await git(cwd, 'rev-parse', 'live');
    await edit({ 'notes.txt': 'new' });
    // It is called between the source's files and the bot's.
    workspace.completeHistory = () => Promise.reject(new Error('no space left'));
    await assert.rejects(branch.sync(), /no space left/);
    await assert.rejects(branch.commit(holdings.projects.slice(1), [], holdings.projects), PushConflict);
    await assert.rejects(step(workspace), PushConflict);
    assert.equal(await git(cwd, 'rev-parse', 'live'), tip);
    workspace.completeHistory = async () => {};
    await branch.sync(0);
    assert.equal(await step(workspace), true);
    assert.match(await git(cwd, 'ls-tree', '-r', '--name-only', 'live'), /rendered\/envs\/a\/kustomization.yaml/);
  });

  for (const [context, args] of [
    ['after: []', ALL],
    ['context: alias', ALL],
    ['after: []', ['envs/b']],
  ] as const) {
    it(`refuses one graph twice on one server, with ${context}, in ${args[0]}`, async () => {
      const { run } = await fleet(groups('context: a', context));
      const { code, stderr } = await run('advance', ...args);
      assert.match(stderr, /^error: envs\/a and envs\/b both hold graph default\/chat[^\n]*\n$/);
      assert.equal(code, 2);
    });
  }

  it('is not done while Git fails for one cluster', async () => {
    const { a, cwd, run, start, edit } = await fleet(APART);
    await run('advance', ...ALL);
    await edit({ 'envs/b/graph.yaml': NEWER });
    writeFiles(cwd, { '.git/refs/heads/main.lock': '' });
    const advance = start('advance', ...ALL, '--until-done');
    a.refuse = () => advance.said(/trying again/).then(() => undefined);
    await advance.said(/chat of a: done/);
    rmSync(join(cwd, '.git/refs/heads/main.lock'));
    await advance.said(/Committed surge default\/chat of b: /);
    advance.child.kill();
    assert.equal((await advance.ended).code, 1);
  });

  it('counts the GPUs of a folder whose namespace is forbidden', async () => {
    const other = { ...BIG, 'wavegate.yaml': `${SETTINGS}namespace: other\n` };
    const { a, folders, run, edit } = await fleet('groups: [{name: pool, path: envs, gpus: 8}]\n', other);
    a.run(...folders);
    a.refuse = (path) => path.includes('/other/') && 403;
    await edit({ 'envs/a/graph.yaml': NEWER });
    assert.equal(JSON.parse((await run('status', 'envs/a', '-o', 'json')).stdout).pools[0].held, 8);
    assert.doesNotMatch((await run('advance', 'envs/a')).stderr, /Committed surge/);
  });

  describe('with a query among its checks', () => {
    const checked = `${SETTINGS}rollout:\n  steps: [{replicas: 1, holdSeconds: 60}]\n  checks: [{name: cache, prometheus: up, min: 1}]\n`;

    it('refuses a plain --prometheus for several clusters, but not for one', async () => {
      const { run, edit } = await fleet(groups('after: []', 'context: b, after: [a]'));
      await edit({ 'envs/a/wavegate.yaml': checked, 'envs/b/wavegate.yaml': checked });
      const { url, close } = await standInCluster();
      endings.push(close);
      const { code, stderr } = await run('advance', ...ALL, '--prometheus', url, '--prometheus', `a=${url}`);
      assert.match(stderr, /error: envs\/b\/wavegate.yaml:5: .* --prometheus b=URL/);
      assert.deepEqual([code, /error: envs\/a/.test(stderr)], [2, false]);
      assert.equal((await run('advance', 'envs/b', '--prometheus', url)).code, 0);
    });

    it("asks each cluster's own, and never another's", async () => {
      const { open } = await fleet(APART);
      const server = await standInCluster();
      endings.push(server.close);
      const asked: string[] = [];
      server.refuse = (path) => void asked.push(path);
      const { sites } = await open({ prometheus: [{ url: server.url }, { context: 'b', url: `${server.url}/b` }] });
      const inquiry = { measuring: { workers: [], queries: ['up'] } };
      for (const { inquirer } of await sites.open())
        await inquirer.askOnce([{ graph: { name: 'chat' }, inquiry }] as any);
      assert.deepEqual(asked, ['/b/api/v1/query']);
    });
  });

  for (const [command, action] of [
    ['advance', 'surge'],
    ['pause', 'pause'],
  ]) {
    it(`lets ${command} commit for the folders whose output it may write`, async () => {
      const { cwd, run, edit } = await fleet(APART);
      await edit({
        'envs/a/graph.yaml': NEWER,
        'envs/b/graph.yaml': NEWER,
        'out/b/kustomization.yaml': 'resources: []\n',
      });
      const { code, stderr } = await run(command, ...ALL, '--out', 'out');
      assert.match(stderr, new RegExp(`Committed ${action} default/chat`));
      assert.match(stderr, /[: ] ?out\/b\/kustomization.yaml: Wavegate did not write this/);
      const changed = await git(cwd, 'diff', '--name-only', 'HEAD^', 'HEAD');
      assert.deepEqual([code, /^out\/a\//m.test(changed), /\/b\//.test(changed)], [2, true, false]);
    });
  }

  it('stops only the groups of a context that the kubeconfig lacks, and those after them', async () => {
    const { run, edit } = await fleet(groups('context: a, after: [b]', 'context: gone'));
    const reasons = async () =>
      JSON.parse((await run('status', ...ALL, '-o', 'json')).stdout).graphs.map(({ reason }) => reason);
    await edit({ 'envs/a/graph.yaml': NEWER });
    assert.deepEqual(await reasons(), ['WaitingForGroup', 'Unreachable']);
    await edit({ [FLEET_FILE]: groups('context: a', 'context: gone') });
    const { code, stderr } = await run('advance', ...ALL);
    assert.match(stderr, /Committed surge default\/chat of a: [^]*chat of b: stalled \(Unreachable\)/);
    assert.match(stderr, /error: wavegate.fleet.yaml:3: groups\[1\].context: .*"gone"/);
    assert.equal(code, 2);
  });

  it('ends a watch with the error of such a context', async () => {
    const { run } = await fleet(groups('context: a', 'context: gone'));
    for (const args of [
      ['advance', '--until-done'],
      ['status', '--watch'],
    ]) {
      const { code, stderr } = await run(...args, ...ALL);
      assert.match(stderr, /chat of b: stalled \(Unreachable\)[^]*chat of a: done/);
      assert.equal(code, 2);
    }
  });

  it('does not spin on what is overdue while a watch is down', async () => {
    const { a, open } = await fleet('groups: []\n', BIG);
    const [stopping, store] = [new AbortController(), new StatusStore()];
    let turns = 0;
    const worker = { dueAt: () => 0, act: async () => (turns++, false) };
    const { sites } = await open();
    const following = followSites({
      sites,
      store,
      fetchInterval: 60,
      signal: stopping.signal,
      workerFor: () => worker,
    });
    endings.push(() => (stopping.abort(), following));
    await eventually('a report', () => store.statuses.length > 0);
    a.goDown();
    await eventually('the outage', () => store.failures.length > 0);
    turns = 0;
    await sleep(1000);
    assert.ok(turns <= 4, `${turns} turns`);
  });

  it('tells of an outage once, and of its end', async () => {
    const { b, start } = await fleet(APART);
    const advance = start('advance', ...ALL, '--watch', '--fetch-interval', '600');
    await advance.said(/chat of b: done/);
    b.goDown();
    let refusals = 0;
    b.refuse = () => ++refusals <= 6 && 503;
    await advance.said(/context b can be read again/);
    const count = (pattern) => advance.output.stderr.match(pattern)?.length;
    assert.deepEqual([count(/warning: context b: .*trying again/g), count(/Unreachable/g)], [1, 1]);
  });

  it('suggests commands that look where status has, from where the user is', async () => {
    const { a, cwd, folders, edit, run, kubeconfig } = await fleet(APART);
    const remote = tempFolder();
    await git(remote, 'init', '--bare');
    await git(cwd, 'remote', 'add', 'origin', remote);
    await git(cwd, 'mv', FLEET_FILE, 'fleet.yaml');
    await edit({ 'fleet.yaml': `branch: live\n${APART}` });
    await git(cwd, 'push', '--set-upstream', 'origin', 'main');
    const first = await run('advance', ...ALL, '--push', '--fleet', 'fleet.yaml');
    assert.equal(first.code, 0, first.stderr);
    const ahead = tempFolder();
    cpSync(folders[0], ahead, { recursive: true });
    replaceIn(ahead, STATE, '"sequence": 1', '"sequence": 9');
    a.run(ahead);
    const args = ['status', '.', '--recursive', '--fleet', '../fleet.yaml', '-o', 'json'];
    const { stdout, stderr } = await wavegate(args, { cwd: join(cwd, 'envs'), env: { KUBECONFIG: kubeconfig } });
    assert.ok(stdout, stderr);
    const next = 'wavegate adopt a --push --context a --branch live --fleet ../fleet.yaml';
    assert.equal(JSON.parse(stdout).graphs[0].next, next, stderr);
  });

  it("names the fleet file's branch in the commands that advance suggests", async () => {
    const { a, folders, run } = await fleet(`branch: live\n${APART}`);
    a.run(folders[0], recordedFolder(BIG));
    a.remove('ConfigMap');
    assert.match((await run('advance', ...ALL)).stderr, /To drain them: wavegate adopt .* --branch live/);
  });
});
