import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { previewHtml } from '../../../plugin/preview/html.js';
import { folderOf, propose, repositoryOf, upgraded } from '../../support/pull-request.js';

const onPath = (name) => process.env.PATH!.split(delimiter).map((folder) => join(folder, name));
const executablePath =
  process.env.WAVEGATE_CHROMIUM ?? ['chromium', 'chromium-browser', 'google-chrome'].flatMap(onPath).find(existsSync);
const HOSTILE = `</pre></code></svg><img src=x onerror="document.title='broken'"><script>document.title='broken'</script>`;

function luminanceOf(colour) {
  const [r, g, b] = colour.match(/\d+/g).map((part) => ((Number(part) / 255 + 0.055) / 1.055) ** 2.4);
  return 0.2126 * r + 0.7152 * g + 0.0722 * b;
}

describe('the HTML preview in Chromium', () => {
  if (!executablePath) return void it('is skipped without chromium on PATH or in WAVEGATE_CHROMIUM');
  let browser, html;

  before(async () => {
    const folder = '<b id="folder">';
    const dir = await repositoryOf(folderOf('chat'), {
      examples: ['disaggregated'],
      recorded: ['chat', 'disaggregated'],
    });
    const preview = await propose(dir, {
      'disaggregated/graph.yaml': (text) => upgraded(text).replace('max-model-len: 32768', HOSTILE),
      'chat/graph.yaml': null,
      [`${folder}/wavegate.yaml`]: JSON.stringify({ [HOSTILE]: 1 }),
    });
    html = previewHtml(preview);
    browser = await chromium.launch({ executablePath });
  });
  after(() => browser?.close());

  async function open(options = {}) {
    const page = await browser.newPage({ offline: true, ...options });
    const complaints: string[] = [];
    page
      .on('request', (request) => complaints.push(request.url()))
      .on('console', (line) => complaints.push(line.text()));
    await page.setContent(html);
    assert.deepEqual(complaints, []);
    return page;
  }

  it("loads nothing, and shows users' text as text", async () => {
    const page = await open();
    assert.equal(await page.locator('script, img, link, iframe, #folder').count(), 0);
    assert.match(await page.title(), /^Wavegate: \d errors?, 1 removal, 1 rollout$/);
    assert.ok((await page.locator('pre ins').allTextContents()).some((line) => line.endsWith(HOSTILE)));
    assert.match(await page.locator('.errors').innerText(), /<b id="folder">\/wavegate\.yaml:1: /);
  });

  it('draws each role to scale, and opens a diff on a click', async () => {
    const page = await open();
    assert.deepEqual(await page.locator('tbody .verdict').allTextContents(), ['Removed', 'Rollout']);
    const chart = page.getByRole('img', { name: 'Replicas of decode at each step' });
    const [old, fresh] = await Promise.all(
      ['old', 'new'].map((kind) => chart.locator(`rect.${kind}`).first().boundingBox()),
    );
    assert.equal(Math.round(old.height / fresh.height), 8 / 2);
    const closed = page.locator('#graph-0 details').first();
    assert.ok(!(await closed.locator('pre').isVisible()));
    await closed.locator('summary').click();
    assert.ok(await closed.locator('pre').isVisible());
  });

  for (const colorScheme of ['light', 'dark']) {
    it(`is legible in ${colorScheme} mode, and fits a phone`, async () => {
      const page = await open({ colorScheme, viewport: { width: 390, height: 800 } });
      assert.equal(await page.evaluate('document.documentElement.scrollWidth'), 390);
      const pairs = await page.evaluate(`[...document.querySelectorAll('body, .verdict, .callout, ins, del, pre i')]
        .map((element) => getComputedStyle(element)).map((style) => [style.color, style.backgroundColor])`);
      assert.equal(luminanceOf(pairs[0][1]) > 0.5, colorScheme === 'light');
      for (const pair of pairs) {
        const [dark, light] = pair.map(luminanceOf).sort((left, right) => left - right);
        assert.ok((light + 0.05) / (dark + 0.05) >= 4.5, `too little contrast: ${pair}`);
      }
    });
  }
});
