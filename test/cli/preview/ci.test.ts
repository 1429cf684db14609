import assert from 'node:assert/strict';
import { chmodSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { parseDocuments } from '../../../plugin/yaml/parse.js';
import { git, PROJECT, run, tempFolder, WAVEGATE, wavegate } from '../../support/cli.js';
import { commit, folderOf, propose, repositoryOf, upgraded } from '../../support/pull-request.js';
import { startCommentsApi, TOKEN } from './comments-api.js';

const yamlOf = (path): any => parseDocuments(readFileSync(join(PROJECT, path), 'utf8'), path)[0]!.value;

/** A clone with a pull request checked out, as a CI job has. */
async function cloneOfRequest() {
  const origin = await repositoryOf(folderOf('chat'));
  await propose(origin, { 'chat/graph.yaml': upgraded });
  const clone = tempFolder();
  await git(clone, 'clone', origin, '.');
  return clone;
}

describe('the GitHub Action', () => {
  const action = yamlOf('action.yml');
  const step = action.runs.steps.find(({ id }) => id === 'preview');
  let api, cwd;
  before(async () => ([api, cwd] = await Promise.all([startCommentsApi('github'), cloneOfRequest()])));
  after(() => api.stop());

  /** Runs the step with its expressions filled in, as a runner does. */
  async function runStep(overrides = {}) {
    const defaults = Object.entries<any>(action.inputs).map(([name, input]) => [`inputs.${name}`, input.default]);
    const context = {
      ...Object.fromEntries(defaults),
      'inputs.token': TOKEN,
      'github.event.pull_request.base.ref': 'main',
      'github.event.pull_request.head.sha': await git(cwd, 'rev-parse', 'HEAD'),
      'github.event.pull_request.head.repo.full_name': 'org/repo',
      'github.event.pull_request.number': '7',
      ...overrides,
    };
    const temp = tempFolder();
    const env = {
      ...Object.fromEntries(Object.entries<any>(step.env).map(([name, value]) => [name, context[value.slice(4, -3)]])),
      GITHUB_ACTION_PATH: PROJECT,
      GITHUB_ACTOR: 'author',
      GITHUB_API_URL: api.url,
      GITHUB_REPOSITORY: 'org/repo',
      GITHUB_OUTPUT: join(temp, 'output'),
      GITHUB_STEP_SUMMARY: join(temp, 'summary'),
      RUNNER_TEMP: temp,
    };
    const result = await run('bash', ['-ec', step.run], { cwd, env });
    return { ...result, read: (name) => readFileSync(join(temp, name), 'utf8') };
  }

  it('posts one comment, then edits it, past a page of others and a copy of its marker', async () => {
    for (let count = 0; count < 120; count++) api.addByUser('Looks good.');
    const first = await runStep();
    assert.equal(first.code, 0, first.stderr);
    const ours = api.comments[120];
    assert.match(ours.body, /^<!-- wavegate-preview \w+ -->\n\n## Wavegate: 1 rollout\n/);
    assert.match(readFileSync(/^html=(.*)$/m.exec(first.read('output'))![1]!, 'utf8'), /^<!doctype html>/);

    const copy = (api.comments[0].body = ours.body);
    await commit(cwd, { 'chat/graph.yaml': null });
    assert.equal((await runStep({ 'inputs.fail-on': 'downtime' })).code, 1);
    assert.match(ours.body, /## Wavegate: 1 removal/);
    assert.deepEqual([api.comments.length, api.comments[0].body], [121, copy]);
  });

  it('takes down a stale report when there is no new one', async () => {
    assert.equal((await runStep({ 'github.event.pull_request.base.ref': 'gone $(exit 9)' })).code, 2);
    assert.match(api.comments[120].body, /## Wavegate: no preview/);
  });

  it('falls back on the job summary for a fork, and otherwise fails when it cannot comment', async () => {
    api.readOnly = true;
    const [fork, own] = await Promise.all([
      runStep({ 'github.event.pull_request.head.repo.full_name': 'fork/repo' }),
      runStep(),
    ]);
    assert.deepEqual([fork.code, own.code], [0, 2]);
    assert.match(fork.read('summary'), /^## Wavegate: 1 removal/);
    assert.match(own.stderr, /HTTP 403: the token needs "pull-requests: write"/);
  });

  it('is given only inputs that it has by the example workflow', () => {
    const used = yamlOf('examples/ci/github-workflow.yml').jobs.preview.steps.find(({ id }) => id === 'wavegate');
    assert.deepEqual(
      Object.keys(used.with).filter((name) => !(name in action.inputs)),
      [],
    );
  });

  it('has no default address to send a token to', async () => {
    const env = { GITHUB_TOKEN: TOKEN, GITHUB_REPOSITORY: 'org/repo' };
    const { code, stderr } = await wavegate(['comment', '-', '--on=github', '--number=7'], { env });
    assert.deepEqual([code, /GITHUB_API_URL is not set/.test(stderr)], [2, true]);
  });
});

describe('the GitLab job', () => {
  it('keeps one note up to date, and fails on downtime', async () => {
    const [api, cwd] = await Promise.all([startCommentsApi('gitlab'), cloneOfRequest()]);
    const job = yamlOf('examples/ci/gitlab-ci.yml')['wavegate-preview'];
    const bin = tempFolder({ wavegate: `#!/bin/sh\nexec "${process.execPath}" "${WAVEGATE}" "$@"` });
    chmodSync(join(bin, 'wavegate'), 0o755);
    const env = {
      ...job.variables,
      PATH: bin + delimiter + process.env.PATH,
      GITLAB_TOKEN: TOKEN,
      CI_API_V4_URL: api.url,
      CI_PROJECT_ID: '42',
      CI_MERGE_REQUEST_PROJECT_ID: '42',
      CI_MERGE_REQUEST_IID: '7',
      CI_MERGE_REQUEST_TARGET_BRANCH_NAME: 'main',
    };
    const runJob = () => run('sh', ['-ec', job.script.join('\n')], { cwd, env });
    try {
      const first = await runJob();
      assert.equal(first.code, 0, first.stderr);
      await commit(cwd, { 'chat/graph.yaml': null });
      assert.equal((await runJob()).code, 1);
      assert.deepEqual(
        api.comments.map(({ body }) => body.split('\n')[2]),
        ['## Wavegate: 1 removal'],
      );
      assert.match(readFileSync(join(cwd, job.artifacts.paths[0]), 'utf8'), /^<!doctype html>/);

      // In a fork, whose own main is of no use.
      const target = join(tempFolder(), 'target');
      await git(cwd, 'clone', '--bare', await git(cwd, 'remote', 'get-url', 'origin'), `${target}.git`);
      await git(cwd, 'remote', 'remove', 'origin');
      Object.assign(env, {
        CI_PROJECT_ID: '43',
        CI_MERGE_REQUEST_PROJECT_URL: target,
        SYNCER: 'flux',
        LEDGER_BRANCH: 'main',
      });
      assert.match((await runJob()).stderr, /fails --fail-on downtime/);
    } finally {
      api.stop();
    }
  });
});
