import assert from 'node:assert/strict';
import { readdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { eventually, git, PROJECT, startWavegate, tempFolder, wavegate, writeFiles } from '../support/cli.js';
import { graphYaml } from '../support/graph-yaml.js';
import { startInImage } from '../support/image.js';
import { containerOf, installed, serveGit } from '../support/installed.js';

const TOKEN = 'a-long-random-token';

async function repository(files) {
  const work = tempFolder(files);
  await git(work, 'init');
  /** Commits what `change` does to main's files on a branch of its own, and gives the commit. */
  async function branch(name, change) {
    await git(work, 'checkout', '-B', name, ...(name === 'main' ? [] : ['main']));
    await change();
    await git(work, 'add', '--all');
    await git(work, 'commit', '--allow-empty', '--message', name);
    const commit = await git(work, 'rev-parse', 'HEAD');
    await git(work, 'checkout', 'main');
    return commit;
  }
  return { work, url: `file://${work}`, branch, main: await branch('main', () => {}) };
}

async function whenServing(server) {
  const [url] = await eventually(
    () => `an address in: ${server.output.stderr}`,
    () => /(?<= on )http:\S+/.exec(server.output.stderr),
  );
  async function post(body, headers = {}) {
    const response = await fetch(`${url}/api/v1/getparams.execute`, {
      method: 'POST',
      headers: { authorization: `Bearer ${TOKEN}`, 'content-type': 'application/json', ...headers },
      body: typeof body === 'string' ? body : JSON.stringify(body),
    });
    return { status: response.status, body: (await response.json()) as any };
  }
  const ask = (parameters, headers?) => post({ applicationSetName: 'graphs', input: { parameters } }, headers);
  return { ...server, url, post, ask, stop: () => (server.child.kill('SIGTERM'), server.ended) };
}

function assertRefused({ status, body }, expected, message) {
  assert.deepEqual([status, Object.keys(body)], [expected, ['message']], body.message);
  assert.match(body.message, message);
}

const pathsOf = ({ body }) => body.output?.parameters.map(({ path }) => path) ?? body;

describe('wavegate serve', () => {
  let models, other, unlisted, server, settings;
  const ask = (parameters = {}, headers?) => server.ask({ repoURL: models.url, ...parameters }, headers);

  before(async () => {
    models = await repository({
      'graphs/chat/wavegate.yaml': 'namespace: inference\n',
      'graphs/chat/graph.yaml': graphYaml('chat'),
      'graphs-old/Two_Graphs/wavegate.yaml': '',
      'graphs-old/Two_Graphs/graphs.yaml': `${graphYaml('one')}---\n${graphYaml('two')}`,
      'docs/notes.yaml': 'not: a manifest\n',
    });
    [other, unlisted] = await Promise.all(
      [1, 2].map(() => repository({ 'wavegate.yaml': '', 'graph.yaml': graphYaml('solo') })),
    );
    settings = tempFolder({
      token: `${TOKEN}\n`,
      'config.yaml': `repositories:\n  - url: ${models.url}\n  - url: ${other.url}\n`,
    });
    server = await whenServing(
      startWavegate(['serve', '--config', 'config.yaml', '--token-file', 'token', '--listen', '127.0.0.1:0'], {
        cwd: settings,
      }),
    );
  });
  after(() => server?.stop());

  it('gives one element for each Wavegate folder', async () => {
    const { status, body } = await ask();
    const [{ generation }] = JSON.parse(
      (await wavegate(['hash', 'graphs/chat', '-o', 'json'], { cwd: models.work })).stdout,
    ).graphs;
    const [several, chat] = body.output.parameters;
    assert.deepEqual([status, body.output.parameters.length], [200, 2]);
    const graph = { name: 'chat', namespace: 'inference', generation, phase: 'unrecorded' };
    assert.deepEqual(chat, {
      ...graph,
      path: 'graphs/chat',
      name: 'graphs-chat',
      graphs: [graph],
      repoURL: models.url,
      commit: models.main,
    });
    assert.deepEqual(
      [several.name, several.namespace, several.graphs.map(({ name }) => name)],
      ['graphs-old-two-graphs', 'default', ['one', 'two']],
    );
    assert.match(several.generation, /^[0-9a-f]{8}$/);
  });

  it("takes the example ApplicationSet's parameters, and gives all that its template uses", async () => {
    const { spec } = parse(readFileSync(join(PROJECT, 'examples/argocd/application-set.yaml'), 'utf8'));
    const { body } = await ask({ ...spec.generators[0].plugin.input.parameters, repoURL: models.url });
    const used = JSON.stringify(spec.template).match(/(?<={{\.)\w+/g)!;
    assert.deepEqual(
      used.filter((name) => !body.output.parameters[0][name]),
      [],
    );
  });

  it('keeps to the folders under `path`', async () => {
    for (const path of ['graphs', './graphs/', 'graphs/chat'])
      assert.deepEqual(pathsOf(await ask({ path })), ['graphs/chat']);
  });

  it("follows a branch, and tells a graph's phase", async () => {
    const phase = async () => (await ask({ revision: 'next', path: 'graphs' })).body.output.parameters[0].phase;
    const record = () => wavegate(['init', 'graphs/chat'], { cwd: models.work });
    await models.branch('next', record);
    assert.equal(await phase(), 'settle');
    await models.branch('next', async () => {
      await record();
      writeFiles(models.work, { 'graphs/chat/graph.yaml': graphYaml('chat', { tag: '1.3.1' }) });
    });
    assert.equal(await phase(), 'pending');
    await models.branch('next', async () => {
      await record();
      const state = join(models.work, 'graphs/chat/.wavegate/inference.chat/state.json');
      writeFileSync(state, readFileSync(state, 'utf8').replace('"settle"', '"drain"'));
    });
    assert.equal(await phase(), 'settle', 'a rescale has ended with its drain');
  });

  it("answers for each pull request's head at once, as in a matrix, even one that no branch holds", async () => {
    const heads: string[] = [];
    for (const number of [1, 2, 3]) {
      const files = { [`trials/pr${number}/wavegate.yaml`]: '', [`trials/pr${number}/graph.yaml`]: graphYaml('trial') };
      heads.push(await models.branch('fork', () => writeFiles(models.work, files)));
      await git(models.work, 'update-ref', `refs/pull/${number}/head`, heads.at(-1));
    }
    const answers = await Promise.all(heads.map((revision) => ask({ revision, path: 'trials' })));
    assert.deepEqual(answers.map(pathsOf), [['trials/pr1'], ['trials/pr2'], ['trials/pr3']]);
  });

  it('takes an annotated tag, and a URL with or without .git', async () => {
    await git(other.work, 'tag', '--annotate', '--message', 'One', 'v1');
    const [{ name, path, commit }] = (await ask({ repoURL: `${other.url}.git/`, revision: 'v1' })).body.output
      .parameters;
    assert.deepEqual([name, path, commit], ['root', '.', other.main]);
  });

  it('refuses a wrong token, and follows a rotated one', async () => {
    for (const authorization of ['', TOKEN, 'Bearer ', `Bearer ${TOKEN}x`])
      assertRefused(await ask({}, { authorization }), 401, /bearer token/);
    try {
      writeFiles(settings, { token: 'rotated' });
      assertRefused(await ask(), 401, /bearer token/);
      assert.equal((await ask({}, { authorization: 'Bearer rotated' })).status, 200);
      writeFiles(settings, { token: '' });
      assertRefused(await ask({}, { authorization: 'Bearer ' }), 500, /internal error/);
    } finally {
      writeFiles(settings, { token: TOKEN });
    }
  });

  it('refuses a repository that is not allowed', async () => {
    for (const repoURL of [unlisted.url, `${models.url}/../other`, ''])
      assertRefused(await ask({ repoURL }), 403, /is not among the repositories/);
    assertRefused(await server.post({ applicationSetName: 'graphs', input: {} }), 400, /set input.parameters.repoURL/);
  });

  it('refuses a bad revision', async () => {
    for (const revision of ['absent', 'f'.repeat(40)])
      assertRefused(await ask({ revision }), 404, /has no branch, tag or full commit id/);
    for (const revision of ['--all', 'main:other', 'main~1', '*', ''])
      assertRefused(await ask({ revision }), 400, /revision: not a branch/);
  });

  it('fails while the remote is down, instead of answering from its clone', async () => {
    assert.equal((await ask()).status, 200);
    renameSync(models.work, `${models.work}-away`);
    try {
      assertRefused(await ask(), 502, /cannot read file:/);
      assert.equal((await ask({ repoURL: other.url })).status, 200);
    } finally {
      renameSync(`${models.work}-away`, models.work);
    }
    assert.equal((await ask()).status, 200);
  });

  it('refuses a body that is oversized, malformed or mistyped', async () => {
    assertRefused(await server.post({ applicationSetName: 'x'.repeat(70_000) }), 413, /too large/);
    assertRefused(await server.post('{"input":'), 400, /JSON/);
    assertRefused(await ask({}, { 'content-type': 'text/plain' }), 400, /send a JSON body/);
    assertRefused(await ask({ revison: 'main' }), 400, /input.parameters.revison: unknown field/);
    assertRefused(await ask({ path: '../up' }), 400, /path: not a folder's path/);
  });

  const broken = {
    'one folder is broken': [
      (work) => writeFiles(work, { 'graphs/chat/wavegate.yaml': '\nsoak: 1\n' }),
      422,
      /^graphs\/chat\/wavegate.yaml:2: soak: unknown field/,
    ],
    'two folders would have one name': [
      (work) => writeFiles(work, { 'graphs-chat/wavegate.yaml': '', 'graphs-chat/graph.yaml': graphYaml('rival') }),
      422,
      /would both be named graphs-chat/,
    ],
    'a symlink leaves the repository': [
      (work) => symlinkSync(join(unlisted.work, 'graph.yaml'), join(work, 'graphs/chat/link.yaml')),
      422,
      /link.yaml: leads outside the root/,
    ],
    'no folder is left': [
      (work) => ['graphs', 'graphs-old'].forEach((name) => rmSync(join(work, name), { recursive: true })),
      404,
      /no folder at or below/,
    ],
  };
  for (const [title, [change, status, message]] of Object.entries<any>(broken)) {
    it(`gives no list when ${title}`, async () => {
      await models.branch('broken', () => change(models.work));
      assertRefused(await ask({ revision: 'broken' }), status, message);
    });
  }

  it('counts its answers by status', async () => {
    await ask({}, { authorization: '' });
    assert.match(
      await (await fetch(`${server.url}/metrics`)).text(),
      /^wavegate_generator_request_duration_seconds_count\{code="401"\} [1-9]/m,
    );
  });

  it('refuses to start on a bad configuration or an empty token', async () => {
    for (const [config, token, message] of [
      ['repositories: []', TOKEN, /config.yaml:1: repositories: list at least one/],
      [
        'repositories:\n  - url: https://bot:pw@git.example.com/a',
        TOKEN,
        /config.yaml:2: repositories\[0\].url: take the credentials out/,
      ],
      [`repositories: [{url: ${models.url}}]`, '\n', /token: is empty/],
    ] as const) {
      const cwd = tempFolder({ 'config.yaml': config, token });
      const { code, stderr } = await wavegate(
        ['serve', '--config', 'config.yaml', '--token-file', 'token', '--listen', '127.0.0.1:0'],
        { cwd },
      );
      assert.equal(code, 2);
      assert.match(stderr, message);
    }
  });

  it("runs in the image with the installed Deployment's arguments and credentials, and leaves nothing behind on SIGTERM", async () => {
    const credentials = { username: 'reader', password: 'a secret' };
    const remote = await serveGit(other.work, credentials);
    const { args, ...container } = containerOf(await installed('--repo', remote.url), 'wavegate-generator', {
      ...credentials,
      token: TOKEN,
    });
    const pod = await whenServing(startInImage(['wavegate', ...args], container));
    try {
      assert.deepEqual(pathsOf(await pod.post({ applicationSetName: 'graphs', input: { parameters: null } })), ['.']);
    } finally {
      remote.close();
      await pod.stop();
    }
    assert.deepEqual([(await pod.ended).code, readdirSync(container.tmp)], [0, []]);
  });
});
