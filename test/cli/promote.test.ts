import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { git, tempFolder, wavegate, writeFiles } from '../support/cli.js';
import { serve } from '../support/dynamo-answers.js';
import { dgd, edit, steps } from '../support/folder.js';
import { find, IMAGE, installed } from '../support/installed.js';
import {
  commit,
  folderOf,
  graphNamed,
  inEveryFormat,
  propose,
  repositoryOf,
  upgraded,
} from '../support/pull-request.js';
import { commitAll, executable, repository } from './git/repository.js';

const POLICY = '.wavegate/default.chat/policy.json';

/** A pushed repository whose rollout has reached the first of its three steps. */
async function atFirstStep() {
  const made = await repository();
  const { cwd, publish } = made;
  const settings = 'rollout: {frontend: last, steps: [{replicas: 1}, {replicas: 2}, {percent: 100}]}';
  writeFiles(cwd, { 'wavegate.yaml': settings, 'graph.yaml': dgd({ tag: '1.4.0' }) });
  steps(cwd).next();
  await publish({});
  return { ...made, candidate: () => JSON.parse(readFileSync(join(cwd, POLICY), 'utf8')).candidate };
}

describe('promote, abort and retry', () => {
  it('refuse a graph that has no rollout, and commit nothing', async () => {
    const { cwd, fail } = await repository();
    assert.match(await fail('promote'), /graph default\/chat has no rollout away from a last good generation/);
    assert.match(await fail('abort'), /to undo one that has ended, revert the source/);
    assert.match(await fail('retry'), /has no generation that failed or was aborted/);
    assert.match(await fail('promote', '--frontend'), /has no frontend that is held/);
    assert.equal(await git(cwd, 'log', '--format=%s'), 'Start');
  });

  it('pass one step that is reached, or all with --full, with a reason that is no trailer', async () => {
    const { cwd, remote, succeed, fail, candidate } = await atFirstStep();
    assert.match(await succeed('promote', '--dry-run'), /^Would commit promote default\/chat: \w+ passes step 1 of 3/);
    assert.deepEqual([candidate().passed, await git(cwd, 'status', '--short')], [0, '']);

    await succeed('promote', '--push', '--reason', 'fine\u001b[2J\n\nSigned-off-by: Someone');
    assert.match(await git(remote, 'log', '-1', '--format=%B'), /\n- reason: fine\uFFFD\[2J Signed-off-by: Someone\n/);
    assert.doesNotMatch(await git(remote, 'log', '-1', '--format=%(trailers)'), /Someone/);

    assert.match(await fail('promote'), /has not reached step 2 of 3/);
    assert.match(await succeed('promote', '--frontend'), /its frontends follow the source/);
    assert.deepEqual([candidate().passed, candidate().isFrontendReleased], [1, true]);
    await succeed('promote', '--full');
    assert.match(await fail('promote'), /is held by no step and no model name/);
  });

  it('abort while paused, once, and let nothing be promoted before a retry', async () => {
    const { succeed, fail, candidate } = await atFirstStep();
    await succeed('promote');
    await succeed('pause');
    assert.match(await succeed('abort'), /Committed abort default\/chat: from \w+ back to \w+/);
    assert.equal(candidate().rejection.overridesPause, true);
    assert.match(await succeed('abort'), /^graph default\/chat goes back to \w+ already\n$/);
    assert.match(await fail('promote', '--full'), /was aborted: run `wavegate retry` first/);
    await succeed('retry');
    assert.deepEqual([candidate().passed, candidate().rejection], [0, undefined]);
  });

  for (const command of ['promote', 'abort']) {
    it(`never ${command} a generation that is pushed meanwhile`, async () => {
      const { cwd, remote, fail } = await atFirstStep();
      const other = tempFolder();
      await git(other, 'clone', remote, '.');
      edit(other, 'graph.yaml', (text) => text.replace('1.4.0', '1.4.1'));
      steps(other).next();
      await commitAll(other, 'A fix');
      executable(join(cwd, '.git/hooks'), 'pre-push', `unset GIT_DIR GIT_WORK_TREE; git -C "${other}" push`);
      assert.match(await fail(command, '--push'), /the rollout has moved on meanwhile/);
      assert.equal(await git(remote, 'log', '-1', '--format=%s'), 'A fix');
    });
  }
});

describe('the flags for checks', () => {
  it('are needed by a query, which is named by its file and line', async () => {
    const { cwd, publish } = await repository();
    await publish({
      'wavegate.yaml': 'rollout:\n  steps: [{replicas: 1}]\n  checks:\n    - {name: q, prometheus: up, min: 1}\n',
    });
    const ending = new AbortController();
    const { port } = await serve((response) => response.end('{"items": [], "metadata": {}}'), ending.signal);
    const config = {
      clusters: [{ name: 'test', cluster: { server: `http://127.0.0.1:${port}`, 'insecure-skip-tls-verify': true } }],
      users: [{ name: 'test', user: {} }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
      'current-context': 'test',
    };
    const env = { KUBECONFIG: join(tempFolder({ config: JSON.stringify(config) }), 'config') };
    const { code, stderr } = await wavegate(['advance'], { cwd, env }).finally(() => ending.abort());
    assert.equal(code, 2);
    assert.match(stderr, /wavegate\.yaml:4: rollout\.checks\[0\]\.prometheus: .* --prometheus URL/);
  });

  it('are passed on by install, which grants the pod proxy only on request, and per namespace', async () => {
    const flags = ['--repo', 'https://git.example.com/models.git', '--graph-namespace', 'llm'];
    const grants = (objects) =>
      objects
        .filter(
          ({ roleRef }) => roleRef && JSON.stringify(find(objects, roleRef.kind, roleRef.name)).includes('pods/proxy'),
        )
        .map(({ kind, metadata }) => `${kind} in ${metadata.namespace}`);
    const objects = await installed(
      ...flags,
      '--pod-proxy',
      '--prometheus',
      'http://prometheus.monitoring:9090',
      '--prometheus',
      'admin@eu=http://eu:9090',
    );
    const [{ args }] = find(objects, 'Deployment', 'wavegate-advance').spec.template.spec.containers;
    assert.deepEqual(
      args.filter((arg) => arg.startsWith('--prometheus')),
      ['--prometheus=http://prometheus.monitoring:9090', '--prometheus=admin@eu=http://eu:9090'],
    );
    assert.deepEqual([grants(objects), grants(await installed(...flags))], [['RoleBinding in llm'], []]);
  });

  const REFUSALS: [string[], RegExp][] = [
    [['--pod-proxy'], /--pod-proxy: is never granted for the whole cluster/],
    [['--prometheus', 'me:hush@prometheus:9090'], /--prometheus: write it like/],
    [['--prometheus', 'http://me:hush@prometheus:9090'], /--prometheus: leave out credentials/],
  ];
  for (const [flags, fault] of REFUSALS) {
    it(`are refused by install as ${flags.join(' ')}`, async () => {
      const { code, stdout, stderr } = await wavegate(['install', '--image', IMAGE, ...flags]);
      assert.deepEqual([code, stdout, stderr.includes('hush')], [2, '', false]);
      assert.match(stderr, fault);
    });
  }
});

describe('a preview of a rollout with holds', () => {
  const settings =
    'namespace: llm\nrollout: {steps: [{replicas: 1, holdSeconds: 600}], checks: [{compare: itl, maxRatio: 2}]}';
  const start = () => repositoryOf({ ...folderOf('chat'), 'chat/wavegate.yaml': settings });

  it('shows the soak, and each hold with its share and its checks, in every format', async () => {
    const [markdown, html, json, text] = inEveryFormat(await propose(await start(), { 'chat/graph.yaml': upgraded }));
    for (const page of [markdown, html, text])
      assert.match(
        page,
        /Soak.*30 s ready[^]*Hold at step 1 of 1.*1 \w+ \(\d+%\) for 600 s, checking itl at most 2 times/,
      );
    assert.deepEqual(JSON.parse(json).graphs[0].holds[0].checks, ['itl at most 2 times']);
  });

  it('does not call out the revert of a mistyped model name that never ran alone', async () => {
    const dir = await start();
    await commit(dir, { 'chat/graph.yaml': (text) => text.replaceAll('Qwen3-8B', 'Qwen3-8X') });
    const { callouts } = await propose(dir, { 'chat/graph.yaml': (text) => upgraded(text).replaceAll('8X', '8B') });
    assert.deepEqual(callouts, []);
  });

  it('hides a password in a model that is named by its URL', async () => {
    const graph = graphNamed('chat').replaceAll('Qwen/Qwen3-8B', '"https://me:hush@example.com/m"');
    for (const page of inEveryFormat(await propose(await start(), { 'chat/graph.yaml': graph })))
      assert.doesNotMatch(page, /hush/);
  });

  it('calls out a changed model name, which stays text', async () => {
    const name = JSON.stringify('<img/src=x>[a](b)@team`\u001b[2J\n#title');
    const graph = graphNamed('chat').replaceAll('Qwen/Qwen3-8B', name);
    const preview = await propose(await start(), { 'chat/graph.yaml': graph });
    const pages = inEveryFormat(preview);
    assert.deepEqual(
      preview.callouts.map(({ kind }) => kind),
      ['model'],
    );
    for (const page of pages) assert.ok(page.includes('The model name changes from') && !page.includes('\u001b'));
    assert.doesNotMatch(pages[0].replace(/^(`{3,})[^]*?^\1$|`[^`\n]*`/gm, ''), /<img|\[a\]|@team|^#title/m);
    assert.doesNotMatch(pages[1], /<img/);
  });
});
