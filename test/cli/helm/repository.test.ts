import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { loadProject } from '../../../plugin/folder/load-project.js';
import { weighInWorkTree } from '../../../plugin/git/work-tree.js';
import { git, tempFolder, wavegate } from '../../support/cli.js';
import { CHAT, commit, inEveryFormat, propose, repositoryOf } from '../../support/pull-request.js';
import { configMap, EXAMPLE, LAX, only, replacing, TEMPLATE } from './charts.js';

const CHART = only('chart/');
const movedTo = (folder) =>
  Object.fromEntries(Object.entries(CHART).map(([path, text]) => [path.replace('chart', folder), text]));

describe('init, with a chart', () => {
  async function init(files, folder, ...flags) {
    const cwd = tempFolder(files);
    await git(cwd, 'init');
    const result = await wavegate(['init', folder, ...flags], { cwd });
    const file = join(cwd, folder, 'wavegate.yaml');
    return { ...result, cwd, text: existsSync(file) ? readFileSync(file, 'utf8') : undefined };
  }

  it("names the repository's chart in a folder of values, and records what the folder then renders", async () => {
    const template = replacing(TEMPLATE, '.Values.model', '.Release.Namespace');
    const files = { ...CHART, ...template, 'envs/eu/values.yaml': 'worker: {replicas: 3}' };
    const { cwd, text, stderr } = await init(files, 'envs/eu', '--namespace', 'llm');
    assert.deepEqual(parse(text ?? assert.fail(stderr)).helm, {
      chart: '../../chart',
      values: ['values.yaml'],
      release: 'eu',
    });
    assert.match(
      (await wavegate(['plan', 'envs/eu'], { cwd })).stdout,
      /^llm\/eu: nothing restarts\n +worker +replicas 3/,
    );
  });

  it('names the folder itself, in the settings that are there', async () => {
    const { cwd, text } = await init({ ...CHART, 'chart/wavegate.yaml': '# Ours\nnamespace: llm\n' }, 'chart');
    assert.match(text!, /^# Ours\nnamespace: llm\nhelm:\n {2}chart: \.\n/);
    const { stdout, stderr } = await wavegate(['plan', 'chart'], { cwd });
    assert.deepEqual([stdout.split('\n')[0], stderr], ['llm/chart: nothing restarts', '']);
  });

  it('leaves a chart alone beside a graph', async () => {
    const { text, stderr } = await init({ ...CHART, 'graph.yaml': CHAT }, '.');
    assert.equal(parse(text!).helm, undefined);
    assert.match(stderr, /templates: skipped: .* helm key/);
  });

  it('writes nothing if there is a choice, or if the chart fails', async () => {
    const choice = await init({ ...CHART, ...movedTo('other') }, '.');
    assert.match(choice.stderr, /any of the charts chart, other: name one/);
    const broken = await init({ ...CHART, 'values.yaml': 'model: 3' }, '.');
    assert.deepEqual([choice.code, choice.text, broken.code, broken.text], [2, undefined, 2, undefined]);
  });
});

describe('a preview of a chart', () => {
  let dir;
  before(async () => (dir = await repositoryOf(LAX, { recorded: ['staging', 'production'] })));
  const verdictsOf = ({ graphs }) => graphs.map(({ folder, verdict }) => `${folder} ${verdict}`);

  it('covers every folder that uses it, and for values only theirs', async () => {
    const shared = await propose(dir, replacing(TEMPLATE, '900', '600'));
    assert.deepEqual(verdictsOf(shared), ['production rollout', 'staging rollout']);
    assert.deepEqual(verdictsOf(await propose(dir, replacing('staging/values.yaml', '1.4.0', '1.4.1'))), [
      'staging rollout',
    ]);
  });

  it('finds no difference in a new version', async () => {
    const { graphs } = await propose(dir, replacing('chart/Chart.yaml', '0.1.0', '0.2.0'));
    assert.deepEqual(
      graphs.map(({ verdict, diffs }) => [verdict, diffs]),
      [
        ['unchanged', []],
        ['unchanged', []],
      ],
    );
  });

  it('hides a credential of the values, wherever a template puts it', async () => {
    const preview = await propose(dir, {
      'staging/values.yaml': (text) => `${text}hfToken: hf_abcdefgh\n`,
      'chart/templates/extra.yaml': configMap('plain: "{{ .Values.hfToken }}"'),
    });
    for (const text of inEveryFormat(preview)) assert.ok(!text.includes('hf_abcdefgh') && text.includes('hidden-1'));
  });
});

describe('a graph is held, where there is a chart, after', () => {
  const optional = {
    ...LAX,
    [TEMPLATE]: `# A DynamoGraphDeployment\n{{- if not .Values.skip }}\n${EXAMPLE[TEMPLATE]}{{- end }}\n`,
  };
  const plain = { ...CHART, 'staging/wavegate.yaml': 'namespace: staging\n', 'staging/graph.yaml': CHAT };
  const elsewhere = (release) => ({
    'staging/graph.yaml': null,
    'moved/wavegate.yaml': `namespace: staging\nhelm: {chart: ../chart, release: ${release}}`,
  });
  async function absenceAfter(files, edits) {
    const dir = await repositoryOf(files, { recorded: ['staging'] });
    await commit(dir, edits);
    const { graphs } = await weighInWorkTree(loadProject('staging', { cwd: dir }));
    const { absence }: any = graphs.find(({ ledger }) => ledger);
    return absence.cause ?? absence.kind;
  }
  const CASES: [string, object, object, RegExp][] = [
    ['a value that switches it off', optional, { 'staging/values.yaml': 'skip: true' }, /Helm chart/],
    ["the template's deletion", EXAMPLE, { [TEMPLATE]: null }, /Helm chart/],
    ['a new release name', EXAMPLE, replacing('staging/wavegate.yaml', 'chat', 'talk'), /Helm chart/],
    [
      'the loss of the key and the template',
      EXAMPLE,
      { 'staging/wavegate.yaml': 'namespace: staging', [TEMPLATE]: null },
      /Helm chart/,
    ],
    ["a move to another folder's chart", plain, elsewhere('chat'), /the chart of moved still seems/],
    ['such a move with a slip', plain, elsewhere('chat, values: [lost.yaml]'), /the chart of moved still seems/],
  ];
  for (const [what, files, edits, cause] of CASES)
    it(what, async () => assert.match(await absenceAfter(files, edits), cause));

  it('no plain deletion beside a chart that gives the same name to another namespace', async () => {
    assert.equal(await absenceAfter({ ...plain, ...only('production/') }, { 'staging/graph.yaml': null }), 'deleted');
  });
});
