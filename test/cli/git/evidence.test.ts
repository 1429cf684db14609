import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadProject } from '../../../plugin/folder/load-project.js';
import { weighInWorkTree } from '../../../plugin/git/work-tree.js';
import { commit, folderOf, graphNamed, repositoryOf } from '../../support/pull-request.js';
import { git, shell, wavegate, writeFiles } from '../../support/cli.js';

const CHAT = graphNamed('chat');
const inNamespace = (namespace) => CHAT.replace('name: chat', `name: chat\n  namespace: ${namespace}`);
const SETTINGS = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\n';
const OVERLAY = {
  'base/graph.yaml': CHAT,
  'base/kustomization.yaml': 'resources: [graph.yaml]\n',
  'chat/wavegate.yaml': 'namespace: default\n',
  'chat/kustomization.yaml': 'namespace: llm\nresources: [../base]\n',
};
const notedOn = (folder, uid) => ({
  [`${folder}/.wavegate/llm.chat/custody.json`]: JSON.stringify({ folder, uids: { 'ConfigMap/chat-wavegate': uid } }),
});

/** What follows for llm/chat of the folder `chat` after these commits. */
async function absenceAfter(files, ...commits) {
  const dir = await repositoryOf(files, files['base/graph.yaml'] && { recorded: ['chat'] });
  for (const edits of commits) await commit(dir, edits);
  const { graphs } = await weighInWorkTree(loadProject('chat', { cwd: dir }));
  const { absence }: any = graphs.find(({ namespace, name }) => namespace === 'llm' && name === 'chat');
  return absence.cause ?? [absence.kind, ...(absence.by ?? [])].join(' ');
}

describe('the evidence for a removal', () => {
  const chat = folderOf('chat');
  const deleted = { 'chat/graph.yaml': null };
  const CASES: Record<string, [RegExp, object, ...object[]]> = {
    'a deleted file, with notes and later commits': [
      /^deleted$/,
      { ...chat, 'README.md': CHAT },
      { ...deleted, 'chat/README.md': 'Retired.', 'chat/.gitkeep': '' },
      { 'chat/wavegate.yaml': 'namespace: llm\nsoakSeconds: 5', ...folderOf('other') },
    ],
    'a document deleted from a longer file': [
      /^deleted$/,
      folderOf('chat', `${CHAT}---\n${graphNamed('other')}`),
      { 'chat/graph.yaml': graphNamed('other') },
    ],
    'a deleted UTF-16 file': [/^deleted$/, folderOf('chat', Buffer.from(`\ufeff${CHAT}`, 'utf16le') as any), deleted],
    'a deletion beside the same graph in another namespace': [
      /^deleted$/,
      { ...chat, 'prod/graph.yaml': CHAT, 'prod/wavegate.yaml': 'namespace: prod\n' },
      deleted,
    ],
    'a deletion beside the same graph on another cluster': [
      /^deleted$/,
      { ...chat, ...folderOf('eu', CHAT) },
      { ...notedOn('chat', 'one'), ...notedOn('eu', 'two') },
      deleted,
    ],
    'a deletion beside the same graph, on a cluster that is not known': [
      /eu\/graph.yaml still seems/,
      { ...chat, ...folderOf('eu', CHAT) },
      deleted,
    ],
    'a deletion from a base, whose kustomization is mended a commit later': [
      /^deleted$/,
      {
        ...OVERLAY,
        'base/settings.yaml': SETTINGS,
        'base/kustomization.yaml': 'resources: [graph.yaml, settings.yaml]',
      },
      { 'base/graph.yaml': null },
      { 'base/kustomization.yaml': 'resources: [settings.yaml]' },
    ],
    'an overlay that drops its base': [
      /base\/graph.yaml still seems/,
      OVERLAY,
      { 'chat/kustomization.yaml': 'resources: []' },
    ],
    'an overlay that names another namespace': [
      /^replaced prod\/chat$/,
      OVERLAY,
      { 'chat/kustomization.yaml': 'namespace: prod\nresources: [../base]' },
    ],
    'an overlay that loses its namespace': [
      /lost its namespace/,
      OVERLAY,
      { 'chat/kustomization.yaml': 'resources: [../base]' },
    ],
    'a move to the namespace default, spelled out': [
      /^replaced default\/chat$/,
      chat,
      { 'chat/wavegate.yaml': 'namespace: default' },
    ],
    "an overlay that loses its namespace, and falls into its base's": [
      /lost its namespace, and would fall into dev/,
      { ...OVERLAY, 'base/kustomization.yaml': 'namespace: dev\nresources: [graph.yaml]' },
      { 'chat/kustomization.yaml': 'resources: [../base]' },
    ],
    'an overlay that gains a prefix': [
      /^replaced llm\/eu-chat$/,
      OVERLAY,
      { 'chat/kustomization.yaml': (text) => `${text}namePrefix: eu-` },
    ],
    'an overlay that loses its prefix': [
      /lost its name,/,
      {
        ...OVERLAY,
        'base/graph.yaml': graphNamed('hat'),
        'chat/kustomization.yaml': `${OVERLAY['chat/kustomization.yaml']}namePrefix: c`,
      },
      { 'chat/kustomization.yaml': OVERLAY['chat/kustomization.yaml'] },
    ],
    "a promotion that copies staging's namespace too": [
      /belongs to staging/,
      { ...folderOf('chat', inNamespace('llm')), ...folderOf('staging', inNamespace('staging')) },
      { 'chat/graph.yaml': inNamespace('staging') },
    ],
    "a promotion that copies staging's name too": [
      /belongs to staging/,
      { ...chat, ...folderOf('staging') },
      { 'chat/graph.yaml': graphNamed('staging') },
    ],
    'one rename on two clusters': [
      /^replaced llm\/bot$/,
      { ...chat, ...folderOf('eu', CHAT) },
      { 'chat/graph.yaml': graphNamed('bot'), 'eu/graph.yaml': graphNamed('bot') },
    ],
    'a rename in two commits': [/^replaced llm\/bot$/, chat, deleted, { 'chat/bot.yaml': graphNamed('bot') }],
    'a move to a chart in two commits': [
      /added a DGD to chart\/graph.tpl/,
      chat,
      deleted,
      { 'chart/graph.tpl': graphNamed('{{ .Release.Name }}') },
    ],
    'a deletion, and then something else in its place': [
      /put chat\/release.yaml in its place/,
      chat,
      deleted,
      { 'chat/release.yaml': SETTINGS },
    ],
    'a hold, and then a graph that has nothing to do with it': [
      /replaced it is gone too/,
      chat,
      { 'chat/graph.yaml': graphNamed('bot') },
      deleted,
      { 'chat/new.yaml': graphNamed('new') },
    ],
    'a rename whose successor is deleted': [
      /replaced it is gone too/,
      chat,
      { 'chat/graph.yaml': graphNamed('bot') },
      deleted,
    ],
    "a slip beside another graph's rename": [
      /emptied/,
      { ...chat, 'chat/other.yaml': graphNamed('other') },
      { 'chat/graph.yaml': '', 'chat/other.yaml': graphNamed('renamed') },
    ],
    "a move that another folder's deletion would hide": [
      /may have moved/,
      { ...chat, ...folderOf('other') },
      { ...deleted, 'other/graph.yaml': null, 'chart/graph.tpl': graphNamed('{{ .Release.Name }}') },
    ],
    'a copy made a commit earlier, and deleted a commit later': [
      /elsewhere.yaml still seems/,
      chat,
      { 'elsewhere.yaml': CHAT },
      deleted,
      { 'elsewhere.yaml': null },
    ],
  };
  for (const [title, [expected, files, ...commits]] of Object.entries(CASES))
    it(`is weighed for ${title}`, async () => assert.match(await absenceAfter(files, ...commits), expected));
});

describe('every command, of a graph that the source lacks', () => {
  async function story(script, graph = CHAT) {
    const cwd = await repositoryOf(folderOf('chat', graph));
    await shell(`${script}; git add --all; git commit --message=Change`, { cwd });
    return { cwd, say: (...args) => wavegate(args, { cwd }) };
  }
  const workersOf = ({ stdout }) =>
    JSON.parse(stdout).items.filter(({ metadata }) => metadata.annotations['wavegate.dev/role']);

  it('says that a slip is held, and how to end that', async () => {
    const { cwd, say } = await story('rm chat/wavegate.yaml');
    const [rendered, plan, init, preview] = await Promise.all([
      say('render', 'chat', '-o', 'json'),
      say('plan', 'chat'),
      say('init', 'chat'),
      say('preview', '--base', 'HEAD~', '--fail-on', 'downtime', '-o', 'text'),
    ]);
    assert.deepEqual(
      workersOf(rendered).map(({ metadata, spec }) => [metadata.namespace, spec.replicas]),
      [['llm', 4]],
    );
    for (const text of [rendered.stderr, plan.stdout, init.stderr, preview.stdout])
      assert.match(text, /is kept as it runs: .*wavegate.yaml.*`wavegate retire --graph llm\/chat`/);
    assert.deepEqual(
      [rendered, plan, init, preview].map(({ code }) => code),
      [0, 0, 2, 1],
    );

    assert.equal((await say('retire', 'chat')).code, 2);
    assert.equal((await say('retire', 'chat', '--graph', 'chat', '--reason', 'old\n\nWavegate-Source: x')).code, 0);
    assert.match(await git(cwd, 'log', '-1', '--format=%B'), /^- reason: old Wavegate-Source: x$/m);
    assert.match((await say('plan', 'chat')).stdout, /llm\/chat: it has left the source, and will be drained/);
  });

  it('says that a deletion drains, even before it is committed, and retires no graph that is there', async () => {
    const { cwd, say } = await story('git rm chat/graph.yaml');
    const preview = await say('preview', '--base', 'HEAD~', '--fail-on', 'downtime');
    assert.deepEqual([preview.code, /workers are drained/.test(preview.stdout)], [1, true]);
    await git(cwd, 'reset', '--hard', 'HEAD~');
    assert.match((await say('retire', 'chat', '--graph', 'chat')).stderr, /is in the source/);
    await shell('rm chat/graph.yaml', { cwd });
    assert.match((await say('plan', 'chat')).stdout, /will be drained/);
    assert.equal(await git(cwd, 'status', '--short'), 'D chat/graph.yaml');
  });

  it('holds a graph that names its own namespace, when the settings go', async () => {
    const noted = JSON.stringify({ folder: 'chat', hasSettings: true });
    for (const slip of ['rm', ': >']) {
      const { cwd, say } = await story(`echo '${noted}' > chat/.wavegate/llm.chat/custody.json`, inNamespace('llm'));
      await shell(`${slip} chat/wavegate.yaml; git commit --all --message=Slip`, { cwd });
      const said = await Promise.all([
        say('render', 'chat'),
        say('plan', 'chat'),
        say('retire', 'chat', '--graph', 'chat'),
        say('preview', '--base', 'HEAD~', '--fail-on', 'downtime', '-o', 'text'),
      ]);
      for (const { stdout, stderr } of said) assert.match(stdout + stderr, /deleted or emptied. Restore that file/);
      assert.deepEqual(
        said.map(({ code }) => code),
        [0, 0, 2, 1],
      );
      writeFiles(cwd, { 'chat/wavegate.yaml': 'version: 1' });
      assert.doesNotMatch((await say('plan', 'chat')).stdout, /kept as it runs/);
    }
  });

  it('previews the end of a hold as a removal, and no other change beside it', async () => {
    const { cwd, say } = await story(
      'git rm chat/graph.yaml; git commit --message=Delete; echo "kind: {{ .kind }}" > chat/next.txt',
    );
    const preview = () => say('preview', '--base', 'HEAD~', '--fail-on', 'downtime', '-o', 'text');
    await commit(cwd, { 'chat/README.md': 'Notes' });
    assert.equal((await preview()).code, 0);
    await commit(cwd, { 'chat/next.txt': null });
    const { code, stdout } = await preview();
    assert.deepEqual([code, /workers are drained/.test(stdout)], [1, true], stdout);
    await commit(cwd, { 'chat/README.md': 'More notes' });
    assert.equal((await preview()).code, 0);
  });

  it('weighs a work tree without writing to the repository, whatever else lies in it', async () => {
    const { cwd, say } = await story('git rm chat/graph.yaml');
    await shell('git init nested; echo secret > notes.env; truncate -s 8G weights.bin', { cwd });
    const objects = await git(cwd, 'count-objects');
    assert.match((await say('plan', 'chat')).stdout, /will be drained/);
    writeFiles(cwd, { 'zz.yaml': CHAT });
    assert.match((await say('plan', 'chat')).stdout, /zz.yaml still seems to define it/);
    assert.equal(await git(cwd, 'count-objects'), objects);
  });

  it('fails a preview that moves a ledger, or that deletes one with its graph', async () => {
    for (const [script, said] of [
      [`sed -i 's/"sequence": 1/"sequence": 9/' chat/.wavegate/*/state.json`, /ledger edited/],
      ['git rm -r chat/graph.yaml chat/.wavegate; echo "$SETTINGS" > chat/settings.yaml', /workers are left running/],
    ] as const) {
      const { say } = await story(`SETTINGS='${SETTINGS}'; ${script}`);
      const { code, stdout } = await say('preview', '--base', 'HEAD~', '--fail-on', 'downtime', '-o', 'text');
      assert.deepEqual([code, said.test(stdout)], [1, true], stdout);
    }
  });

  it("renders nothing in place of the operator's DGD, which the syncer would prune, until it is retired", async () => {
    const operators = CHAT.replace('name: chat', 'name: chat\n  annotations: {wavegate.dev/target: operator}');
    const { cwd, say } = await story(': > chat/graph.yaml', operators);
    const { code, stdout } = await say('render', 'chat');
    assert.deepEqual([code, stdout], [2, '']);
    const removal = { kind: 'replaced', by: ['llm/bot'] };
    await commit(cwd, { 'chat/.wavegate/llm.chat/custody.json': JSON.stringify({ removal }) });
    assert.match((await say('render', 'chat')).stderr, /nothing shows that its successor serves/);
    await say('retire', 'chat', '--graph', 'chat');
    assert.equal((await say('render', 'chat')).code, 0);
  });

  it('has init replace a copied ledger that is not committed, and retire refuse one that is', async () => {
    const { cwd, say } = await story('cp -r chat staging; rm staging/graph.yaml');
    assert.match((await say('retire', 'staging', '--graph', 'chat')).stderr, /is a copy of the ledger in chat/);
    writeFiles(cwd, notedOn('chat', 'one'));
    const { stderr } = await shell('cp -r chat eu; wavegate init eu', { cwd });
    assert.match(stderr, /Removed eu\/.wavegate\/llm.chat, a copy of the ledger in chat\nRecorded llm\/chat/);
    assert.throws(() => readFileSync(join(cwd, 'eu/.wavegate/llm.chat/custody.json')), /ENOENT/);
  });
});
