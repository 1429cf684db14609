import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { serveDashboard } from '../../../plugin/dashboard/server.js';
import { DemoFleet } from '../../../scripts/demo-fleet.js';
import { bareBoard, statusesOf, statusOf } from '../../support/board.js';
import { assertUsable, describeWithChromium, focusedText, HOSTILE, launchChromium } from '../../support/browser.js';
import { eventually, git } from '../../support/cli.js';

const SECRET = 'hf_0123456789abcdef';

describeWithChromium('the dashboard in Chromium', () => {
  let browser;
  before(async () => (browser = await launchChromium()));
  after(() => browser?.close());

  /** Anything that the page asks of another server, or that its policy refuses, is a complaint. */
  async function open(url) {
    const page = await browser.newPage({ permissions: ['clipboard-read', 'clipboard-write'] });
    const complaints: string[] = [];
    page.on('request', (request) => request.url().startsWith(new URL(url).origin) || complaints.push(request.url()));
    page.on('pageerror', (error) => complaints.push(error.message));
    page.on('console', (line) => /Content.Security/.test(line.text()) && complaints.push(line.text()));
    await page.goto(url);
    return { page, complaints };
  }

  describe("on the demo's fleet", () => {
    let fleet: DemoFleet, listener, page, complaints;

    before(async () => {
      fleet = await DemoFleet.open();
      const file = join(fleet.top, 'prod/chat/graph.yaml');
      const withSecret = `1.4.0\n              env: [{name: HF_TOKEN, value: ${SECRET}}]`;
      writeFileSync(file, readFileSync(file, 'utf8').replace('1.4.0', withSecret));
      await git(fleet.top, 'commit', '--all', '--amend', '--no-edit');
      writeFileSync(file, readFileSync(file, 'utf8').replace('1.4.0', '1.4.1'));
      await git(fleet.top, 'commit', '--all', '--message', `${HOSTILE} with ${SECRET}`);
      const has = (test) => fleet.board.store.statuses.some(test);
      await eventually("the canary's numbers", () =>
        fleet.tick().then(() => has(({ canary }) => canary?.checks[0]?.verdict === 'pass')),
      );
      // Only the clock has to move for this, and the queue should stay as it is.
      const { store } = fleet.board;
      const statuses = store.statuses.map((each) =>
        each.name === 'coder' ? { ...each, state: 'stalled' as const } : each,
      );
      store.write('model', { statuses });
      listener = await serveDashboard(fleet.board, '127.0.0.1:0');
      ({ page, complaints } = await open(listener.url));
    });
    after(async () => {
      await page?.close();
      await listener?.close();
      fleet?.close();
    });

    it('says that it is a model, and shows what needs a person, then the pool, then the rest', async () => {
      const text = await page.locator('main').innerText();
      assert.match(text, /This is a model[^]*1 graph needs a person[^]*staging\/coder[^]*CrashLoopBackOff/);
      assert.match(
        text,
        /staging\/coder[^]*Pool prod\s+\d+ of 38 GPUs held[^]*Queue: prod\/summarise[^]*prod\/assistant/,
      );
      await assertUsable(page, 'fleet');
    });

    it('is worked by keyboard: it filters, copies a command and opens a graph', async () => {
      await page.getByRole('button', { name: 'Copy' }).press('Enter');
      await page.getByRole('button', { name: 'Copied' }).waitFor();
      assert.match(await page.evaluate('navigator.clipboard.readText()'), /^kubectl describe pods -n staging /);
      await page.keyboard.press('/');
      await page.keyboard.type('prod chat');
      await page.getByRole('link', { name: 'All 1' }).waitFor();
      assert.equal(page.url(), `${listener.url}/?q=prod+chat`);
      for (let presses = 0; (await focusedText(page)) !== 'prod/chat'; presses++) {
        assert.ok(presses < 10);
        await page.keyboard.press('Tab');
      }
      await page.keyboard.press('Enter');
      await page.getByRole('heading', { name: 'prod/chat rolling' }).waitFor();
    });

    it("gives a graph's replicas, canary, change, steps and history, with no secret and no markup of others", async () => {
      const textOf = (id) => page.locator(id).innerText();
      await page.getByRole('img', { name: /^worker: \d serving against a floor of 3, .* ceiling of 5$/ }).waitFor();
      assert.match(await textOf('#canary'), /step 1 of 1[^]*itl of worker\s+35 ms[^]*31 ms[^]*passes/);
      assert.ok((await textOf('#change')).includes(`: ${HOSTILE} with ‹hidden-1›`));
      assert.match(await textOf('#change'), /Asked for by Test[^]*main\.image[^]*1\.4\.1/);
      assert.match(await textOf('#ahead'), /hold[^]*end\s+0 \+ 4\s+4 serving/);
      assert.match(await textOf('#done'), /2 surge\s+worker: \w+ 0 -> 1/);
      assert.match(await textOf('#history'), /1\.3\.0 → 1\.4\.1\s+under way/);
      assert.ok(!(await page.content()).includes(SECRET));
      assert.equal(await page.locator('img, body script').count(), 0);
      await assertUsable(page, 'graph');
      assert.deepEqual(complaints, []);
    });
  });

  describe('as its store changes', () => {
    const board = bareBoard();
    let listener, page, complaints;
    const write = (first) => board.store.write('', { statuses: [...first, ...statusesOf(60).slice(first.length)] });

    before(async () => {
      write([]);
      listener = await serveDashboard(board, '127.0.0.1:0');
      ({ page, complaints } = await open(`${listener.url}/?q=llm`));
    });
    after(() => page?.close().then(listener.close));

    it('keeps the focus, the scroll position and the text of the filter', async () => {
      await page.locator('#filter').fill('llm/model ');
      await page.getByRole('link', { name: 'llm/model-1', exact: true }).focus();
      await page.evaluate('scrollTo(0, 900)');
      write([statusOf(0), statusOf(1, { state: 'stalled' })]);
      await page.getByRole('heading', { name: 'Needs a person', exact: true }).waitFor();
      assert.deepEqual(
        [await focusedText(page), await page.evaluate('scrollY'), await page.locator('#filter').inputValue()],
        ['llm/model-1', 900, 'llm/model '],
      );
    });

    it('shows markup in a name, a folder, a reason or a detail as text', async () => {
      const texts = { name: `model${HOSTILE}`, path: HOSTILE, group: HOSTILE, message: HOSTILE, details: [HOSTILE] };
      write([statusOf(0, { ...texts, state: 'stalled', reason: 'PodsFailing' })]);
      await page.getByRole('link', { name: `llm/model${HOSTILE}` }).click();
      await page.locator('#state', { hasText: HOSTILE }).waitFor();
      assert.deepEqual([await page.locator('img, body script').count(), complaints], [0, []]);
    });

    it('says when Git or a cluster cannot be read, and when they can again', async () => {
      board.store.write('', { failure: 'git fetch: cannot reach https://bot:hunter2@git.example/fleet' });
      await page.locator('#stale', { hasText: 'https://***@git.example' }).waitFor();
      assert.match(await page.title(), /^Stale: /);
      board.store.write('', {});
      await page.locator('#stale:empty').waitFor({ state: 'attached' });
    });

    it('says when its connection is lost, and catches up when it is back', async () => {
      await page.goto(listener.url);
      await listener.close();
      await page.getByRole('alert').filter({ hasText: 'The connection is lost' }).waitFor();
      write([]);
      listener = await serveDashboard(board, new URL(listener.url).host);
      await page.getByRole('heading', { name: /^60 rolling$/ }).waitFor();
      assert.equal(await page.locator('#lost').textContent(), '');
    });
  });
});
