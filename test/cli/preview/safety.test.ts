import assert from 'node:assert/strict';
import { previewHtml } from '../../../plugin/preview/html.js';
import { COMMENT_LIMIT, previewMarkdown } from '../../../plugin/preview/markdown.js';
import { folderOf, graphNamed, inEveryFormat, propose, repositoryOf, upgraded } from '../../support/pull-request.js';

const base64 = (text) => Buffer.from(text).toString('base64');

describe('secret values in a preview', () => {
  const secret = (v) => `apiVersion: v1
kind: Secret
metadata: {name: keys}
data: {a: ${base64(`encoded-${v}-hush`)}}
stringData: {b: plain-${v}-hush, pin: x${v}z, same: steady-hush}
`;
  const graph = (v) =>
    graphNamed('chat').replace(
      'args: [--model, Qwen/Qwen3-8B]',
      `args: [--api-key, flag-${v}-hush, "--url=https://me:url-${v}-hush@example.com", "use encoded-${v}-hush"]
              env: [{name: HF_TOKEN, value: env-${v}-hush}, {name: COPY, value: plain-${v}-hush}, {name: V, value: v${v}}]`,
    );

  function assertHidden(preview) {
    for (const text of inEveryFormat(preview)) {
      assert.doesNotMatch(text, /hush|x\dz|987654/);
      for (const v of [1, 2]) assert.ok(!text.includes(base64(`encoded-${v}-hush`)));
    }
  }

  it('are hidden in every format, while a change to one still shows', async () => {
    const dir = await repositoryOf(
      { ...folderOf('chat', graph(1)), 'chat/secret.yaml': secret(1) },
      { examples: ['gpu-stack', 'aicr-data'] },
    );
    const preview = await propose(dir, {
      'chat/graph.yaml': graph(2),
      'chat/secret.yaml': secret(2),
      'gpu-stack/wavegate.yaml': (text) => `${text}    - gpuoperator:grafana.adminPassword=helm-hush\n`,
    });
    assertHidden(preview);
    assert.deepEqual(preview.errors, []);
    const [secrets, stack] = preview.others.map(({ diffs }) =>
      diffs[0]!.lines.filter((line) => line.startsWith('+')).join(),
    );
    assert.match(secrets!, /^\+ {2}a: ‹hidden-\d+›,\+ {2}b: ‹hidden-\d+›,\+ {2}pin: ‹hidden-\d+›$/);
    assert.match(stack!, /adminPassword: ‹hidden-\d+›/);
    assert.match(previewMarkdown(preview), /HF_TOKEN: "‹hidden-\d+›" → "‹hidden-\d+›"[^]*"v1" → "v2"/);

    const broken = await propose(dir, {
      'chat/graph.yaml': (text) =>
        text.replace('  name: chat', '  name: chat\n  annotations: {wavegate.dev/target: plain-1-hush}'),
      'chat/more.yaml': 'kind: Secret\nstringData: {a: *hush}',
      'chat/wavegate.yaml': 'env: {PIN: 987654}',
      'gpu-stack/wavegate.yaml': (text) => `${text}    - nothing:password=set-hush\n`,
    });
    assert.ok(broken.errors.length >= 4, broken.errors.join('\n'));
    assertHidden(broken);
  });
});

describe('a preview of 200 graphs', () => {
  const names = Array.from({ length: 200 }, (_, at) => `model-${at}`);
  const edits = (edit) => Object.fromEntries(names.map((name) => [`${name}/graph.yaml`, edit]));
  let dir;
  before(async () => (dir = await repositoryOf(Object.assign({}, ...names.map((name) => folderOf(name))))));

  function assertFits(markdown) {
    assert.ok(Buffer.byteLength(markdown) <= COMMENT_LIMIT - 100, `${Buffer.byteLength(markdown)} bytes`);
    assert.equal((markdown.match(/^```/gm)?.length ?? 0) % 2, 0);
    assert.equal(markdown.split('<details>').length, markdown.split('</details>').length);
  }

  it('fits a comment with every verdict, and says what it cut', async () => {
    const preview = await propose(dir, edits(upgraded));
    const markdown = previewMarkdown(preview);
    assertFits(markdown);
    assert.equal(markdown.match(/\| \*\*Rollout\*\* \|/g)!.length, 200);
    const cut = Number(/Cut to fit a comment: (\d+) of 200 graph sections/.exec(markdown)![1]);
    assert.equal(markdown.match(/^### /gm)!.length, 200 - cut);
    assert.equal(previewHtml(preview).match(/<figure /g)!.length, 200);

    const long = '長'.repeat(5000);
    const many = (item) => Array.from({ length: 600 }, () => ({ ...item }));
    const diffs = [{ kind: long, name: long, change: 'changed' as const, lines: Array(900).fill(`+${long}`) }];
    assertFits(
      previewMarkdown({
        ...preview,
        graphs: many({ ...preview.graphs[0], folder: long, diffs }),
        others: many({ folder: long, diffs }),
        callouts: many({ kind: 'ledger', subject: long, message: long, details: [long] }),
        errors: names.map((name) => name + long),
        warnings: names.map((name) => name + long),
      }),
    );
  });

  it('fits when they are all broken', async () => {
    const unknown = Array.from({ length: 8 }, (_, at) => `  unknownField${at}: 1\n`).join('');
    const preview = await propose(
      dir,
      edits((text) => text.replace('\nspec:\n', `\nspec:\n${unknown}`)),
    );
    const markdown = previewMarkdown(preview);
    assertFits(markdown);
    const cut = Number(/Cut to fit a comment: (\d+) of 1600 errors/.exec(markdown)![1]);
    assert.equal(markdown.match(/^- `model-\d+\/graph\.yaml:\d+: /gm)!.length, 1600 - cut);
  });
});
