import assert from 'node:assert/strict';
import { projectRollout } from '../../../generators/planner/projection.js';
import { causesDisruption, hasDifferences } from '../../../generators/preview/report.js';
import { previewJson } from '../../../plugin/preview/json.js';
import { previewMarkdown } from '../../../plugin/preview/markdown.js';
import { git } from '../../support/cli.js';
import { commit, folderOf, graphNamed, propose, record, repositoryOf, upgraded } from '../../support/pull-request.js';

const RECREATE = 'podTemplate:\n        metadata: {annotations: {nvidia.com/deployment-strategy: Recreate}}\n';
const replicas = (count) => (text) => text.replace('replicas: 4', `replicas: ${count}`);
const changedLines = ({ lines }) => lines.filter((line) => /^[-+]/.test(line)).map((line) => line.replace(/ +/, ' '));

describe('a preview of one change to each of many graphs', () => {
  const EDITS = {
    image: upgraded,
    comment: (text) => `# A remark.\n${text}`,
    frontend: (text) => text.replace('dynamo-frontend:1.3.0', 'dynamo-frontend:1.3.1'),
    grow: replicas(6),
    zero: replicas(0),
    recreate: (text) => upgraded(text).replace(/(?<=replicas: 4\n +)podTemplate:\n/, RECREATE),
    leave: null,
    closed: (text) => text.replace('type: frontend', 'type: frontend\n      replicas: 0'),
    moved: (text) => text.replace('name: frontend', 'name: router'),
    unrecorded: upgraded,
    rolling: (text) => `# A remark.\n${text}`,
    revert: (text) => text.replace('1.4.0', '1.3.0'),
    untaken: (text) => text.replace('1.4.0', '1.3.0'),
    mended: () => upgraded(graphNamed('mended')),
  };
  let preview;
  const graph = (name) => preview.graphs.find((other) => other.name === name);
  const calloutsOn = (subject) => preview.callouts.filter((callout) => callout.subject === subject);
  const kindsOn = (subject) => calloutsOn(subject).map(({ kind }) => kind);

  before(async () => {
    const names = [...Object.keys(EDITS), 'idle', 'deleted', 'tampered'];
    const files = Object.assign({}, ...names.map((name) => folderOf(name)));
    const dir = await repositoryOf(files, { recorded: names.filter((name) => name !== 'unrecorded') });
    const begun = ['rolling', 'revert', 'untaken'].map((name) => [`${name}/graph.yaml`, upgraded]);
    await commit(dir, { ...Object.fromEntries(begun), 'mended/graph.yaml': 'kind: [' });
    for (const name of ['rolling', 'revert']) record(dir, name, (rollout) => projectRollout(rollout).steps[3]!.state);
    await commit(dir);
    await git(dir, 'switch', '--create', 'pr');
    preview = await propose(dir, {
      ...Object.fromEntries(Object.entries(EDITS).map(([name, edit]) => [`${name}/graph.yaml`, edit])),
      ...folderOf('fresh'),
      deleted: null,
      'tampered/.wavegate/llm.tampered/state.json': (text) => text.replace('"replicas": 4', '"replicas": 1'),
    });
  });

  it('gives each affected graph its verdict, the gravest first', () => {
    const byVerdict = {};
    for (const { verdict, name } of preview.graphs) (byVerdict[verdict] ??= []).push(name);
    assert.deepEqual(preview.errors, []);
    assert.deepEqual(Object.entries(byVerdict), [
      ['remove', ['deleted']],
      ['held', ['leave']],
      ['rollout', ['image', 'recreate', 'revert', 'unrecorded', 'mended']],
      ['rescale', ['grow', 'zero']],
      ['install', ['fresh']],
      ['unchanged', ['closed', 'frontend', 'moved', 'untaken', 'comment', 'rolling', 'tampered']],
    ]);
  });

  it('explains a rollout by its fields, steps and figures', () => {
    const image = JSON.parse(previewJson(preview)).graphs.find(({ name }) => name === 'image');
    const [before, after] = ['1.3.0', '1.4.0'].map((tag) => `nvcr.io/nvidia/ai-dynamo/vllm-runtime:${tag}`);
    assert.deepEqual(image.causes, [{ field: 'workers.worker.main.image', before, after }]);
    assert.deepEqual([image.lowestServing, image.peakGpus, image.rounds], [{ worker: 3 }, 5, 2]);
    assert.deepEqual(image.steps[0], { step: 0, phase: 'now', roles: { worker: { old: 4, new: 0 } } });
    assert.deepEqual(image.steps.at(-1).roles.worker, { old: 0, new: 4, serving: 4 });
    assert.deepEqual(graph('grow').causes, [{ field: 'worker.replicas', before: 4, after: 6 }]);
    assert.equal(graph('mended').causes[0].field, 'workers.worker.main.image');
  });

  it('diffs a new generation against its predecessor', () => {
    const { diffs, predecessor, generation } = graph('image');
    assert.deepEqual(
      diffs.map((diff) => [diff.change, diff.predecessor, diff.name]),
      [['changed', `image-worker-${predecessor}`, `image-worker-${generation}`]],
    );
    assert.match(changedLines(diffs[0]).join('\n'), /^- image: \S+:1\.3\.0\n\+ image: \S+:1\.4\.0$/);
    assert.equal(diffs[0].lines[0], '@@ spec.template.spec.containers @@');
  });

  it("starts from where the base's rollout stands, and does not lay that rollout at this change's door", () => {
    const counts = graph('revert').plan.from.generations.map(({ roles }) => roles.worker.replicas);
    assert.ok(counts.length === 2 && counts.every((count) => count > 0), String(counts));
    assert.deepEqual([graph('rolling').diffs, graph('rolling').plan], [[], undefined]);
  });

  it('says that nothing restarts only if no pod does', () => {
    assert.match(previewMarkdown(preview), /`llm\/comment` \| Nothing restarts/);
    assert.match(previewMarkdown(preview), /`llm\/moved` \| No worker restarts/);
    assert.match(previewMarkdown(preview), /`llm\/frontend` \| No worker restarts/);
  });

  it('calls out downtime, removals and a missing ledger', () => {
    for (const name of ['recreate', 'zero', 'unrecorded', 'closed', 'moved'])
      assert.deepEqual(kindsOn(`llm/${name}`), ['downtime'], name);
    assert.match(calloutsOn('llm/leave')[0].message, /added a DGD to fresh\/graph.yaml, where it may have moved/);
    assert.match(calloutsOn('llm/deleted')[0].message, /will not drain it/);
    assert.deepEqual([kindsOn('llm/fresh'), kindsOn('llm/image'), kindsOn('llm/grow')], [['unrecorded'], [], []]);
  });

  it("calls out an edit to the ledger, and plans from the base's", () => {
    assert.deepEqual(calloutsOn('tampered')[0].details, ['tampered/.wavegate/llm.tampered/state.json']);
    assert.deepEqual([kindsOn('tampered'), kindsOn('deleted')], [['ledger'], ['ledger']]);
  });
});

describe('a preview of a recipe', () => {
  let dir;
  before(async () => (dir = await repositoryOf({}, { examples: ['gpu-stack', 'aicr-data'] })));
  const edit = (from, to, options?) =>
    propose(dir, { 'gpu-stack/wavegate.yaml': (text) => text.replace(from, to) }, options);
  const kindsOf = ({ callouts }) => callouts.map(({ kind }) => kind);

  it('calls out a new driver, which counts as a restart', async () => {
    const preview = await edit('580.105.08', '590.1.1');
    assert.deepEqual(kindsOf(preview), ['nodes']);
    assert.deepEqual(preview.others[0]!.diffs.map(changedLines), [['- version: 580.105.08', '+ version: 590.1.1']]);
    assert.deepEqual([causesDisruption(preview, 'restart'), causesDisruption(preview, 'downtime')], [true, false]);
  });

  it('calls out a setting that renames or moves the releases, which uninstalls the driver', async () => {
    for (const setting of ['namePrefix: x-', 'argocd: {namespace: ops}', 'flux: {namespace: ops}']) {
      const preview = await edit('recipe:', `recipe:\n  ${setting}`);
      assert.match(preview.callouts.find(({ kind }) => kind === 'nodes')!.details.join(), /uninstalled/, setting);
    }
  });

  it('calls out a changed gate, for Flux too', async () => {
    const preview = await edit('=runtime-required', '=tuning', { for: 'flux' });
    assert.deepEqual([preview.errors, kindsOf(preview)], [[], ['gate']]);
    assert.ok(preview.others[0]!.diffs.some(({ kind }) => kind === 'HelmRelease'));
  });

  it('follows it to its data directory', async () => {
    const broken = await propose(dir, { 'aicr-data/registry.yaml': 'components: [' });
    assert.match(broken.errors[0]!, /^aicr-data\/registry\.yaml:\d+: /);
    assert.ok(!hasDifferences(await propose(dir, { 'aicr-data/registry.yaml': (text) => `# A remark.\n${text}` })));
  });
});
