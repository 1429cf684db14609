import assert from 'node:assert/strict';
import { previewHtml } from '../../../plugin/preview/html.js';
import { previewMarkdown } from '../../../plugin/preview/markdown.js';
import { previewText } from '../../../plugin/preview/text.js';
import { assertUsable, describeWithChromium, focusedText, HOSTILE, launchChromium } from '../../support/browser.js';
import { CHAT, folderOf, graphNamed, propose, repositoryOf, upgraded } from '../../support/pull-request.js';

const RECREATE = 'podTemplate:\n        metadata: {annotations: {nvidia.com/deployment-strategy: Recreate}}\n';
const recreating = (text) => text.replace(/(?<=replicas: 4\n +)podTemplate:\n/, RECREATE);
const frontendRecreating = (text) => text.replace('podTemplate:\n', RECREATE);
const replicas = (count) => (text) => text.replace('replicas: 4', `replicas: ${count}`);
const FILLER = Array.from({ length: 40 }, (_, at) => `    option-${at}: ${at}\n`).join('');
const CANARY = 'namespace: llm\nrollout: {steps: [{replicas: 1, holdSeconds: 600}]}\n';
const EDITS = {
  closed: (text) => text.replace('type: frontend', 'type: frontend\n      replicas: 0'),
  armed: recreating,
  gateway: (text) => frontendRecreating(text).replace('frontend:1.3.0', 'frontend:1.3.1'),
  grow: replicas(6),
  shrink: replicas(3),
  zero: replicas(0),
  remark: (text) => `# A remark.\n${text}`,
};

let made;
async function makePreview() {
  const dir = await repositoryOf(
    {
      ...Object.assign({}, ...[...Object.keys(EDITS), 'mixed', 'gone'].map((name) => folderOf(name))),
      ...folderOf('prod/chat', CHAT),
      ...folderOf('staging/chat', CHAT),
      'prod/chat/wavegate.yaml': CANARY,
      'mixed/other.yaml': graphNamed('other'),
      'wavegate.fleet.yaml': 'version: 1\ngroups: [{name: prod, path: prod, gpus: 8}]\n',
    },
    {
      examples: ['disaggregated'],
      recorded: [...Object.keys(EDITS), 'mixed', 'gone', 'prod/chat', 'staging/chat', 'disaggregated'],
    },
  );
  return propose(dir, {
    ...Object.fromEntries(Object.entries(EDITS).map(([name, edit]) => [`${name}/graph.yaml`, edit])),
    ...folderOf('fresh'),
    'disaggregated/graph.yaml': (text) =>
      upgraded(text).replace('size: 2\n', `size: 4\n${FILLER}`).replace('max-model-len: 32768', HOSTILE),
    'prod/chat/graph.yaml': upgraded,
    'staging/chat/graph.yaml': (text) => recreating(upgraded(text)),
    'mixed/graph.yaml': (text) => recreating(upgraded(text)),
    'mixed/other.yaml': 'kind: [',
    'gone/graph.yaml': null,
    '<b id="folder">/wavegate.yaml': JSON.stringify({ [HOSTILE]: 1 }),
  });
}
const preview = () => (made ??= makePreview());

describe('the Markdown and text previews', () => {
  it('tell graphs of one name apart, and give figures that make sense', async () => {
    const markdown = previewMarkdown(await preview());
    for (const part of [
      '| `llm/chat` in `staging/chat` | **Rollout** · **Downtime** |',
      '**Downtime:** `llm/chat` in `staging/chat` serves nothing',
      '| `llm/fresh` | **First install** · **Not recorded** |  |  | 4 |',
      '| worker 3 (down from 4) |',
      '| worker 0 (down from 4) |',
      '| `llm/other` | **Unknown** |',
      '  -max-model-len: 32768\n',
    ])
      assert.ok(markdown.includes(part), `${part}\n${markdown.slice(0, 4000)}`);
    assert.match(previewText(await preview()), /llm\/chat in prod\/chat +rollout[^]*surge +4\+2 +░░░░██/);
  });
});

describe('the HTML preview', () => {
  it("gives an autoscaler's range, and links a refusal to its graph", async () => {
    const dir = await repositoryOf(folderOf('chat'), { examples: ['hpa'], recorded: ['chat', 'hpa'] });
    const html = previewHtml(
      await propose(dir, {
        'hpa/wavegate.yaml': (text) => text.replace(/max: \d+/, 'max: 7'),
        'chat/wavegate.yaml': 'namespace: llm\ngpuBudget: 2\n',
        'chat/graph.yaml': upgraded,
      }),
    );
    assert.match(html, /s range<\/dt><dd>\d+ to 7</);
    assert.match(html, /<a href="#graph-0"><code>chat\/graph\.yaml[^]*<span class="badge red">Refused/);
  });
});

describeWithChromium('the HTML preview in Chromium', () => {
  let browser, page;
  const complaints: string[] = [];
  const row = (name, place = '') => page.locator('.verdicts tbody tr', { hasText: name + place });
  const badgesOf = (name, place?) =>
    row(name, place)
      .locator('.badge')
      .evaluateAll((all) => all.map((badge) => `${badge.classList[1]} ${badge.textContent}`));
  const sectionOf = async (name, place?) => page.locator(await row(name, place).locator('a').getAttribute('href'));

  before(async () => {
    browser = await launchChromium();
    page = await browser.newPage({ offline: true });
    page
      .on('request', (request) => complaints.push(request.url()))
      .on('console', (line) => complaints.push(line.text()));
    await page.setContent(previewHtml(await preview()));
  });
  after(() => browser?.close());

  it("loads nothing, and shows users' text as text", async () => {
    assert.deepEqual(complaints, []);
    assert.equal(await page.locator('script, img, link, iframe, #folder').count(), 0);
    assert.match(await page.title(), /^Wavegate: \d errors, /);
    assert.ok((await page.locator('.cause pre ins').allTextContents()).includes(`+${HOSTILE}`));
    assert.match(await page.locator('.errors').innerText(), /<b id="folder">\/wavegate\.yaml:1: /);
  });

  it('puts errors and call-outs before the table, each with a link that leads somewhere', async () => {
    const seen = await page.evaluate(`({
      first: document.querySelector('header + *').className,
      unlinked: [...document.querySelectorAll('main > .callout > ul > li, .errors li')].filter((item) => !item.querySelector('a')).length,
      dead: [...document.links].filter(({ hash }) => !document.querySelector(hash)).length,
    })`);
    assert.deepEqual(seen, { first: 'errors', unlinked: 0, dead: 0 });
  });

  it('shows as green only what is safe', async () => {
    assert.deepEqual(await badgesOf('llm/remark'), ['green Nothing restarts']);
    assert.deepEqual(await badgesOf('llm/closed'), ['plain Nothing restarts', 'red Downtime']);
    assert.deepEqual(await badgesOf('llm/gateway'), ['plain No worker restarts', 'red Downtime']);
    assert.deepEqual(await badgesOf('llm/armed'), ['plain Nothing restarts', 'amber Floor lowered']);
    assert.deepEqual(await badgesOf('llm/chat', 'prod'), ['amber Rollout']);
    assert.deepEqual(await badgesOf('llm/chat', 'staging'), ['amber Rollout', 'red Downtime']);
  });

  it('shows what can be told of a folder with a malformed file', async () => {
    assert.deepEqual(await badgesOf('llm/mixed'), ['amber Rollout', 'red Downtime', 'amber Provisional']);
    assert.deepEqual(await badgesOf('llm/other'), ['red Unknown']);
  });

  it('draws each role to scale, and ends with every replica serving', async () => {
    const chart = page.getByRole('img', { name: 'Replicas of decode at each step' });
    const [old, fresh] = await Promise.all(
      ['old', 'new'].map((kind) => chart.locator(`rect.${kind}`).first().boundingBox()),
    );
    assert.equal(Math.round(old.height / fresh.height), 8 / 2);
    assert.deepEqual(await (await sectionOf('llm/grow')).locator('.steps tbody tr').allTextContents(), [
      'now 4 + 0 4 serving4',
      '1 surge4 + 2 4 serving6',
      'end 4 + 2 6 serving6',
    ]);
  });

  it("shows a pool's queue, a group and a hold", async () => {
    assert.match(
      await page.locator('section', { hasText: 'Pool prod' }).innerText(),
      /at most 5 of 8 GPUs[^]*llm\/chat\s+at once/,
    );
    assert.match(
      await (await sectionOf('llm/chat', 'prod')).innerText(),
      /\(group prod\)[^]*hold\s+1 worker \(25%\) for 600 s/,
    );
  });

  it('takes the keyboard to the details in one press, and back to the row', async () => {
    for (const key of ['Tab', 'Enter', 'Tab']) await page.keyboard.press(key);
    assert.equal(await focusedText(page), 'Back to the table');
    for (const key of ['Enter', 'Tab']) await page.keyboard.press(key);
    assert.equal(await focusedText(page), 'Folder <b id="folder">');
  });

  it('passes the accessibility check, light and dark, and fits a phone', () => assertUsable(page, 'preview'));
});
