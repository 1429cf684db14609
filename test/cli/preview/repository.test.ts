import assert from 'node:assert/strict';
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { projectRollout } from '../../../generators/planner/projection.js';
import { git, PROJECT, tempFolder, wavegate, writeFiles } from '../../support/cli.js';
import {
  CHAT,
  commit,
  folderOf,
  graphNamed,
  previewOf,
  propose,
  record,
  repositoryOf,
  upgraded,
} from '../../support/pull-request.js';

const verdictsOf = ({ graphs }) => graphs.map(({ name, verdict }) => `${name} ${verdict}`);

describe('what a preview compares', () => {
  it('is the merge result, so what main gained since does not look reverted', async () => {
    const dir = await repositoryOf(folderOf('chat'));
    await propose(dir, { 'chat/graph.yaml': (text) => text.replace('replicas: 4', 'replicas: 5') });
    await git(dir, 'switch', 'main');
    await commit(dir, { 'chat/graph.yaml': upgraded, ...folderOf('newer') });
    assert.deepEqual(verdictsOf(await previewOf(dir)), ['chat rescale']);
    await commit(dir, { 'chat/graph.yaml': (text) => text.replace('replicas: 4', 'replicas: 7') });
    await assert.rejects(previewOf(dir), { message: /^chat\/graph\.yaml: conflicts with the base/ });
  });

  it('is each folder that the change can reach, through bases and symlinks, and no other', async () => {
    const dir = await repositoryOf(
      {
        'base/kustomization.yaml': 'resources: [dgd.yaml]',
        'base/dgd.yaml': CHAT,
        'middle/kustomization.yaml': 'resources: [../base/]',
        'apps/prod/kustomization.yaml': 'resources: [../../middle]',
        'apps/prod/wavegate.yaml': '',
        'common/linked.yaml': graphNamed('linked'),
        'apps/linked/wavegate.yaml': '',
        'apps/broken/wavegate.yaml': 'not: loaded',
      },
      { recorded: ['apps/prod'] },
    );
    symlinkSync('../../common/linked.yaml', join(dir, 'apps/linked/g.yaml'));
    await commit(dir);
    const preview = await propose(dir, { 'base/dgd.yaml': upgraded, 'common/linked.yaml': upgraded, 'README.md': 'x' });
    assert.deepEqual([verdictsOf(preview), preview.errors], [['linked rollout', 'chat rollout'], []]);
    assert.deepEqual(verdictsOf(await previewOf(join(dir, 'apps/prod'))), ['chat rollout']);
    assert.deepEqual(verdictsOf(await previewOf(join(dir, 'base/dgd.yaml'))), ['chat rollout']);
    await assert.rejects(previewOf(join(dir, 'apps/typo')), /apps\/typo: is on neither the base nor the head/);
  });

  it('stays inside the repository', async () => {
    const outside = tempFolder({ 'g.yaml': graphNamed('outside'), 'llm.chat/keep': '' });
    const dir = await repositoryOf({ ...folderOf('chat'), ...folderOf('other') });
    await propose(dir, { 'chat/.wavegate': null });
    symlinkSync(outside, join(dir, 'chat/.wavegate'));
    symlinkSync(join(outside, 'g.yaml'), join(dir, 'other/g.yaml'));
    await commit(dir);
    const { errors, graphs } = await previewOf(dir);
    assert.match(errors.join('\n'), /^chat\/\.wavegate: leads outside.*\nother\/g\.yaml: leads outside/);
    assert.deepEqual([graphs.map(({ name }) => name), readdirSync(join(outside, 'llm.chat'))], [['other'], ['keep']]);
  });

  it("takes the ledger from a bot's branch when told to", async () => {
    const dir = await repositoryOf(folderOf('chat'));
    await commit(dir, { 'chat/graph.yaml': upgraded });
    await git(dir, 'switch', '--create', 'bot');
    record(dir, 'chat', (rollout) => projectRollout(rollout).steps.at(-1)!.state);
    await commit(dir);
    assert.deepEqual(verdictsOf(await propose(dir, { 'chat/graph.yaml': CHAT })), ['chat unchanged']);
    assert.deepEqual(verdictsOf(await previewOf(dir, { ledgerRef: 'bot' })), ['chat rollout']);
  });

  it('cannot be found in a shallow clone, which it says', async () => {
    const origin = await repositoryOf(folderOf('chat'));
    await propose(origin, { 'chat/graph.yaml': upgraded });
    const dir = tempFolder();
    await git(dir, 'clone', '--depth=1', '--no-single-branch', `file://${origin}`, '.');
    await assert.rejects(previewOf(dir, { base: 'origin/main' }), /too shallow/);
  });
});

describe('wavegate preview', () => {
  let cwd;
  const preview = (...args) => wavegate(['preview', '--base', 'main', ...args], { cwd });
  before(async () => {
    cwd = await repositoryOf({}, { examples: ['chat'], recorded: ['chat'] });
    await propose(cwd, { 'chat/graph.yaml': upgraded });
  });

  afterEach(() => git(cwd, 'reset', '--hard'));

  it('prints the report that docs/previews.md shows, and leaves the work tree, index and refs alone', async () => {
    writeFiles(cwd, { 'chat/staged.yaml': 'kind: [' });
    await git(cwd, 'add', '--all');
    writeFiles(cwd, { 'chat/graph.yaml': 'unsaved: [' });
    const stateOf = async () => [
      readFileSync(join(cwd, '.git/index')),
      await git(cwd, 'show-ref', '--head'),
      await git(cwd, 'diff', 'HEAD'),
    ];
    const [before, TMPDIR] = [await stateOf(), tempFolder()];
    const { code, stdout, stderr } = await wavegate(['preview', '--base', 'main'], { cwd, env: { TMPDIR } });
    assert.deepEqual([code, stderr, await stateOf(), readdirSync(TMPDIR)], [0, '', before, []]);
    const shown = stdout.slice(0, stdout.indexOf('<sub>')).trim();
    assert.ok(readFileSync(join(PROJECT, 'docs/previews.md'), 'utf8').includes(shown), `the docs lack:\n${shown}`);
  });

  it('exits 1 only when asked to, and 2 with no report for a bad ref', async () => {
    const cases = [['--exit-code'], ['--exit-code', '--head=main'], ['--fail-on=restart'], ['--fail-on=downtime']];
    const results = await Promise.all(cases.map((flags) => preview(...flags)));
    assert.deepEqual(
      results.map(({ code }) => code),
      [1, 0, 1, 0],
    );
    const { code, stdout, stderr } = await preview('--head=--output=x');
    assert.deepEqual([code, stdout, stderr], [2, '', 'error: --output=x names no commit in this repository\n']);
  });

  it('reports a broken merge result, and exits 2', async () => {
    await commit(cwd, { 'chat/graph.yaml': (text) => text.replace('replicas: 4', 'replicas: many') });
    const { code, stdout, stderr } = await preview('chat', '--exit-code');
    assert.equal(code, 2);
    for (const text of [stdout, stderr]) assert.match(text, /chat\/graph\.yaml:17: spec\.components\[1\]\.replicas: /);
  });
});
